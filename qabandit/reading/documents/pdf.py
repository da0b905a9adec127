"""PDF. It has only placed characters, so headings are told by their size and paragraphs by the gaps between lines."""

import re
from collections import Counter
from contextlib import closing
from itertools import pairwise
from statistics import median_low
from threading import Lock
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from pypdfium2 import raw

from qabandit.reading.documents.passages import Outline, Unreadable
from qabandit.reading.documents.text import reflowed

PAGES = 10_000
HEADING_SIZE = 1.12
"""Of the size of most of the text."""
PARAGRAPH_GAP = 1.25
"""Of the usual distance between lines."""

_ENCRYPTED = (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_ONE_AT_A_TIME = Lock()  # PDFium is not safe for threads.


class Line(NamedTuple):
    text: str
    size: float
    top: float
    """The height on the page of its first character."""
    bottom: float
    """That of its last, which is lower if PDFium has joined a hyphenated word."""


def read_pdf(data: bytes, outline: Outline) -> None:
    pages, scanned = _read_pages(data)
    if not any(pages):
        raise Unreadable("it has no text, as in a scan. Run it through OCR first")
    if scanned:
        listed = ", ".join(map(str, scanned[:10])) + (", ..." if len(scanned) > 10 else "")
        outline.problem = f"Pages with a picture and no text, as in a scan, were skipped: {listed}."
    sizes: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            sizes[line.size] += len(line.text)
    body = sizes.most_common(1)[0][0]
    steps = [_step(*pair) for lines in pages for pair in pairwise(lines) if pair[0].size == pair[1].size == body]
    spacing = median_low([step for step in steps if step > 0] or [1.2])
    for number, lines in enumerate(_without_margins(pages, body), 1):
        for block in _blocks(lines, spacing):
            text = reflowed([line.text for line in block])
            if block[0].size >= HEADING_SIZE * body and len(text) > 1:
                outline.heading(text, -block[0].size, number)
            else:
                outline.paragraph(text, number)


def _read_pages(data: bytes) -> tuple[list[list[Line]], list[int]]:
    """The lines of each page, and the numbers of the pages that are only a picture."""
    pages, scanned = [], []
    with _ONE_AT_A_TIME:
        try:
            document = pdfium.PdfDocument(data)
        except pdfium.PdfiumError as error:
            raise Unreadable("it is encrypted" if error.err_code in _ENCRYPTED else "it is broken") from None
        with closing(document):
            if len(document) > PAGES:
                raise Unreadable(f"it has more than {PAGES:,} pages, which is the limit")
            for number, page in enumerate(document, 1):
                with closing(page):
                    pages.append(_lines(page.get_textpage()))
                    if not pages[-1] and any(page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE])):
                        scanned.append(number)
    return pages, scanned


def _lines(page: Any) -> list[Line]:
    def place(unit: int) -> tuple[float, float]:
        character = max(raw.FPDFText_GetCharIndexFromTextIndex(page, unit), 0)
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(page, character, matrix)
        size = raw.FPDFText_GetFontSize(page, character) * (matrix.c**2 + matrix.d**2) ** 0.5
        return round(size, 1) or 1.0, page.get_charbox(character, loose=True)[1]

    text, lines, read, units = page.get_text_range(), [], 0, 0
    for found in _LINE.finditer(text):
        # PDFium counts in UTF-16.
        first = units + len(text[read : found.start()].encode("utf-16-le")) // 2
        read, units = found.end(), first + len(found[0].encode("utf-16-le")) // 2
        places = [place(unit) for unit in (first, (first + units) // 2, units - 1)]
        lines.append(Line(found[0], median_low(size for size, _ in places), places[0][1], places[-1][1]))
    return lines


def _without_margins(pages: list[list[Line]], body: float) -> list[list[Line]]:
    """Drop the running headers, footers and page numbers: small lines that recur at one height on most pages."""

    outer = [
        {line: _marks(line, number) for line in _outermost(lines) if line.size <= body}
        for number, lines in enumerate(pages)
    ]
    seen = Counter(mark for page in outer for mark in set().union(*page.values()))
    often = {mark for mark, count in seen.items() if count >= max(3, len(pages) / 2)}
    return [
        [line for line in lines if often.isdisjoint(marks.get(line, ()))]
        for lines, marks in zip(pages, outer, strict=True)
    ]


def _outermost(lines: list[Line]) -> list[Line]:
    ordered = sorted(lines, key=lambda line: line.top)
    return [ordered[0], ordered[-1]] if len(lines) > 2 else []


def _marks(line: Line, page: int) -> set[tuple[str, int]]:
    """A line's height with its text, and with that text as it would be if its first number did not count pages."""
    unnumbered = re.sub(r"\d{1,5}", lambda digits: str(int(digits[0]) - page), line.text, count=1)
    return {(text, round(line.top)) for text in (line.text, unnumbered)}


def _blocks(lines: list[Line], spacing: float) -> list[list[Line]]:
    """Runs of lines of one size, with no wider gap than usual. A paragraph may go on in the next column."""
    blocks = [lines[:1]] if lines else []
    for above, line in pairwise(lines):
        if line.size == above.size and _step(above, line) <= PARAGRAPH_GAP * spacing:
            blocks[-1].append(line)
        else:
            blocks.append([line])
    return blocks


def _step(above: Line, below: Line) -> float:
    return (above.bottom - below.top) / below.size
