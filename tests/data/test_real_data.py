import pytest

from qabandit.core.scoring import words
from qabandit.reading.labelled import read_labelled
from qabandit.reading.logs import read_log
from qabandit.reading.options import LabelledOptions, LogOptions


@pytest.mark.parametrize(
    ("name", "questions", "unanswerable", "moved"),
    [
        ("squad/train.jsonl.gz", 8097, 0, 0),
        ("squad/dev.jsonl.gz", 10507, 0, 0),
        ("nq/train.jsonl.gz", 7051, 0, 0),
        ("nq/dev.jsonl.gz", 1263, 0, 0),
        ("policyqa/train.json.gz", 4152, 0, 0),
        ("policyqa/dev.json.gz", 3809, 0, 0),
        ("reddit/all.json.gz", 9803, 0, 0),
        ("squad2/all.json.gz", 6078, 3168, 0),
        ("duorc/all.jsonl.gz", 1501, 0, 0),
        ("covidqa/all.json.gz", 1380, 0, 234),
        ("xquad-de/all.json.gz", 1190, 0, 0),
        ("xquad-zh/all.json.gz", 1190, 0, 0),
        ("shapes/pandas-export.csv", 200, 98, 0),
        ("shapes/hub-rows-array.json.gz", 691, 0, 3),
        ("shapes/no-offsets.json.gz", 500, 0, 0),
        ("human-feedback/dev.jsonl.gz", 402, 160, 7),
        ("human-feedback/test.jsonl.gz", 869, 328, 0),
    ],
)
def test_every_question_loads_with_spans_that_hold_its_answers(real_data, name, questions, unanswerable, moved):
    split = read_labelled([real_data / name], LabelledOptions())
    assert len({example.question.id for example in split.examples}) == questions
    assert sum(not example.gold.answerable for example in split.examples) == unanswerable
    assert split.audit.repaired["offset moved to the nearest occurrence"] == moved
    for example in split.examples:
        spelled = {"".join(words(example.question.context[start:end])) for start, end in example.gold.spans}
        assert bool(spelled) == example.gold.answerable
        assert spelled <= {"".join(words(text)) for text in example.gold.texts}


def test_the_human_feedback_rounds_load_without_options(real_data):
    log = read_log(LogOptions(paths=sorted((real_data / "human-feedback").glob("round*"))))
    assert len({item.id for item in log.interactions}) == 1819
    assert sum(not item.answer.text for item in log.interactions) == 643
    assert {item.rating for item in log.interactions} == {0, 0.5, 1}
    assert {(item.answer.span, item.log_prob, item.propensity) for item in log.interactions} == {(None, None, None)}


@pytest.mark.parametrize(
    ("name", "fingerprint"),
    [
        ("human-feedback/dev.jsonl.gz", "45b080aeb50baf0d"),
        ("shapes/pandas-export.csv", "3bc716d480bc1402"),
        ("shapes/no-offsets.json.gz", "4070708c3c2b4056"),
    ],
)
def test_stored_runs_still_know_their_data_by_its_fingerprint(real_data, name, fingerprint):
    assert read_labelled([real_data / name], LabelledOptions()).fingerprint == fingerprint
