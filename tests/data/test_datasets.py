import subprocess
import sys

import pytest

from qabandit.core.errors import UserError
from qabandit.datasets.domains import domain_block
from qabandit.recipe.errors import validated_block
from qabandit.registry.discovery import installed

ROWS = [{"id": n, "question": f"Which {n}?", "context": f"Passage {n // 4}", "answer": "Passage"} for n in range(100)]


def dataset(use="files", **options):
    return validated_block("dataset", {"use": use, **options}).build()


def ids(split):
    return {int(example.question.id) for example in split.examples}


def test_one_file_is_split_by_passage_whatever_its_order(write):
    files = dataset(path=write("all.jsonl", ROWS))
    train, dev = ids(files.load("train")), ids(files.load("dev"))
    assert (len(train), len(dev)) == (80, 20)
    assert not {n // 4 for n in train} & {n // 4 for n in dev}
    assert ids(files.load("test")) == train | dev
    assert ids(dataset(path=write("folder/reversed.jsonl", ROWS[::-1]).parent).load("dev")) == dev
    assert len(dataset(path=files.options.path, dev_share=0.999).load("train").examples) == 4


def test_one_passage_can_be_scored_but_not_split(write):
    files = dataset(path=write("all.jsonl", ROWS[:4]))
    assert len(files.load("test").examples) == 4
    with pytest.raises(UserError, match="only one passage"):
        files.load("train")


@pytest.mark.parametrize("name", ["dev.jsonl", "validation.json", "test.jsonl", "dev-v1.1.json"])
def test_dev_loads_without_reading_train(write, name):
    write("train.jsonl", "not JSON")
    files = dataset(path=write(name, ROWS[:3]).parent)
    assert ids(files.load("dev")) == ids(files.load("test")) == {0, 1, 2}
    with pytest.raises(UserError, match=r"train\.jsonl"):
        files.load("train")


def test_shards_and_a_separate_dev(write):
    write("data/train-00000-of-00002.jsonl", ROWS[:2])
    folder = write("data/train-00001-of-00002.jsonl", ROWS[2:4]).parent
    files = dataset(path=folder, dev=write("held.jsonl", ROWS[4:5]))
    assert (ids(files.load("train")), ids(files.load("dev"))) == ({0, 1, 2, 3}, {4})


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["train.csv", "train.jsonl"], "could be the train file"),
        (["a.jsonl", "b.jsonl"], "It holds a.jsonl, b.jsonl"),
        (["dev.jsonl"], "has no train"),
    ],
)
def test_unclear_folders(write, tmp_path, names, message):
    for name in names:
        write(name, ROWS)
    with pytest.raises(UserError, match=message):
        dataset(path=tmp_path).load("train")


def test_a_file_cannot_both_train_and_evaluate(write):
    path = write("all.jsonl", ROWS)
    with pytest.raises(UserError, match="both train and evaluate"):
        dataset(path=path, dev=path).load("dev")


def test_validation_finds_a_missing_path_and_an_unknown_domain(tmp_path):
    with pytest.raises(UserError, match="does not exist"):
        validated_block("dataset", {"use": "files", "path": tmp_path / "absent"})
    with pytest.raises(UserError, match="Did you mean 'newsqa'"):
        validated_block("dataset", {"use": "mrqa", "domain": "newqa"})


def test_domain_arguments(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "nq").mkdir()
    assert [domain_block(text, installed()) for text in ("nq", "NewsQA", "demo", "hub:owner/name")] == [
        {"use": "files", "path": "nq"},
        {"use": "mrqa", "domain": "newsqa"},
        {"use": "demo"},
        {"use": "hub", "name": "owner/name"},
    ]
    with pytest.raises(UserError, match="Did you mean 'squad'"):
        domain_block("sqad", installed())


def test_demo_is_repeatable_and_its_dev_is_new():
    demo = dataset("demo")
    train, dev = demo.load("train"), demo.load("dev")
    assert demo.synthetic and (len(train.examples), len(dev.examples)) == (1200, 300)
    assert dataset("demo", train=7).load("train").examples == train.examples[:7]
    assert len({example.question.id for example in train.examples + dev.examples}) == 1500
    for example in train.examples + dev.examples:
        ((start, end),) = example.gold.spans
        assert example.gold.texts == (example.question.context[start:end],)
    for seen in (lambda e: e.gold.texts[0], lambda e: e.question.text):
        assert not set(map(seen, train.examples)) & set(map(seen, dev.examples))


def test_checking_text_files_loads_nothing_heavy(write):
    script = (
        "import sys; from qabandit.data_check.findings import check_data; check_data(sys.argv[1:]);"
        "print({'torch', 'datasets', 'pandas', 'numpy', 'pyarrow'} & set(sys.modules))"
    )
    paths = [write("a.jsonl", ROWS), write("b.csv", "question,context,answer,rating\nWho?,Bo,Bo,1\n")]
    assert subprocess.check_output([sys.executable, "-c", script, *paths], text=True) == "set()\n"


def test_phases_keep_their_order_and_join_their_parts_with_unique_ids(write):
    first, second = ({"use": "files", "path": write(name, ROWS)} for name in ("news.jsonl", "law.jsonl"))
    drift = dataset("phases", phases=[{"dataset": first, "interactions": 8}, {"dataset": second}, {"dataset": first}])
    news, law, again = drift.phases()
    assert [(phase.name, phase.interactions) for phase in drift.phases()] == [
        ("news", 8),
        ("law", None),
        ("news (2)", None),
    ]
    assert again.dataset is news.dataset and not drift.synthetic and not dataset(**first).phases()
    for part, size in (("train", 160), ("dev", 40)):
        examples = drift.load(part).examples
        assert examples == news.dataset.load(part).examples + law.dataset.load(part).examples
        assert len({example.question.id for example in examples}) == size


def test_phases_are_validated_and_say_when_one_is_synthetic():
    assert dataset("phases", phases=[{"dataset": "demo"}]).synthetic
    with pytest.raises(UserError, match=r"phases\.1\.dataset\.use: .*Did you mean 'demo'"):
        dataset("phases", phases=[{"dataset": "demo"}, {"dataset": "dem"}])
    with pytest.raises(UserError, match="phases of its own"):
        dataset("phases", phases=[{"dataset": {"use": "phases", "phases": [{"dataset": "demo"}]}}])
