import json

import pytest
from typer.testing import CliRunner

from qabandit.cli.data import app
from qabandit.core.errors import UserError

LONG = " ".join(["word"] * 31)
TRAIN = [
    {"question": "Who?", "context": "Ann met Bo", "answer": "Bo", "start": 3},
    {"question": "What?", "context": LONG, "answer": LONG},
    {"question": "Where?", "context": "Ann met Bo", "answer": "Oslo"},
]
DEV = [{"question": "WHO ?", "context": "Ann  met Bo", "answer": "Bo"}, {**TRAIN[1], "question": "Why?", "answer": ""}]
LOG = "question,context,answer,thumbs\nWho?,Ann met Bo,Ann,down\nWho else?,Bo or Bo,Bo,\n"


def check(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def found(*arguments):
    return json.loads(check(*arguments, "--json"))


@pytest.fixture
def folder(write):
    write("data/train.jsonl", TRAIN)
    return write("data/dev.jsonl", DEV).parent


def test_counts_reach_and_overlap(folder):
    result = found(folder)
    assert (result["questions"], result["repaired"], result["skipped"]) == (4, 1, 1)
    train, dev = result["sources"]
    assert train["skips"] == {"answer not in the passage": 1}
    assert (train["unreachable"]["share"], train["unreachable"]["estimated"]) == (0.5, True)
    assert (dev["no_answer"], dev["characters"]["passage"]["max"]) == (1, len(LONG))
    assert [(pair["questions"], pair["passages"]) for pair in result["overlap"]] == [(1, 2)]


def test_one_file_is_counted_once(folder):
    result = found(folder / "train.jsonl")
    assert (result["questions"], result["repaired"], result["skipped"], result["overlap"]) == (2, 1, 1, [])


def test_a_log_beside_labelled_data(folder, write):
    result = found(write("log.csv", LOG), folder / "dev.jsonl", "ratings={down: 0.5}", "dataset.columns.answer=answer")
    log, dev = result["sources"]
    assert (log["kind"], dev["kind"]) == ("log", "labelled")
    assert log["ratings"] == {"right": 0, "partly": 1, "wrong": 0, "unrated": 1}
    assert (log["in_several_places"], result["overlap"][0]["questions"]) == (1, 1)


def test_the_kind_can_be_stated(write):
    path = write("log.csv", LOG)
    assert found(path, "--labelled", "columns.answer=answer")["sources"][0]["kind"] == "labelled"
    with pytest.raises(UserError, match=r"columns\.rating"):
        check(write("dev.jsonl", DEV), "--log")


def test_a_model_counts_the_tokens(folder, tmp_path):
    from qabandit.backbones.lexical import LexicalBackbone
    from qabandit.core.backbone import BackboneOptions

    LexicalBackbone(BackboneOptions()).save(tmp_path)
    model = ["--model", tmp_path, "backbone.use=lexical"]
    reach = found(folder, *model)["sources"][0]["unreachable"]
    assert (reach["too_long"], reach["longest_answer_tokens"], reach["estimated"]) == (1, 31, False)
    assert found(folder, *model, "backbone.max_answer_tokens=31")["sources"][0]["unreachable"]["share"] == 0


def test_the_text_says_what_is_estimated_and_what_is_synthetic(folder, write):
    text = check(folder, write("log.csv", LOG), "demo")
    for phrase in ("1: offset moved", "about 50.0%", "Token counts are estimated", "synthetic", "1 unrated", "Overlap"):
        assert phrase in text


def test_an_unknown_option_is_named(folder):
    with pytest.raises(UserError, match="Did you mean 'columns'"):
        check(folder, "colums.answer=a")


def test_a_dataset_from_a_plugin_file_is_checked(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from qabandit.api import Component, Dataset, Example, Gold, Options, Question, Span, Split, hookimpl\n"
        "class Mine(Dataset):\n"
        "    def load(self, part):\n"
        "        return Split([Example(Question(part, 'Who?', 'Ann met Bo'), Gold(('Bo',), (Span(8, 10),)))])\n"
        "@hookimpl\n"
        "def qabandit_datasets():\n"
        "    return [Component('mine', 'Mine.', Options, Mine)]\n"
    )
    assert found("mine", f"plugins=[{tmp_path / 'mine.py'}]")["questions"] == 2


def test_an_answer_inside_a_word_is_unreachable(write):
    rows = [{"question": "How many?", "context": "In 1817, 7 mills", "answer": "7", "start": at} for at in (6, 9)]
    reach = found(write("a.jsonl", rows))["sources"][0]["unreachable"]
    assert (reach["share"], reach["inside_a_word"]) == (0.5, 1)


def test_corrections_and_circumstances_are_reported(write):
    path = write(
        "log.csv",
        "question,context,answer,correction,alternatives,document,time,model,user\n"
        "Who?,Ann met Bo,Ann,Bo,met,a.md,2026-03-01T09:00:00Z,v1,cy\n"
        "Who?,Ann met Bo,Bo,,,a.md,2026-03-01T10:00:00+05:00,v1,di\n",
    )
    (log,) = found(path)["sources"]
    assert [log[key] for key in ("corrections", "with_alternatives", "documents", "models", "users")] == [1, 1, 1, 1, 2]
    assert "time             2026-03-01T10:00:00+05:00 to 2026-03-01T09:00:00Z" in check(path)


def test_the_advice_of_a_message_works_as_a_shell_passes_it(write):
    data = write("a.csv", 'question,context,answer,start\nWho?,Ann met Bo,Ann,"(0, 3)"\nWhy?,Ann met Bo,,\n')
    with pytest.raises(UserError, match=r"columns\.start=''"):
        check(data)
    assert found(data, "columns.start=", "blank=unanswerable")["questions"] == 2
    both = found(write("log.csv", LOG), data, "log.ratings={down: 1}", "dataset.columns.start=", "blank=unlabelled")
    assert (both["questions"], both["sources"][0]["ratings"]["right"]) == (3, 1)
