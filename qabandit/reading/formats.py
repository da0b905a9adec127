"""From a file of any supported format to its rows."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from qabandit.core.dataset import Audit
from qabandit.reading import limits
from qabandit.reading.columns import ColumnFinder
from qabandit.reading.json_rows import json_rows
from qabandit.reading.rows import Row
from qabandit.reading.tables import delimited_rows, parquet_rows
from qabandit.reading.unpacking import byte_blocks, text_blocks, text_lines
from qabandit.reading.workbooks import workbook_rows

SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".parquet", ".xlsx")
_OPENS_AS_JSON = re.compile(r"\s*[\[{]")


def suffix(path: Path) -> str:
    """The suffix in lower case, whether or not .gz follows it."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_rows(path: Path, finder: ColumnFinder, audit: Audit, sheet: str | None = None) -> Iterator[Row]:
    """Binary formats are known by their first bytes, and text formats by their suffix."""
    opening = next(byte_blocks(path), b"")
    if opening.startswith(b"PAR1"):
        return parquet_rows(path, b"".join(byte_blocks(path)))
    if opening.startswith(b"PK\x03\x04"):
        return workbook_rows(path, b"".join(byte_blocks(path)), finder, audit, sheet)
    # A quick first pass, so that a file over a limit is refused before its rows fill the memory.
    count_first = sum(block.count(b"\n") or block.count(b"\r") for block in byte_blocks(path)) >= limits.ROWS
    if _is_json(path):
        if count_first:
            limits.check_rows(path, sum(f"\n{block}".count("\n{") for block in text_blocks(path)))
        return json_rows(path, text_blocks(path), finder, audit)
    return delimited_rows(path, partial(text_lines, path), finder, audit, count_first)


def _is_json(path: Path) -> bool:
    if suffix(path) in (".csv", ".tsv"):
        return False
    return "json" in suffix(path) or _OPENS_AS_JSON.match(next(text_blocks(path), "")) is not None
