"""Word's docx, as it reads with every tracked change accepted."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml.ns import qn

from qabandit.reading.documents.passages import Outline, Unreadable

UNPACKED_BYTES = 200 * 2**20

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_HEADING_STYLE = re.compile(r"heading (\d)|title", re.IGNORECASE)
_BODY_TEXT = 9
_NOT_SHOWN = "ancestor::w:del or ancestor::w:moveFrom or w:rPr/w:vanish or ancestor::*[local-name()='Fallback']"


def read_docx(data: bytes, outline: Outline) -> None:
    if data.startswith(_OLE_SIGNATURE):
        raise Unreadable("it is encrypted, or in the old .doc format")
    if sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist()) > UNPACKED_BYTES:
        raise Unreadable(f"it unpacks to more than {UNPACKED_BYTES // 2**20} MB, which is the limit")
    document = docx.Document(io.BytesIO(data))
    levels = {style.style_id: _style_level(style) for style in document.styles}
    for block in _inside(document.element.body, "w:p", "w:tbl"):
        if block.tag == qn("w:tbl"):
            _read_table(block, outline)
        elif level := _outline_level(block) or levels.get(block.style):
            outline.heading(_text(block), level)
        else:
            outline.paragraph(_text(block))


def _read_table(table: Any, outline: Outline) -> None:
    """Word rarely marks a header, so the first row is one, unless the table looks like a list of pairs."""
    rows: list[list[str]] = []
    for row in _inside(table, "w:tr"):
        line = [""] * row.grid_before
        for cell in _inside(row, "w:tc"):
            merged = rows[-1][len(line) : len(line) + 1] if rows and cell.vMerge == "continue" else []
            text = " ".join(merged or map(_text, _inside(cell, "w:p")))
            line += [text] * min(cell.grid_span, 100)
        rows.append(line)
    has_header = len(rows) > 1 and (len(set(rows[0])) > 2 or table.xpath("w:tr[1]/w:trPr/w:tblHeader"))
    header = rows.pop(0) if has_header else []
    for line in rows:
        outline.row(line, header)


def _inside(parent: Any, *tags: str) -> Iterator[Any]:
    """The outermost elements with these tags, also within content controls."""
    for child in parent:
        if child.tag in map(qn, tags):
            yield child
        else:
            yield from _inside(child, *tags)


def _text(paragraph: Any) -> str:
    return "".join(run.text for run in paragraph.xpath(f".//w:r[not({_NOT_SHOWN})]"))


def _style_level(style: Any) -> float | None:
    if named := _HEADING_STYLE.fullmatch(style.name or ""):
        return int(named[1]) if named[1] else 0.5
    return _outline_level(style.element)


def _outline_level(element: Any) -> int | None:
    return next(
        (int(level) + 1 for level in element.xpath("w:pPr/w:outlineLvl/@w:val") if int(level) < _BODY_TEXT), None
    )
