"""Files in the shapes that annotation tools, demo servers and spreadsheets really write."""

import csv
import io
import json

import openpyxl
import pytest

from qabandit.core.errors import UserError
from qabandit.core.records import NO_ANSWER
from qabandit.reading import unpacking

PASSAGE = "The ferry leaves at noon. Lunch is at noon."
FILLER = "Gulls circle the pier. " * 13 + " "


def table(*rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def spans(split):
    return [example.gold.spans if example.gold.answerable else None for example in split.examples]


@pytest.mark.parametrize(
    ("snippet", "start", "expected"),
    [
        (PASSAGE, 38, ((38, 42),)),
        (FILLER + "noon or noon", 5000, ((300, 304),)),
        (FILLER + "noon or noon", 308, ((300, 304),)),
        (PASSAGE, 70, ((20, 24), (38, 42))),
    ],
    ids=["near the top", "far down", "where the snippet has it again", "cut some other way"],
)
def test_haystack_offsets_count_the_document_and_not_the_snippet(labelled, snippet, start, expected):
    header = ["answer_id", "document_id", "text", "answer_start", "question", "context"]
    assert spans(labelled(table(header, [1, 1, "noon", start, "When?", snippet]), "a.csv")) == [expected]


def test_an_offset_into_some_other_text_chooses_no_occurrence(labelled, log):
    row = {"question": "When?", "context": PASSAGE, "answer": "noon", "start": 900}
    split = labelled([row])
    assert (spans(split), split.audit.repaired.total()) == ([((20, 24), (38, 42))], 1)
    assert log([row | {"rating": 1}]).interactions[0].answer.span is None


@pytest.mark.parametrize(("answer", "span"), [("\u20393 knots\u203a", (8, 17)), ("'-2 C", (21, 25))])
def test_what_an_export_does_to_an_answer_is_undone(labelled, answer, span):
    assert spans(labelled([{"question": "How?", "context": "Wind of <3 knots> at -2 C", "answer": answer}])) == [
        (span,)
    ]


def test_a_gradio_log_is_not_gold(labelled, log):
    rows = [[PASSAGE, "When?", "Lunch", "Incorrect", "2026-03-01 10:00:00"], [PASSAGE, "What?", "Lunch", "Correct", ""]]
    flagged = table(["Context", "Question", "Answer", "flag", "timestamp"], *rows)
    assert [item.rating for item in log(flagged, "a.csv").interactions] == [0, 1]
    with pytest.raises(UserError, match="feedback log"):
        labelled(flagged, "a.csv")


def test_nor_are_answers_that_any_column_calls_wrong(labelled, log):
    reviewed = table(["context", "question", "answer", "checked"], [PASSAGE, "When?", "Lunch", "Wrong"])
    with pytest.raises(UserError, match=r"columns\.rating=checked"):
        labelled(reviewed, "a.csv")
    assert log(reviewed, "a.csv", columns={"rating": "checked"}).interactions[0].rating == 0
    assert spans(labelled(reviewed.replace("checked", "flag").replace("Wrong", "1"), "a.csv")) == [((26, 31),)]


@pytest.mark.parametrize(
    ("answer", "context"),
    [
        ("unanswerable", PASSAGE),
        ("No answer.", PASSAGE),
        ("NO_ANSWER", PASSAGE),
        ("Cannot be answered", PASSAGE),
        ("CANNOTANSWER", f"{PASSAGE} CANNOTANSWER"),
        ("ANSWERNOTFOUND", "nice ferry ANSWERNOTFOUND"),
        ("unanswerable", f"{PASSAGE} unanswerable"),
    ],
)
def test_the_usual_words_for_no_answer(labelled, log, answer, context):
    row = {"question": "Why?", "context": context, "answer": answer, "start": context.find(answer)}
    assert spans(labelled([row])) == [None]
    assert log([row | {"rating": 1}]).interactions[0].answer == NO_ANSWER


@pytest.mark.parametrize(
    ("answer", "context", "span"),
    [
        ("unanswerable", "It was unanswerable", (7, 19)),
        ("No answer", "We got no answer.", (7, 16)),
        ("CANNOTANSWER", "Code CANNOTANSWER is fatal. CANNOTANSWER", (5, 17)),
    ],
)
def test_unless_the_passage_says_them(labelled, answer, context, span):
    assert spans(labelled([{"question": "What?", "context": context, "answer": answer}]))[0][0] == span


def test_a_blank_answer_in_a_table_is_not_guessed_at(labelled):
    content = table(["question", "context", "answer"], ["What?", PASSAGE, "Lunch"], ["Why?", PASSAGE, " "])
    with pytest.raises(UserError, match=r"row 3: .*blank=unlabelled.*blank=unanswerable"):
        labelled(content, "a.csv")
    assert spans(labelled(content, "a.csv", blank="unanswerable")) == [((26, 31),), None]
    assert labelled(content, "a.csv", blank="unlabelled").audit.skipped == {"not labelled": 1}


@pytest.mark.parametrize(
    ("name", "value"),
    [("is_impossible", "TRUE"), ("answer_start", -1), ("answerable", "no"), ("no_answer", "None fits")],
)
def test_another_column_can_say_what_a_blank_means(labelled, name, value):
    content = table(["question", "context", "answer", name], ["Why?", PASSAGE, "", value])
    assert spans(labelled(content, "a.csv")) == [None]


def test_label_studio_counts_annotators_and_not_their_marks(labelled):
    nothing = {"result": [{"from_name": "none", "value": {"choices": ["None fits"]}}]}
    two = {"result": [{"value": {"start": at, "end": at + 4, "text": "noon"}} for at in (20, 38)]}
    data = {"question": "When?", "text": PASSAGE}
    tasks = [{"data": data, "annotations": votes} for votes in ([nothing, nothing, two], [nothing, two])]
    assert spans(labelled(json.dumps(tasks), "a.json")) == [None, ((20, 24), (38, 42))]


@pytest.mark.parametrize("choice", [{"no_answer": "None fits"}, {"choice": "No answer"}])
def test_a_choice_in_label_studios_short_export(labelled, choice):
    task = {"question": "What?", "text": PASSAGE}
    tasks = [task | {"answer": [{"start": 26, "end": 31, "text": "Lunch"}], "no_answer": "Has answer"}, task | choice]
    assert spans(labelled(json.dumps(tasks), "a.json")) == [((26, 31),), None]


def test_a_list_of_one_may_be_written_as_that_object(labelled):
    paragraph = {"context": PASSAGE, "qas": {"question": "What?", "answers": {"text": "Lunch", "answer_start": 26}}}
    for data in ([{"paragraphs": paragraph}], {"paragraphs": [paragraph]}):
        assert spans(labelled(json.dumps({"data": data}), "a.json")) == [((26, 31),)]


def test_whole_lines_in_one_column(labelled):
    header, line = "context,question,answer", '"Tea, then ""lunch""",What?,Tea'
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["A2"] = header, line
    book.save(saved)
    files = {"all.csv": table([header], [line]), "some.csv": f"{header}\n{table([line])}", "a.xlsx": saved.getvalue()}
    for name, content in files.items():
        (example,) = labelled(content, name).examples
        assert (example.question.context, example.gold.texts) == ('Tea, then "lunch"', ("Tea",))


@pytest.mark.parametrize("depth", [600, 20_000])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"text": ', "}")])
def test_deeply_nested_answers_are_refused(labelled, log, depth, opening, closing):
    nested = f'{opening * depth}"noon"{closing * depth}'
    for read, cells in [(labelled, '"answers"'), (log, '"rating": 1, "answer": "", "correction"')]:
        with pytest.raises(UserError, match=r"line 1: .*deep"):
            read(f'{{"question": "When?", "context": "noon", {cells}: {nested}}}\n')
    with pytest.raises(UserError, match=r"row 2: .*deep"):
        labelled(table(["question", "context", "answers"], ["When?", "noon", nested.replace('"', "'")]), "a.csv")


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json", "utf-16.csv"])
def test_where_blocks_end_makes_no_difference(labelled, monkeypatch, name):
    rows = [{"question": f"Où {n}?", "context": f"\u010a {n}\r\n{PASSAGE}", "answer": "Lunch"} for n in range(9)]
    cells = table(rows[0].keys(), *(row.values() for row in rows))
    content = {"a.csv": cells, "a.jsonl": rows, "a.json": json.dumps(rows, indent=1)}.get(name, cells.encode("utf-16"))
    whole = labelled(content, name).examples
    assert [example.question.context for example in whole] == [row["context"] for row in rows]
    for size in (7, 64):
        monkeypatch.setattr(unpacking, "BLOCK_BYTES", size)
        assert labelled(content, name).examples == whole
