import csv
import json

import pytest
from runs_of import log_of, run_small
from typer.testing import CliRunner

from qabandit.cli import app
from qabandit.core.errors import UserError
from qabandit.runs.folder import RunFolder


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """A starting model, its own argmax log, and a log in which the untrained model samples."""
    folder = tmp_path_factory.mktemp("runs")
    run_small(folder / "start", "warm_start.examples=4", "interactions=0")
    still = ("learner.learning_rate=1e-12", "learner.weight_decay=0")
    run_small(folder / "argmax", *still, "interactions=400", f"backbone.model={folder / 'start'}")
    run_small(folder / "sampled", *still, "interactions=600", "learner.choice=sample", "learner.temperature=0.5")
    return folder


def test_a_sampled_log_gives_points(runs):
    found = json.loads(command("estimate", runs / "sampled", "--model", "lexical", "--json"))
    assert (found["method"], found["rated"], found["trained_on"]) == ("ips", 600, 0)
    assert found["snips"]["low"] < found["snips"]["value"] < found["snips"]["high"]
    assert "effective sample size" in command("estimate", runs / "sampled", "--model", "lexical")


def test_an_argmax_log_gives_bounds_for_another_model_and_says_why(runs):
    printed = command("estimate", runs / "argmax", "--model", "lexical")
    assert "Only bounds are possible" in printed
    assert "propensity 1" in printed
    assert "IPS" not in printed


def test_ratings_of_questions_that_the_model_trained_on_are_left_out(runs):
    found = json.loads(command("estimate", runs / "argmax", "--model", runs / "argmax", "--json"))
    assert found["trained_on"] == 400
    assert "trained on 400" in found["notes"][0]
    assert found["bounds"] == {"low": 0, "high": 1}
    found = json.loads(command("estimate", runs / "sampled", "--model", runs / "argmax", "--json"))
    assert (found["interactions"], found["rated"], found["trained_on"]) == (600, 200, 400)


def test_a_model_is_estimated_as_it_is_served(runs, tmp_path):
    rows = [[row["question"], row["context"], row["answer"], row["rating"]] for row in log_of(runs / "argmax")[:20]]
    rows += [["Why?", "word " * 60, "word " * 45, ""], ["Who?", "Nobody.", "", 1]]
    with (tmp_path / "log.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["question", "context", "answer", "mood"], *rows])
    arguments = ("estimate", tmp_path / "log.csv", "log.columns.rating=mood", "--model", runs / "start", "--json")
    found = json.loads(command(*arguments))
    assert (found["method"], found["abstain"], found["max_answer_tokens"]) == ("bounds", False, 30)
    assert (found["interactions"], found["rated"]) == (22, 21)
    assert found["coverage"] == pytest.approx(20 / 21)
    assert json.loads(command(*arguments, "backbone.abstain=true"))["abstain"]


@pytest.mark.parametrize(
    ("change", "overrides", "message"),
    [
        ({"propensity": 0}, [], "impossible"),
        ({"propensity": 1.5}, [], "impossible"),
        ({"rating": None}, [], "no rated"),
        ({}, ["learner.clip=1"], "Unknown key 'learner'"),
    ],
)
def test_mistakes(runs, tmp_path, change, overrides, message):
    (tmp_path / "log.jsonl").write_text(json.dumps(log_of(runs / "argmax")[0] | change))
    with pytest.raises(UserError, match=message):
        command("estimate", tmp_path / "log.jsonl", *overrides, "--model", "lexical")


def learned(out, log, model):
    printed = command("learn", log, "report.write=false", "--model", model, "--out", out)
    summary = RunFolder(out).summary()
    assert all(note in printed for note in summary.notes)
    return summary, " ".join(summary.notes)


def test_learn_on_an_argmax_log_cannot_tell_and_says_what_to_do(runs, tmp_path):
    summary, notes = learned(tmp_path, runs / "argmax", runs / "start")
    assert summary.initial.model_dump().keys() == {"rating_at_least", "rating_at_most", "coverage", "questions"}
    assert summary.initial["coverage"] == 100 > summary.final["coverage"]
    assert summary.verdict == "cannot tell"
    assert "propensity 1" in notes
    assert "--eval" in notes


def test_learn_on_a_sampled_log_finds_a_large_gain(tmp_path):
    sampling = ("learner.learning_rate=1e-12", "learner.choice=sample")
    run_small(tmp_path / "log", *sampling, "dataset.train=4000", "interactions=4000")
    summary, notes = learned(tmp_path / "out", tmp_path / "log", "lexical")
    assert summary.verdict == "better"
    assert "--eval" not in notes


def test_learn_gives_no_verdict_on_questions_that_the_start_trained_on(runs, tmp_path):
    summary, notes = learned(tmp_path, runs / "sampled", runs / "sampled")
    assert (summary.verdict, summary.comparison.difference) == ("cannot tell", 0)
    assert "trained on every held-out question" in notes


def test_learn_leaves_out_the_questions_that_the_start_trained_on(runs, tmp_path):
    summary, notes = learned(tmp_path, runs / "sampled", runs / "argmax")
    assert f"Left out: {120 - summary.final['questions']} held-out ratings" in notes
