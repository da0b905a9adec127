"""Plain text."""

import re

from bs4.dammit import UnicodeDammit

from qabandit.reading.documents.passages import DOCUMENT_CHARACTERS, Outline, Unreadable, unwrapped

_UNDERLINE = re.compile(r"([=\-~^*#])\1{2,}")
_LIST_ITEM = re.compile(r"([-*+\u2022]|\d{1,3}[.)])\s")
# A shorter line was ended on purpose, as in an address or a list.
WRAPPED_BYTES = 50


def read_text(data: bytes, outline: Outline) -> None:
    """Empty lines part paragraphs, and an underlined line is a heading."""
    underlines: list[str] = []
    lines: list[str] = []
    for line in [*map(str.strip, decoded(data, outline).splitlines()), ""]:
        underline = _UNDERLINE.fullmatch(line)
        if line and not underline:
            lines.append(line)
            continue
        if underline and len(lines) == 1:
            if underline[1] not in underlines:
                underlines.append(underline[1])
            outline.heading(lines[0], underlines.index(underline[1]))
        elif lines:
            outline.paragraph(reflowed(lines))
        lines = []


def reflowed(lines: list[str]) -> str:
    """Join the lines that were only wrapped."""
    runs = [[lines[0]]]
    for line in lines[1:]:
        if not _LIST_ITEM.match(line) and (line[0].islower() or len(runs[-1][-1].encode()) >= WRAPPED_BYTES):
            runs[-1].append(line)
        else:
            runs.append([line])
    return "\n".join(unwrapped("\n".join(run)) for run in runs)


def decoded(data: bytes, outline: Outline, is_html: bool = False) -> str:
    """A web page may declare its encoding. Other text that is not Unicode is taken for Windows' Western one."""
    found = UnicodeDammit(data, user_encodings=["utf-8"] if is_html else ["utf-8", "windows-1252"], is_html=is_html)
    text, encoding = found.unicode_markup, found.original_encoding or "utf-8"
    if text is None or text.count("\0", 0, 1000) > 1:
        raise Unreadable("it is not text")
    if not is_html and len(text) > DOCUMENT_CHARACTERS:
        raise Unreadable(f"it has more than {DOCUMENT_CHARACTERS:,} characters, which is the limit")
    if not encoding.startswith("utf") and encoding != found.declared_html_encoding:
        outline.problem = f"It is not UTF-8, so it was read as {encoding}. If that is wrong, save it as UTF-8."
    return text.replace("\r\n", "\n").replace("\r", "\n")
