"""However a table was saved, it reads as the clean file does."""

import csv
import gzip
import io
import json
import zipfile
from functools import partial

import openpyxl
import pandas
import pytest

from qabandit.core.errors import UserError
from qabandit.reading import limits


@pytest.fixture
def labelled(labelled):
    return partial(labelled, blank="unanswerable")


CAFE = "Zoë Müller opened the café in 1998; it seats 1,200."
CODE = 'The code is NA.\n"None" of them paid €3.'
HEADER = ["id", "question", "context", "answer"]
ROWS = [
    [1, "Who opened it?", CAFE, "Zoë Müller"],
    [2, "When, exactly?", CAFE, "1998"],
    [3, "Which code?", CODE, "NA"],
    [4, "How many paid?", CODE, "None"],
    [5, "Who is king?", CODE, ""],
]
FRAME = pandas.DataFrame(ROWS, columns=HEADER)
LINES = FRAME.to_json(orient="records", lines=True, force_ascii=False)


def table(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def workbook(merge=None, **sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append([int(cell) if cell == "1998" else cell for cell in row])
    if merge:
        sheet.merge_cells(merge)
    book.save(data)
    return data.getvalue()


SAVED = {
    "clean.csv": table(),
    "bom.csv": table().encode("utf-8-sig"),
    "windows.csv": table(delimiter=";").encode("cp1252"),
    "unicode.txt": table(delimiter="\t").encode("utf-16"),
    "tabs.tsv": table(delimiter="\t"),
    "hint.csv": "sep=;\n" + table(delimiter=";"),
    "title.csv": table([["Export, March"], ["Question", "all"], [], HEADER, *ROWS]),
    "gaps.csv": table([HEADER, [], *ROWS[:2], ["", " ", "", ""], *ROWS[2:], []]),
    "names.CSV": table([["ID", " Query", "PASSAGE ", "Gold Answer"], *ROWS]),
    "indexed.csv": FRAME.to_csv(),
    "packed.csv.gz": gzip.compress(table().encode()),
    "lines.jsonl": LINES,
    "lines.json": LINES,
    "windows.jsonl": LINES.replace("\n", "\r\n\r\n").encode("cp1252"),
    "powershell.jsonl": LINES.encode("utf-16"),
    "array.jsonl": FRAME.to_json(orient="records", indent=2),
    **{f"{orient}.json": FRAME.to_json(orient=orient) for orient in ("records", "columns", "index", "split", "table")},
    "lists.json": json.dumps(FRAME.to_dict("list")),
    "wrapped.json": json.dumps({"exported": "today", "feedback": FRAME.to_dict("records")}),
    "rows.parquet": FRAME.to_parquet(),
    "rows.parquet.gz": gzip.compress(FRAME.to_parquet()),
    "book.xlsx": workbook(notes=[["Read me"]], data=[["Title"], [], HEADER, *ROWS]),
    "merged.xlsx": workbook("C4:C6", data=[HEADER, *ROWS]),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_examples(labelled, name):
    split = labelled(SAVED[name], name)
    read = [(e.question.id, e.question.text, e.question.context, "".join(e.gold.texts)) for e in split.examples]
    assert read == [(str(number), *rest) for number, *rest in ROWS]
    assert [example.gold.spans for example in split.examples] == [((0, 10),), ((30, 34),), ((12, 14),), ((17, 21),), ()]
    assert not split.audit.repaired and not split.audit.skipped
    assert split.examples[0].question.context is split.examples[1].question.context


def test_text_that_is_not_unicode_is_announced(labelled, caplog):
    labelled(SAVED["windows.csv"], "announced.csv")
    assert "read as windows-1252" in caplog.text


def test_a_very_long_cell(labelled):
    (example,) = labelled(table([HEADER, [1, "Where?", "word " * 100_000 + "here", "here"]]), "a.csv").examples
    assert example.gold.spans == ((500_000, 500_004),)


def test_tsv_without_quoting_keeps_its_quotation_marks(labelled):
    (example,) = labelled('question\tcontext\tanswer\nWho?\t"Hi," said Ann\tAnn\n', "a.tsv").examples
    assert example.question.context == '"Hi," said Ann'


def test_rows_that_are_not_data_are_counted(labelled):
    split = labelled(table([HEADER, *ROWS, HEADER, [6, "Cut short?", CAFE], ["Total"]]), "a.csv")
    assert len(split.examples) == 5
    assert split.audit.skipped == {"repeated header": 1, "not labelled": 1, "no question": 1}


def test_one_of_several_sheets_must_be_chosen(labelled):
    book = workbook(march=[HEADER, *ROWS], april=[HEADER, ROWS[0]])
    with pytest.raises(UserError, match="sheets march, april"):
        labelled(book, "a.xlsx")
    with pytest.raises(UserError, match="Did you mean 'april'"):
        labelled(book, "a.xlsx", sheet="apil")
    assert len(labelled(book, "a.xlsx", sheet="april").examples) == 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "question,context,answer\nWho?,Ann, of course,Ann\n", "row 2: 4 cells under a header of 3"),
        ("a.csv", 'question,context,answer\nWho?,Ann,Ann\nWho?,"Bo,Bo\n', "row 3: a quotation mark"),
        ("a.csv", "question,context,answer,answer\nWho?,Ann,Ann,Bo\n", "row 1: two columns are named 'answer'"),
        ("a.csv", "question,passage,paragraph,answer\nWho?,Ann,Bo,Ann\n", "row 2: both 'passage' and 'paragraph'"),
        ("a.csv", "Frage;Absatz;Antwort\nWer?;Ann;Ann\n", "`columns.question`. Its columns: Frage, Absatz, Antwort"),
        ("a.csv", "question,context,answer\n", "has no rows"),
        ("a.csv", "", "has no rows"),
        ("a.csv", bytes(range(256)), "is not UTF-8 text"),
        ("a.jsonl", LINES.replace('"Which code?"', "oops"), "line 3: not valid JSON"),
        ("a.jsonl", LINES.rstrip("}\n") + ",}\n", "line 5: not valid JSON .*trailing comma"),
        ("a.jsonl", f"```json\n{LINES}```", "line 1, column 1: not valid JSON .*```json"),
        ("a.json", FRAME.to_json(orient="records")[:-9], "line 1, column .*: not valid JSON"),
        ("a.json", '["Who?"]', "item 1: expected an object"),
        ("a.json", "[" * 100_000, "too deep"),
        ("a.json.gz", gzip.compress(LINES.encode())[:-20], "incomplete gzip"),
        ("a.parquet", SAVED["rows.parquet"][:-20], "not a readable Parquet"),
        ("a.xlsx", SAVED["book.xlsx"][:-40], "not a readable xlsx"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_a_refusal_names_its_cause(labelled, name, content, message):
    with pytest.raises(UserError, match=message):
        labelled(content, name)


@pytest.mark.parametrize("name", ["clean.csv", "lines.jsonl", "records.json", "rows.parquet", "book.xlsx"])
def test_the_row_limit(labelled, monkeypatch, name):
    monkeypatch.setattr(limits, "ROWS", len(ROWS))
    assert len(labelled(SAVED[name], name).examples) == len(ROWS)
    monkeypatch.setattr(limits, "ROWS", len(ROWS) - 1)
    with pytest.raises(UserError, match="more than 4 rows"):
        labelled(SAVED[name], name)


def test_the_passage_limit(labelled):
    with pytest.raises(UserError, match="line 1: a text of 1,000,001 characters"):
        labelled([{"question": "Why?", "context": "x" * 1_000_001, "answer": "x"}])


def test_files_that_unpack_to_too_much(labelled, monkeypatch):
    monkeypatch.setattr(limits, "FREELY_PACKED_BYTES", 2**20)
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", b" " * 2**23)
    for name, content in {"a.csv.gz": gzip.compress(b" " * 2**23), "a.xlsx": archive.getvalue()}.items():
        with pytest.raises(UserError, match="200 times its size"):
            labelled(content, name)


def test_a_stray_cell_in_the_far_corner_of_a_sheet(labelled):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(data)
    with pytest.raises(UserError, match="reaches cell XFD1048576"):
        labelled(data.getvalue(), "a.xlsx")


def test_an_error_cell_reads_as_in_a_csv_export_and_not_as_no_answer(labelled):
    rows = [HEADER, [*ROWS[0][:-1], "#NAME?"], *ROWS[1:]]
    from_sheet, from_csv = labelled(workbook(data=rows), "a.xlsx"), labelled(table(rows), "a.csv")
    assert from_sheet.examples == from_csv.examples
    assert len(from_sheet.examples) == len(ROWS) - 1
    assert from_sheet.audit.skipped.total() == 1
