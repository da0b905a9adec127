"""Finding an answer in its passage when its offset is wrong or missing, or its spelling differs."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

from qabandit.core.records import Span, cuts_a_word, occurrences

MOVED = "offset moved to the nearest occurrence"
IGNORED = "offset far from every occurrence, so the answer stands for all of them"
UTF16 = "offset counted in UTF-16 units"
RESPELLED = "answer differs from the passage in case, spacing or accents"

_INVISIBLE = re.compile("[\\s\u0300-\u036f\u00ad\u200b\ufeff]")
# Haystack writes angle brackets in an answer as angle quotation marks.
_PLAIN_MARKS = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014\u2039\u203a", "''\"\"---<>")
# pandas writes 1950.0 in a column that has a blank, and an export for spreadsheets writes '-5 so that it is no formula.
_ADDED_BY_EXPORT = re.compile(r"(?<=\d)\.0$|^'(?=[-+=@])")
# Lost white space and markup shift an offset a little. One that misses by more counts in some other text.
_LARGEST_SHIFT = 100


class Located(NamedTuple):
    spans: list[Span]
    """One if there was a usable offset, else every occurrence. None at all if the passage lacks the text."""
    repair: str | None = None


def locate(text: str, start: int | None, context: str) -> Located:
    """Where a text that is not blank stands. The spans leave out the white space around it."""
    bare = text.strip()
    if start is None:
        return _search(bare, context)
    # Tools that include a leading space in the text disagree on whether the offset does.
    padding = len(text) - len(text.lstrip())
    if context.startswith(bare, start + padding):
        return Located([Span(start + padding, start + padding + len(bare))])
    converted = _from_utf16(start + padding, context)
    if context.startswith(bare, converted):
        return Located([Span(converted, converted + len(bare))], UTF16)
    respelled = Span(start + padding, start + padding + len(bare))
    if folded(context[respelled.start : respelled.end].strip()) == folded(bare) and _is_tight(respelled, context):
        return Located([respelled], RESPELLED)
    spans, repair = _search(bare, context)
    if not spans:
        return Located([])
    nearest = min(spans, key=lambda span: abs(span.start - start))
    if len(spans) > 1 and abs(nearest.start - start) > _LARGEST_SHIFT:
        return Located(spans, repair or IGNORED)
    return Located([nearest], repair or MOVED)


def folded(text: str) -> str:
    """The text without what tokenisers and spreadsheets change: case, white space, accents and curly quotes."""
    return "".join(text.lower().split()) if text.isascii() else "".join(map(_fold, text))


@cache
def _fold(character: str) -> str:
    return _INVISIBLE.sub("", unicodedata.normalize("NFKD", character.casefold())).translate(_PLAIN_MARKS)


def _is_tight(span: Span, context: str) -> bool:
    return span.end <= len(context) and not (context[span.start].isspace() or context[span.end - 1].isspace())


def _from_utf16(units: int, context: str) -> int:
    if context.isascii():
        return units
    return len(context.encode("utf-16-le", "replace")[: 2 * units].decode("utf-16-le", "ignore"))


def _search(text: str, context: str) -> Located:
    exact = occurrences(text, context)
    if exact and is_whole(exact[0], context):
        return Located(exact)
    # "us" is the passage's "US" rather than the middle of "because".
    loose = _loose_occurrences(text.replace(" ##", ""), context)
    if not loose and not exact and _ADDED_BY_EXPORT.search(text):
        loose = _loose_occurrences(_ADDED_BY_EXPORT.sub("", text), context)
    return Located(loose, RESPELLED) if loose else Located(exact)


def is_whole(span: Span, context: str) -> bool:
    """Whether the span is whole words."""
    return not (cuts_a_word(context, span.start) or cuts_a_word(context, span.end))


def _loose_occurrences(text: str, context: str) -> list[Span]:
    wanted, passage = folded(text), _folded_passage(context)
    found = []
    position = passage.find(wanted) if wanted else -1
    while position >= 0:
        ends, after = _folded_ends(context), position + len(wanted)
        start, last = bisect_right(ends, position), bisect_left(ends, after)
        while last + 1 < len(context) and unicodedata.combining(context[last + 1]) and ends[last + 1] == after:
            last += 1
        span = Span(start, last + 1)
        if is_whole(span, context) and folded(context[span.start : span.end]) == wanted:
            found.append(span)
        position = passage.find(wanted, position + 1)
    return found


_folded_passage = lru_cache(maxsize=4)(folded)


@lru_cache(maxsize=4)
def _folded_ends(context: str) -> list[int]:
    """For each character, where it ends in the folded passage."""
    return list(accumulate(map(_folded_length, context)))


@cache
def _folded_length(character: str) -> int:
    return len(_fold(character))
