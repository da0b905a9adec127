import csv
import io
import json

from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from qabandit.core.errors import UserError
from qabandit.core.records import Answer, Interaction, Question, Span, occurrences
from qabandit.reading.offsets import UTF16, folded, locate

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
TEXT = st.text("abAB01 ,;\"'[]\t\r\né\u0301ßİ\u2028中😀", min_size=1, max_size=30).filter(str.strip)


@st.composite
def answered(draw):
    """A passage, and a span of it with no white space at its ends."""
    context = draw(TEXT)
    edges = st.sampled_from([index for index, character in enumerate(context) if not character.isspace()])
    start, last = sorted((draw(edges), draw(edges)))
    return context, context[start : last + 1], Span(start, last + 1)


@seeded
@given(answered())
def test_a_right_offset_stays(case):
    context, text, span = case
    assert locate(text, span.start, context) == ([span], None)


@seeded
@given(answered(), st.integers(0, 40))
def test_a_wrong_offset_lands_on_the_text_and_is_counted(case, start):
    context, text, _ = case
    (span,), repair = locate(text, start, context)
    assert folded(context[span.start : span.end]) == folded(text)
    assert (repair is None) == context.startswith(text, start)


@seeded
@given(st.lists(st.sampled_from(["cat", "dog", "a"]), min_size=1), st.integers(0, 60))
def test_a_shifted_offset_takes_the_nearest_occurrence(words, start):
    context = " ".join([*words, "cat"])
    (span,), _ = locate("cat", start, context)
    assert abs(span.start - start) == min(abs(other.start - start) for other in occurrences("cat", context))


@seeded
@given(answered())
def test_utf16_offsets_are_converted(case):
    context, text, span = case
    units = len(context[: span.start].encode("utf-16-le")) // 2
    assume(not context.startswith(text, units))
    assert locate(text, units, context) == ([span], UTF16)


@seeded
@given(TEXT, TEXT, st.none() | st.integers(0, 40))
def test_whatever_is_located_lies_in_the_passage(text, context, start):
    for span in locate(text, start, context).spans:
        assert 0 <= span.start < span.end <= len(context)
        assert folded(context[span.start : span.end]) == folded(text)


@seeded
@given(st.lists(answered(), min_size=1, max_size=4), st.sampled_from(",;\t"), st.sampled_from(["utf-8", "utf-16"]))
def test_a_table_with_python_reprs_reads_back(labelled, cases, delimiter, encoding):
    table = io.StringIO()
    rows = [["Why?", context, {"text": [text], "answer_start": [span.start]}] for context, text, span in cases]
    csv.writer(table, delimiter=delimiter).writerows([["question", "context", "answers"], *rows])
    split = labelled(table.getvalue().encode(encoding), "a.csv")
    assert [(item.question.context, *item.gold.texts, *item.gold.spans) for item in split.examples] == cases
    assert not split.audit.repaired


@seeded
@given(answered(), st.none() | st.floats(0, 1), st.floats(1e-300, 1), st.booleans())
def test_our_own_log_reads_back(log, case, rating, propensity, escaped):
    context, text, span = case
    written = Interaction("0", Question("q", context, context), Answer(text, span), rating, -0.1, propensity)
    assert log(json.dumps(written.to_row(), ensure_ascii=escaped) + "\n").interactions == [written]


COLUMNS = ["question", "context", "answer", "answers", "text", "start", "end", "id", "rating", "propensity"]
COLUMNS += ["correction", "alternatives", "document", "time", "user", "elsewhere", "source", "no_answer"]
NESTING = ["qas", "data", "paragraphs", "annotations", "result", "value", "detected_answers", "char_spans"]
NAMES = st.sampled_from(COLUMNS + NESTING)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 9) | st.floats() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=6,
)


@settings(seeded, max_examples=300)
@given(st.dictionaries(NAMES, VALUES, max_size=3), st.booleans())
def test_any_row_is_read_soundly_or_refused(labelled, log, changes, as_log):
    sound = {"question": "Why?", "context": "a b", "answer": "a"} | ({"rating": 1} if as_log else {})
    try:
        read = (log if as_log else labelled)([sound, sound | changes])
    except UserError as error:
        assert "line 2" in str(error)
        return
    if as_log:
        assert all(item.answer == Answer("") or item.answer.places(item.question.context) for item in read.interactions)
    else:
        assert all(0 <= a < b <= len(item.question.context) for item in read.examples for a, b in item.gold.spans)
