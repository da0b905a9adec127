import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from qabandit.core.records import PASSAGE_BREAK
from qabandit.reading.documents import folder as folders
from qabandit.reading.documents import passages, word
from qabandit.reading.documents.folder import read_changed, survey
from qabandit.reading.documents.passages import PASSAGE_BYTES

PICTURE = "BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI"


@pytest.fixture
def read(folder):
    def document(name, content):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_changed(folder, survey(folder), {})[name]

    return document


def sections(document):
    return [(passage.heading, passage.text) for passage in document.passages]


def pdf(*pages, trailer=""):
    """Each page is a list of (height, size, text), or drawing commands."""
    font = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for page in pages:
        if not isinstance(page, str):
            page = "\n".join(f"BT /F 1 Tf {size} 0 0 {size} 50 {y} Tm ({text}) Tj ET" for y, size, text in page)
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]{font}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(page)}>>stream\n{page}\nendstream")
    body = "".join(f"{number} 0 obj\n{text}\nendobj\n" for number, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF".encode()


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


TEXT = """Returns
=======

A parcel may be sent back within thirty days of the day on which
Ann signed for it.

Damage
------
Write to:
Pier Road 4
- with a café receipt
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(read, encoding, line_end):
    document = read("a.TXT", TEXT.replace("\n", line_end).encode(encoding))
    assert sections(document) == [
        ("Returns", "A parcel may be sent back within thirty days of the day on which Ann signed for it."),
        ("Returns > Damage", "Write to:\nPier Road 4\n- with a café receipt"),
    ]
    assert ("windows-1252" in (document.problem or "")) == (encoding == "cp1252")


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_markdown(read, line_end):
    source = (
        '---\ntitle: "Shipping"\ndraft: false\n---\n'
        "## Prices\nPost is **free**\nabove [50 euros](prices.md).<!-- ask Bo -->\n\n"
        "| Zone | Days |\n|---|---|\n| EU | 3 |\n\n"
        "```sh\n# not a heading\ntrack 12\n```\n"
        "## Closed on Sunday\n## 退货\n三十天内\n可以退货。\n"
    )
    assert sections(read("a.md", source.replace("\n", line_end))) == [
        ("Shipping > Prices", "Post is free above 50 euros.\nZone: EU; Days: 3\n# not a heading\ntrack 12"),
        ("Shipping", "Closed on Sunday"),
        ("Shipping > 退货", "三十天内可以退货。"),
    ]


def test_a_placeholder_in_markdown_is_text(read):
    assert sections(read("a.md", "Type <title> in <b>bold</b>.\n\nThen save.")) == [
        (None, "Type <title> in bold.\nThen save.")
    ]


def test_html_keeps_the_content_and_drops_the_rest(read):
    source = """<meta charset="koi8-r"><title>Site</title><style>p {}</style><nav><a>Home</a></nav><p>Banner</p>
    <main><h1>Help<a class="headerlink">#</a></h1><script>secret()</script><div hidden>Draft</div>
    <div>Loose <b>te</b>xt &amp; да<p>Inner<br>line</p>tail</div>
    <table><tr><th>Plan<th>Seats<th>Price<tr><td rowspan=2>Team<td>5<td>9<tr><td>10<td>15</table>
    <table><tr><td><h2>Layout</h2><p>In a cell</table></main>"""
    document = read("a.html", source.encode("koi8-r"))
    rows = "Plan: Team; Seats: 5; Price: 9\nPlan: Team; Seats: 10; Price: 15"
    assert sections(document) == [
        ("Help", f"Loose text & да\nInner\nline\ntail\n{rows}"),
        ("Help > Layout", "In a cell"),
    ]
    assert document.problem is None


def test_a_help_page_keeps_its_folded_answers_and_all_its_main_parts(read):
    source = """<main><details><summary>Why?</summary>Because.</details><div role=tabpanel hidden>Tab</div></main>
    <main>More</main>"""
    assert sections(read("a.html", source)) == [(None, "Why?\nBecause.\nTab\nMore")]


def test_unclosed_tags_may_nest_deeply(read):
    assert sections(read("a.html", "<div>" * 3000 + "Deep")) == [(None, "Deep")]


def test_docx_with_tables_controls_and_tracked_changes(read):
    document = docx.Document()
    document.add_heading("Leave", 1)
    paragraph = document.add_paragraph("You get ")._p
    paragraph.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>20</w:delText></w:r></w:del>"))
    paragraph.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>25 days.</w:t></w:r></w:ins>"))
    control = f"<w:sdt {nsdecls('w')}><w:sdtContent><w:p><w:r><w:t>Ask Bo.</w:t></w:r></w:p></w:sdtContent></w:sdt>"
    paragraph.addnext(parse_xml(control))
    document.add_heading("By grade", 2)
    table = document.add_table(3, 3)
    for row, texts in zip(table.rows, ["Grade Years Days", "A 1 25", "- 5 30"], strict=True):
        for cell, text in zip(row.cells, texts.split(), strict=True):
            cell.text = text.strip("-")
    table.cell(1, 0).merge(table.cell(2, 0))
    assert sections(read("a.docx", saved(document))) == [
        ("Leave", "You get 25 days.\nAsk Bo."),
        ("Leave > By grade", "Grade: A; Years: 1; Days: 25\nGrade: A; Years: 5; Days: 30"),
    ]


def test_pdf_has_pages_headings_and_paragraphs_but_no_footers(read):
    first = [(700, 18, "Safety"), (670, 10, "Wear a helmet when"), (658, 10, "you cross the yard."), (630, 10, "Go.")]
    second = [(700, 10, "Boots are free, and so"), (688, 10, "are gloves."), (660, 14, "Fire"), (640, 10, "Ring 112.")]
    third = [(700, 10, "Leave by the gate and"), (688, 10, "wait.")]
    pages = [[*lines, (30, 8, f"Acme, page {number}")] for number, lines in enumerate([first, second, third], 7)]
    document = read("a.pdf", pdf(*pages, PICTURE))
    assert [(passage.page, passage.heading, passage.text) for passage in document.passages] == [
        (1, "Safety", "Wear a helmet when you cross the yard.\nGo."),
        (2, "Safety", "Boots are free, and so are gloves."),
        (2, "Safety > Fire", "Ring 112."),
        (3, "Safety > Fire", "Leave by the gate and wait."),
    ]
    assert document.problem.endswith("were skipped: 4.")


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'1' * 64}>/U<{'2' * 64}>>>/ID[<00><00>]"


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("scan.pdf", pdf(PICTURE), "as in a scan"),
        ("locked.pdf", pdf([(700, 10, "Secret")], trailer=LOCK), "it is encrypted"),
        ("cut.pdf", b"%PDF-1.4\n1 0 obj", "it is broken"),
        ("locked.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "it is encrypted"),
        ("cut.docx", saved(docx.Document())[:900], "it is broken"),
        ("picture.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "it is not text"),
        ("empty.md", b"", "it has no text"),
        ("old.doc", b"text", "only text, Markdown"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_skipped_with_its_reason(read, name, content, why):
    document = read(name, content)
    assert why in document.problem and not document.passages


def test_limits(read, monkeypatch):
    monkeypatch.setattr(word, "UNPACKED_BYTES", 2**20)
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(2**21))
    assert "unpacks to more than 1 MB" in read("a.docx", bomb.getvalue()).problem
    monkeypatch.setattr(passages, "DOCUMENT_CHARACTERS", 100)
    assert "more than 100 characters" in read("a.html", "<p>word" * 30).problem
    monkeypatch.setattr(folders, "FILE_BYTES", 2**20)
    assert "larger than 1 MB" in read("a.txt", "a" * 2**21).problem


@pytest.mark.parametrize("unit", ["One short sentence stands here. ", "这是一个句子。", "word ", "字", "x"])
def test_a_long_paragraph_is_cut_at_the_best_places_and_loses_nothing(read, unit):
    texts = [passage.text for passage in read("a.txt", unit * 1000).passages]
    assert all(PASSAGE_BYTES / 2 < len(text.encode()) <= PASSAGE_BYTES for text in texts)
    assert all(text == (unit * text.count(unit.strip())).strip() for text in texts)
    assert sum(text.count(unit.strip()) for text in texts) == 1000


def test_no_passage_holds_a_break_or_a_terminal_escape(read):
    assert sections(read("a.html", f"<pre>one{PASSAGE_BREAK}\x1b[32mt\xadwo\x1b[2J</pre>")) == [(None, "one\ntwo[2J")]
