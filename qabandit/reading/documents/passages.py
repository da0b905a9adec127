"""Every format is read into headings and paragraphs. This cuts those into passages."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, zip_longest
from math import ceil
from typing import Any, NamedTuple

import regex

from qabandit.core.records import UNSPACED

# Bytes of UTF-8 follow tokens more closely than characters do. This much fits one window in English and in Chinese.
PASSAGE_BYTES = 800
HEADING_CHARACTERS = 200
DOCUMENT_CHARACTERS = 20_000_000

_INVISIBLE = regex.compile(r"(?V1)\x1b\[[\d;]*m|[[\p{Cc}\p{Cs}\xad\u200b\ufeff\ufffe]--[\t-\r\x1c-\x1f\x85]]")
_WRAP_IN_UNSPACED = regex.compile(
    rf"(?V1)(?<=[[{UNSPACED}\u3000-\u303f\uff00-\uff65]--\p{{Hangul}}])\n(?=[{UNSPACED}])"
)
# Where text may be cut, from the best place to the worst: after a line, a sentence, a word or a character.
_CUTS = [
    regex.compile(cut)
    for cut in (r"(?<=\n)", r"(?<=[.!?\u0964\u061f][\"')\u201d]? |[\u3002\uff01\uff1f])", r"(?<= )", r"(?<=.)")
]


class Unreadable(Exception):
    """A file is skipped. The message says why, as in "it is encrypted"."""


@dataclass(frozen=True, slots=True)
class Passage:
    text: str
    source: str
    """The file's path within the folder."""
    heading: str | None = None
    """The headings above it, as in "Returns > Damaged goods"."""
    page: int | None = None

    @property
    def document(self) -> dict[str, Any]:
        return {"source": self.source, "heading": self.heading, "page": self.page}

    @property
    def searched_text(self) -> str:
        """What the retriever indexes. Often only the file's name or a heading says what a passage is about."""
        return f"{self.source.rpartition('.')[0]}\n{self.heading or ''}\n{self.text}"


class _Paragraph(NamedTuple):
    text: str
    heading: str | None
    page: int | None


@dataclass
class Outline:
    """What a reader finds in a document, in order."""

    problem: str | None = None
    """What the user should know of a file that was read all the same."""
    _paragraphs: list[_Paragraph] = field(default_factory=list)
    _headings: list[tuple[float, str]] = field(default_factory=list)
    _bare_heading: _Paragraph | None = None
    _characters: int = 0

    def heading(self, text: str, level: float, page: int | None = None) -> None:
        """Start a section, inside those of a lower level."""
        text = tidy(unwrapped(text))
        if len(text) > HEADING_CHARACTERS:
            self.paragraph(text, page)
        elif text:
            if self._headings and self._headings[-1][0] >= level:
                self._keep_bare_heading()
            self._headings = [above for above in self._headings if above[0] < level]
            self._bare_heading = _Paragraph(text, self._path(), page)
            self._headings.append((level, text))

    def paragraph(self, text: str, page: int | None = None) -> None:
        """Add a paragraph. Its line breaks are kept."""
        if text := tidy(text):
            self._characters += len(text)
            if self._characters > DOCUMENT_CHARACTERS:
                raise Unreadable(f"it has more than {DOCUMENT_CHARACTERS:,} characters, which is the limit")
            self._paragraphs.append(_Paragraph(text, self._path(), page))
            self._bare_heading = None

    def row(self, cells: Sequence[str], header: Sequence[str] = ()) -> None:
        """Add a table's row as a sentence that names its columns, since a reader sees no grid."""
        pairs = zip_longest(map(unwrapped, header), map(unwrapped, cells), fillvalue="")
        self.paragraph("; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell))

    def passages(self, source: str) -> list[Passage]:
        """Neighbouring paragraphs share a passage if they fit, and have the same heading and page."""
        self._keep_bare_heading()
        return [
            Passage(text, source, heading, page)
            for (heading, page), section in groupby(self._paragraphs, lambda found: (found.heading, found.page))
            for text in _packed([piece for found in section for piece in _pieces(f"{found.text}\n")])
        ]

    def _path(self) -> str | None:
        return " > ".join(dict.fromkeys(text for _, text in self._headings)) or None

    def _keep_bare_heading(self) -> None:
        """A heading with nothing under it is text in large type, such as a notice."""
        if self._bare_heading:
            self._paragraphs.append(self._bare_heading)
            self._bare_heading = None


def tidy(text: str) -> str:
    """Single spaces, and no empty lines, control characters or colour codes.

    So no passage holds `PASSAGE_BREAK`.
    """
    lines = (" ".join(line.split()) for line in _INVISIBLE.sub("", text).splitlines())
    return "\n".join(filter(None, lines))


def unwrapped(text: str) -> str:
    """As one line. Chinese and Japanese lines are joined with no space."""
    return _WRAP_IN_UNSPACED.sub("", tidy(text)).replace("\n", " ")


def _pieces(text: str, depth: int = 0) -> Iterator[str]:
    """Parts that each fit a passage, cut at the best places that allow it."""
    if len(text.encode()) <= PASSAGE_BYTES:
        yield text
    else:
        for part in _CUTS[depth].splititer(text):
            yield from _pieces(part, depth + 1)


def _packed(pieces: Sequence[str]) -> Iterable[str]:
    """Join pieces into passages of about equal size, so that no scrap is left at the end."""
    sizes = [len(piece.encode()) for piece in pieces]
    packs, filled, left = [""], 0, sum(sizes)
    for piece, size in zip(pieces, sizes, strict=True):
        if filled + size > PASSAGE_BYTES or filled >= left / max(ceil(left / PASSAGE_BYTES), 1):
            packs.append("")
            filled, left = 0, left - filled
        packs[-1] += piece
        filled += size
    return filter(None, map(str.strip, packs))
