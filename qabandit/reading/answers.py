"""The answers that a row claims, in whatever shape its cells hold them."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from qabandit.reading import cells
from qabandit.reading.columns import plain
from qabandit.reading.rows import Cells, Skip, Unclear

_MARKER = re.compile(
    r"[\[<(]\s*(unanswerable\b[^\]>)]*|no[ _-]?answer([ _-]found)?|cannot[ _-]?answer|not answerable|cls)\s*[\]>)]",
    re.IGNORECASE,
)


class Claim(NamedTuple):
    """An answer as the file gives it, not yet checked against the passage. Empty text is "no answer"."""

    text: str
    start: int | None = None


def claims(row: Cells, context: str, no_answer: Sequence[str] | None) -> list[Claim]:
    """From a row's `answer`, `start` and `end`."""
    value = row.get("answer")
    parsed = cells.structure(value)
    # "[1]" is a list, unless the passage says "[1]".
    if parsed is not value and (parsed or type(row.get("start")) is int) and cells.text(value).strip() in context:
        parsed = value
    found = _claims(parsed, cells.structure(row.get("start")), cells.structure(row.get("end")), context)
    return [Claim("") if _means_no_answer(claim.text, context, no_answer) else claim for claim in found]


def _means_no_answer(text: str, context: str, no_answer: Sequence[str] | None) -> bool:
    if not text.strip():
        return True
    if no_answer is None:
        return _MARKER.fullmatch(text.strip()) is not None and text not in context
    return any(text.strip().casefold() == marker.strip().casefold() for marker in no_answer)


def _claims(value: Any, start: Any, end: Any, context: str) -> list[Claim]:
    if isinstance(value, dict):
        return _claims(*_parts(value), context)
    if isinstance(value, list):
        starts, ends = (_one_each(offsets, len(value)) for offsets in (start, end))
        return [claim for each in zip(value, starts, ends, strict=True) for claim in _claims(*each, context)]
    if isinstance(start, list):
        ends = _one_each(end, len(start))
        found = [claim for each in zip(start, ends, strict=True) for claim in _claims(value, *each, context)]
        return found or [Claim(cells.text(value))]
    text, first = cells.text(value), cells.offset(start, "start")
    if not text and first is not None:
        last = cells.offset(end, "end")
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
        raise Unclear(f"the answer {answer!r:.60} has no 'text'. Name its key, as in `columns.answer=COLUMN.KEY`.")
    text = named.get("text", named.get("answer", named.get("answertext")))
    return text, named.get("answerstart", named.get("start")), named.get("answerend", named.get("end"))


def detected(value: Any) -> list[tuple[Claim, int]]:
    """MRQA's located answers, each with its half-open end. The hub stores them by column, the files by row."""
    value = cells.structure(value) or []
    found = []
    try:
        by_column = isinstance(value, dict)
        answers = zip(value["text"], value["char_spans"], strict=True) if by_column else map(_text_and_spans, value)
        for text, spans in answers:
            pairs = zip(spans["start"], spans["end"], strict=True) if isinstance(spans, dict) else spans
            found += [(Claim(cells.text(text), int(start)), int(last) + 1) for start, last in pairs]
    except KeyError, TypeError, ValueError:
        raise Unclear("'detected_answers' should hold MRQA's 'text' and 'char_spans'.") from None
    return found


def _text_and_spans(answer: Cells) -> tuple[Any, Any]:
    return answer["text"], answer["char_spans"]
