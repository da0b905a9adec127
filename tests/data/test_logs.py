import json
from dataclasses import replace

import pytest
from pydantic import ValidationError

from qabandit.core.errors import UserError
from qabandit.core.records import NO_ANSWER, Answer, Interaction, Question, Span
from qabandit.reading.logs import read_log
from qabandit.reading.offsets import MOVED, RESPELLED
from qabandit.reading.options import LogOptions

PASSAGE = "Zoë met Bo in the U.S. None of them saw Bo leave."
OURS = [
    Interaction("0", Question("q1", "Who?", PASSAGE), Answer("Bo", Span(40, 42)), None, -0.25, 0.5),
    Interaction("1", Question("q2", "Why?", PASSAGE), NO_ANSWER, 0.5, -1.5, 1.0),
]


def row(**cells):
    return {"question": "Who?", "context": PASSAGE, "answer": "Bo", "rating": 1, **cells}


def lines(*interactions):
    return "".join(json.dumps(item.to_row(), ensure_ascii=False) + "\n" for item in interactions).encode()


def ratings(log, values, /, **options):
    return [item.rating for item in log([row(rating=value) for value in values], **options).interactions]


@pytest.mark.parametrize(
    "values",
    [
        (1, 0, None),
        ("+1", "-1", ""),
        ("1.0", "\u22121", "NaN"),
        (True, False, " "),
        ("TRUE", "False", "N/A"),
        ("Yes", "no", "null"),
        ("up", "Thumbs-Down", "-"),
        ("👍🏽", "👎️", None),
        ("Correct", "Wrong", None),
        ("100%", "0,0", None),
    ],
)
def test_right_wrong_and_unrated(log, values):
    assert ratings(log, values) == [1, 0, None]


def test_partial_ratings(log):
    assert ratings(log, ["Partially Correct", 0.5, "0,5", "5E-01"]) == [0.5] * 4


def test_ratings_maps_other_values(log):
    scale = {1: 0, 3: 0.5, 5: 1, "meh": None}
    assert ratings(log, [1, "3.0", 5, "Meh", "up"], ratings=scale) == [0, 0.5, 1, None, 1]


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([1, 4], {}, "line 2: the rating '4' is not understood"),
        ([5, 1], {"ratings": {5: 1}}, "line 2: the rating '1' is not understood"),
        ([1, -1, 0], {}, "line 3: the ratings include both -1 and 0"),
        (["-", "+"], {}, "line 2: beside '\\+'"),
        (["great"], {}, "line 1: the rating 'great'"),
    ],
)
def test_ambiguous_ratings_are_refused(log, values, options, message):
    with pytest.raises(UserError, match=message):
        ratings(log, values, **options)


def test_one_star_is_not_right(log):
    with pytest.raises(UserError, match="one star"):
        log("question,context,answer,Stars\nWho?,Bo,Bo,1\n", "a.csv")


def test_a_score_is_not_taken_for_a_rating(log):
    with pytest.raises(UserError, match=r"columns\.rating"):
        log("question,context,answer,score\nWho?,Bo,Bo,0.9\n", "a.csv")


@pytest.mark.parametrize(
    ("cells", "answer", "repair"),
    [
        ({}, Answer("Bo"), None),
        ({"answer": "None"}, Answer("None"), None),
        ({"answer": ""}, NO_ANSWER, None),
        ({"answer": "[Unanswerable given the paragraph below]"}, NO_ANSWER, None),
        ({"prediction": "Zoë"}, Answer("Zoë"), None),
        ({"answer": {"answer": "Bo", "start": 40, "end": 42, "score": 0.9}}, Answer("Bo", Span(40, 42)), None),
        ({"start": 38}, Answer("Bo", Span(40, 42)), MOVED),
        ({"answer": " Bo "}, Answer("Bo"), RESPELLED),
        ({"answer": "zoe"}, Answer("Zoë"), RESPELLED),
        ({"answer": "the u . s ."}, Answer("the U.S."), RESPELLED),
    ],
)
def test_shown_answers_match_the_passage(log, cells, answer, repair):
    read = log([row(**cells)])
    assert read.interactions[0].answer == answer
    assert read.audit.repaired == ({repair: 1} if repair else {})


def test_the_text_for_no_answer_is_an_option(log):
    rows = [row(), row(answer="NA")]
    assert log(rows).audit.skipped == {"answer not in the passage": 1}
    assert log(rows, no_answer="na").interactions[1].answer == NO_ANSWER


def test_two_answers_cannot_share_a_rating(log):
    with pytest.raises(UserError, match="line 1: 2 answers share one rating"):
        log([row(answer=["Bo", "Zoë"])])


@pytest.mark.parametrize("value", [0, -0.2, 1.5, "inf", "high"])
def test_an_impossible_propensity_names_its_row(log, value):
    with pytest.raises(UserError, match="line 2: the propensity"):
        log([row(propensity=1), row(propensity=value)])


def test_confidence_is_not_propensity(log):
    rows = [row(probability=0.3, log_prob=-1.2)]
    (interaction,) = log(rows).interactions
    assert (interaction.propensity, interaction.log_prob) == (None, None)
    assert log(rows, columns={"propensity": "probability"}).interactions[0].propensity == 0.3


def test_a_later_line_of_our_own_log_replaces_the_earlier(write):
    rated = replace(OURS[0], rating=1.0)
    read = read_log(LogOptions(paths=[write("run/interactions.jsonl", lines(*OURS, rated)).parent]))
    assert read.interactions == [rated, OURS[1]]
    assert not read.audit.repaired and not read.audit.skipped


@pytest.mark.parametrize(
    "template", [b"%(a)b%(b)b%(torn)b", b"%(a)b%(torn)b\n%(b)b", b"%(torn)b\n%(a)b%(b)b", b"%(a)b%(torn)b%(b)b"]
)
def test_a_line_torn_at_any_byte_loses_nothing_else(log, template):
    whole = lines(replace(OURS[0], id="2"))
    for length in range(1, len(whole) - 1):
        read = log(template % {b"a": lines(OURS[0]), b"b": lines(OURS[1]), b"torn": whole[:length]})
        assert read.interactions == OURS
        assert read.audit.skipped == {"torn line": 1}


def test_repeated_ids_lose_nothing_in_other_files_or_across_files(write):
    foreign = write("a.jsonl", [row(id=0), row(id=0, rating=0)])
    read = read_log(LogOptions(paths=[foreign, write("b.jsonl", lines(*OURS)), write("c.jsonl", lines(*OURS))]))
    assert [item.id for item in read.interactions] == ["1:0", "1:0#2", "2:0", "2:1", "3:0", "3:1"]
    assert len({id(item.question.context) for item in read.interactions}) == 1


def test_label_studio_ratings(log):
    choices = [{"result": [{"from_name": "verdict", "value": {"choices": [said]}}]} for said in ("Correct", "Wrong")]
    data = {"question": "Who?", "text": PASSAGE, "answer": "Bo"}
    tasks = [{"id": 1, "data": data, "annotations": choices}, {"id": 2, "data": data, "annotations": []}]
    assert [item.rating for item in log(json.dumps(tasks), "a.json").interactions] == [1, 0, None]


def test_the_fingerprint_follows_content_and_not_format(log):
    fingerprint = log([row()]).fingerprint
    assert log(f"query;passage;pred;thumbs\nWho?;{PASSAGE};Bo;up\n", "a.csv").fingerprint == fingerprint
    assert log([row(rating=0)]).fingerprint != fingerprint


def test_paths_are_validated(write, tmp_path):
    path = write("a.jsonl", [row()])
    for paths, message in [([tmp_path / "b"], "does not exist"), ([tmp_path], "without"), ([path, path], "twice")]:
        with pytest.raises(ValidationError, match=message):
            LogOptions(paths=paths)


ZOE, BO = Answer("Zoë", Span(0, 3)), Answer("Bo", Span(8, 10))


def test_every_field_of_our_own_log_reads_back(log):
    document = {"source": "people.md", "heading": None, "page": 3}
    written = [
        replace(OURS[0], alternatives=(ZOE, NO_ANSWER), correction=ZOE, document=document),
        replace(OURS[1], correction=NO_ANSWER, time="2026-03-01T10:00:00Z", model="v2", user="NA"),
        replace(OURS[1], id="2", correction=replace(BO, elsewhere=(Span(40, 42),))),
    ]
    read = log(lines(*written))
    assert read.interactions == written
    assert not read.audit.repaired


@pytest.mark.parametrize(
    ("correction", "rating", "expected"),
    [
        ("zoe", "", (Answer("Zoë"), 0)),
        ("Bo", "", (Answer("Bo"), 1)),
        ("Zoë", "partly", (Answer("Zoë"), 0.5)),
        ("No answer", "", (NO_ANSWER, 0)),
        ("", "up", (None, 1)),
        ("None", "", (None, None)),
        ("Oslo", "down", (None, 0)),
    ],
)
def test_a_table_gives_a_correction_as_text(log, correction, rating, expected):
    read = log(f"question,context,answer,rating,Correction\nWho?,{PASSAGE},Bo,{rating},{correction}\n", "a.csv")
    assert [(item.correction, item.rating) for item in read.interactions] == [expected]
    assert read.audit.repaired["correction left out: it is not in the passage"] == (correction == "Oslo")


def test_corrections_make_a_log_without_any_ratings(log, labelled):
    table = f"question,context,answer,correction\nWho?,{PASSAGE},Bo,Zoë\nWho?,{PASSAGE},Oslo,Zoë\n"
    assert [(item.correction.text, item.rating) for item in log(table, "a.csv").interactions] == [("Zoë", 0)] * 2
    with pytest.raises(UserError, match="feedback log"):
        labelled(table, "a.csv")


def test_a_table_gives_the_circumstances(log):
    header = "question,context,answer,rating,alternatives,document,timestamp,model,user_id\n"
    read = log(header + f"Who?,{PASSAGE},Bo,0,\"['Zoë', 'Oslo']\",a.pdf,2026-03-01 10:00,v2,17\n", "a.csv")
    (item,) = read.interactions
    assert (item.alternatives, item.document["source"]) == ((Answer("Zoë"),), "a.pdf")
    assert (item.time, item.model, item.user) == ("2026-03-01T10:00:00", "v2", "17")
    assert read.audit.repaired == {"alternative left out: it is not in the passage": 1}


def test_a_time_is_never_guessed(log):
    read = log([row(time=time) for time in (1772359200, 1772359200000, "01/03/2026", 0.35, {"ms": 3})])
    assert [item.time for item in read.interactions] == ["2026-03-01T10:00:00+00:00"] * 2 + [None] * 3
    assert read.audit.repaired.total() == 3


def test_only_new_feedback_changes_the_fingerprint_that_stored_runs_resume_by(log):
    assert log([row()]).fingerprint == log([row(user="ann", correction="")]).fingerprint == "3e368b24d6b24393"
    feedback = {}, {"correction": "Bo"}, {"alternatives": ["Zoë"]}
    assert len({log([row(**cells)]).fingerprint for cells in feedback}) == 3


def run_log(*given, question="Who?"):
    return [Interaction(str(n), Question("q", question, PASSAGE), BO, rating) for n, rating in enumerate(given)]


@pytest.mark.parametrize(
    "second",
    [run_log(0.0, 1.0, 1.0, question="Why?"), run_log(1.0, 0.0, 1.0), run_log(None, None, 1.0), run_log(1.0, 0.0)],
    ids=["other questions", "the same seed", "silence", "a shorter run"],
)
def test_the_logs_of_two_runs_can_be_joined(log, second):
    first = run_log(1.0, 0.0, 0.0)
    read = log(lines(*first, *second)).interactions
    assert [item.rating for item in read] == [item.rating for item in first + second]
    assert len({item.id for item in read}) == len(read)


def test_a_log_joined_to_itself_counts_once(log):
    run = run_log(1.0, 0.0, 0.0)
    read = log(lines(*run, *run))
    assert (read.interactions, read.audit.skipped.total()) == (run, 3)
    shown = replace(OURS[0], id="5f0c")
    served = lines(shown, replace(shown, rating=0.0), replace(shown, rating=1.0))
    assert [item.rating for item in log(served * 2).interactions] == [1]


def test_feedback_can_come_late_change_and_be_withdrawn(log):
    read = log(lines(*run_log(None, None, None), *run_log(1.0, 1.0, 1.0), run_log(0.0, None)[1], run_log(0.0)[0]))
    assert [item.rating for item in read.interactions] == [0, None, 1]
