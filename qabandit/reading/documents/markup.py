"""HTML, and Markdown by way of it. Nothing that a page links to is fetched."""

import re
from collections.abc import Sequence
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token
from selectolax.lexbor import LexborHTMLParser, LexborNode

from qabandit.reading.documents.passages import Outline, unwrapped
from qabandit.reading.documents.text import decoded

_NOT_CONTENT = (
    "script, style, template, noscript, iframe, svg, nav, select, textarea, rt, [role=navigation], .headerlink, "
    "[hidden]:not([hidden=until-found]):not([role=tabpanel], [role=region])"
)
_MAIN = "main, [role=main]"
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_INLINE = {
    *("a", "abbr", "b", "bdi", "bdo", "big", "cite", "code", "data", "dfn", "em", "font", "i", "img", "ins", "kbd"),
    *("label", "mark", "nobr", "q", "ruby", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u"),
    *("del", "var", "wbr", "-comment"),
}
_IN_A_LINE = {*_INLINE, "br", "p", "ul", "ol", "li"}
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(?=[\w-]+ ?[:=])(.*?)\n\1[ \t]*$", re.DOTALL | re.MULTILINE)
_TITLE = re.compile(r"""^title ?[:=] *["']?(.*?)["']?\s*$""", re.MULTILINE)


def read_html(data: bytes, outline: Outline) -> None:
    page = LexborHTMLParser(decoded(data, outline, is_html=True))
    title = page.css_first("head > title")
    _read_page(page, title.text() if title else "", outline)


def read_markdown(data: bytes, outline: Outline) -> None:
    text, title = decoded(data, outline), None
    if front := _FRONT_MATTER.match(text):
        text, title = text[front.end() :], _TITLE.search(front[2])
    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    markdown.add_render_rule("html_inline", _tag_or_placeholder)
    _read_page(LexborHTMLParser(markdown.render(text)), title[1] if title else "", outline)


def _tag_or_placeholder(renderer: object, tokens: Sequence[Token], at: int, *_: object) -> str:
    """In a sentence, <name> or <title> is text. As a tag, the second would swallow the rest of the file."""
    tag = re.fullmatch(r"<([\w-]+)>", tokens[at].content)
    return escape(tag[0]) if tag and tag[1].lower() not in _IN_A_LINE else tokens[at].content


def _read_page(page: LexborHTMLParser, title: str, outline: Outline) -> None:
    for node in reversed(page.css(_NOT_CONTENT)):  # Inner nodes first, while they still exist.
        node.decompose()
    roots = page.css(f":is({_MAIN}):not(:is({_MAIN}) *)") or page.css("body")
    if not any(root.css_first("h1") for root in roots):
        outline.heading(title, 0)
    for root in roots:
        _read_children(root, outline)


def _read_children(root: LexborNode, outline: Outline) -> None:
    """A stack in place of recursion, since unclosed tags nest to any depth. None marks the end of a block."""
    lines = [""]
    stack: list[LexborNode | None] = [None, *_children_reversed(root)]
    while stack:
        node = stack.pop()
        if node and node.is_text_node:
            lines[-1] += node.text_content or ""
        elif node and node.tag == "br":
            lines.append("")
        elif node and node.tag in _INLINE:
            stack += _children_reversed(node)
        else:
            outline.paragraph("\n".join(map(unwrapped, lines)))
            lines = [""]
            if node and not _read_whole(node, outline):
                stack += [None, *_children_reversed(node)]


def _read_whole(node: LexborNode, outline: Outline) -> bool:
    """Read a heading, a listing or a table of data. False for any other block."""
    if node.tag in _HEADINGS:
        outline.heading(_text(node), _HEADINGS[node.tag])
    elif node.tag == "pre":
        outline.paragraph(node.text())
    elif node.tag == "table" and len(node.css("table, h1, h2, h3, h4")) == 1:  # Others lay out the page.
        _read_table(node, outline)
    else:
        return False
    return True


def _read_table(table: LexborNode, outline: Outline) -> None:
    if caption := table.css_first("caption"):
        outline.paragraph(unwrapped(_text(caption)))
    header: list[str] = []
    # The text of each cell that reaches down into later rows, by its column, with the last row that it reaches.
    reaching: dict[int, tuple[str, int]] = {}
    rows = table.css("tr")
    for number, row in enumerate(rows):
        cells = [cell for cell in row.iter() if cell.tag in ("td", "th")]
        texts = {column: text for column, (text, last) in reaching.items() if last >= number}
        column = 0
        for cell in cells:
            while column in texts:
                column += 1
            for _ in range(_span(cell, "colspan")):
                texts[column] = _text(cell)
                reaching[column] = (texts[column], number + _span(cell, "rowspan") - 1)
                column += 1
        line = [texts.get(column, "") for column in range(max(texts, default=-1) + 1)]
        if len(set(line)) > 1 and number + 1 < len(rows) and all(cell.tag == "th" or not cell.text() for cell in cells):
            header = line
        else:
            outline.row(line, header)


def _span(cell: LexborNode, name: str) -> int:
    given = cell.attributes.get(name) or ""
    return min(max(int(given[:3]), 1), 100) if given.isdecimal() else 1


def _text(node: LexborNode) -> str:
    """All the text inside, with a space where a block or a line starts."""
    parts = node.traverse(include_text=True)
    return "".join(part.text_content or ("" if part.tag in _INLINE else " ") for part in parts)


def _children_reversed(node: LexborNode) -> list[LexborNode]:
    return list(node.iter(include_text=True))[::-1]
