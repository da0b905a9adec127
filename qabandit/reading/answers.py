"""The answers that a row claims, in whatever shape its cells hold them."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from qabandit.reading import limits, values
from qabandit.reading.columns import plain
from qabandit.reading.offsets import locate
from qabandit.reading.rows import Cells, Skip, Unclear

_WORDS = (
    r"unanswerable|(?:not|non)[ _-]?answerable|no[ _-]?answers?(?:[ _-]?(?:found|present|available|given))?"
    r"|answer[ _-]?not[ _-]?found|can(?:[ _-]?not|['\u2019]?t)[ _-]?(?:answer|be[ _-]answered)"
)
_MARKER = re.compile(rf"(?:{_WORDS})[.!]?|[\[<(]\s*(?:unanswerable\b[^\]>)]*|{_WORDS}|cls)\s*[\]>)]", re.IGNORECASE)


class Claim(NamedTuple):
    """An answer as the file gives it, not yet checked against the passage. Empty text is "no answer"."""

    text: str
    start: int | None = None


def claims(row: Cells, context: str, no_answer: Sequence[str] | None) -> list[Claim]:
    """From a row's `answer`, `start` and `end`."""
    value, start = row.get("answer"), row.get("start")
    parsed = values.structure(value)
    # "[1]" is a list, unless the passage says "[1]".
    if parsed is not value and (parsed or type(start) is int) and values.text(value).strip() in context:
        parsed = value
    found = _claims(parsed, values.structure(start), values.structure(row.get("end")), context, 0)
    return [Claim("") if _means_no_answer(claim.text.strip(), context, no_answer) else claim for claim in found]


def is_marker(text: str, no_answer: Sequence[str] | None) -> bool:
    """Whether this is one of the user's words for "no answer", or by default one of the usual ones."""
    if no_answer is None:
        return _MARKER.fullmatch(text.strip()) is not None
    return any(text.strip().casefold() == marker.strip().casefold() for marker in no_answer)


def _means_no_answer(text: str, context: str, no_answer: Sequence[str] | None) -> bool:
    if not text:
        return True
    if not is_marker(text, no_answer):
        return False
    return no_answer is not None or not locate(text, None, _without_appended(text, context)).spans


def _without_appended(marker: str, context: str) -> str:
    """QuAC and SubjQA end every passage with their marker, which does not make it something that the passage says."""
    before = context.rstrip().removesuffix(marker)
    ends_a_sentence = not before.rstrip(" ")[-1:].isalnum() and not before.rstrip().endswith(":")
    return before if marker.isupper() or not marker[0].isalpha() or ends_a_sentence else context


def _claims(value: Any, start: Any, end: Any, context: str, depth: int) -> list[Claim]:
    if depth > limits.ANSWER_NESTING:
        raise Unclear(f"the answer is nested more than {limits.ANSWER_NESTING} levels deep, which is the limit.")
    if isinstance(value, dict):
        return _claims(*_parts(value), context, depth + 1)
    if isinstance(value, list):
        parts = zip(value, _one_each(start, len(value)), _one_each(end, len(value)), strict=True)
        return [claim for each in parts for claim in _claims(*each, context, depth + 1)]
    if isinstance(start, list):
        pairs = zip(start, _one_each(end, len(start)), strict=True)
        found = [claim for each in pairs for claim in _claims(value, *each, context, depth + 1)]
        return found or [Claim(values.text(value))]
    text, first = values.text(value), values.offset(start, "start")
    if not text and first is not None:
        last = values.offset(end, "end")
        if last is None and first > 0:
            raise Skip("an offset, but no answer text")
        if last is not None and not first <= last <= len(context):
            raise Skip("offsets outside the passage")
        text = context[first : last or 0]
    return [Claim(text, first)]


def _one_each(offsets: Any, answers: int) -> list[Any]:
    """Offsets that cannot be paired with their answers say nothing about any of them."""
    if answers == 1:
        return [offsets]
    return offsets if isinstance(offsets, list) and len(offsets) == answers else [None] * answers


def _parts(answer: Cells) -> tuple[Any, Any, Any]:
    """The text, start and end in an object of SQuAD, the hub, Label Studio, Haystack or a transformers pipeline."""
    named = {plain(key): value for key, value in answer.items()}
    match named.get("offsetsindocument"):
        case [dict(offsets), *_]:
            named |= offsets
    if named and not named.keys() & {"text", "answer", "answertext", "start"}:
        raise Unclear(f"the answer {values.brief(answer)} has no 'text'. Name its key: `columns.answer=COLUMN.KEY`.")
    text = named.get("text", named.get("answer", named.get("answertext")))
    return text, named.get("answerstart", named.get("start")), named.get("answerend", named.get("end"))


def detected(value: Any) -> list[tuple[Claim, int]]:
    """MRQA's located answers, each with its half-open end. The hub stores them by column, the files by row."""
    value = values.structure(value) or []
    found = []
    try:
        by_column = isinstance(value, dict)
        answers = zip(value["text"], value["char_spans"], strict=True) if by_column else map(_text_and_spans, value)
        for text, spans in answers:
            pairs = zip(spans["start"], spans["end"], strict=True) if isinstance(spans, dict) else spans
            found += [(Claim(values.text(text), int(start)), int(last) + 1) for start, last in pairs]
    except KeyError, TypeError, ValueError, OverflowError:
        raise Unclear("'detected_answers' should hold MRQA's 'text' and 'char_spans'.") from None
    return found


def _text_and_spans(answer: Cells) -> tuple[Any, Any]:
    return answer["text"], answer["char_spans"]
