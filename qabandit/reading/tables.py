"""The rows of a table: CSV, TSV and Parquet, and the search for a header, which workbooks need too."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from qabandit.core.dataset import Audit
from qabandit.core.errors import UserError
from qabandit.reading import limits
from qabandit.reading.columns import ColumnFinder
from qabandit.reading.rows import Row, TableCells, numbered

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 50

type Lines = Callable[[], Iterator[str]]
"""Gives the lines of a file from its start, each time that it is called."""


def delimited_rows(
    path: Path, lines: Lines, finder: ColumnFinder, audit: Audit, count_first: bool = False
) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    header, delimiter = _header_and_delimiter(lines, finder)
    if is_one_column_of_lines(header):
        quoted = lines
        lines = lambda: lines_in_cells(_grid(path, quoted))  # noqa: E731
        header, delimiter = _header_and_delimiter(lines, finder)
    dialect = {"delimiter": delimiter, "skipinitialspace": all(name.startswith(" ") for name in header[1:])}
    # TSV has two conventions: that of spreadsheets, and one in which a quotation mark is plain text.
    if delimiter == "\t" and not _is_well_quoted(lines, dialect):
        dialect = {"delimiter": delimiter, "quoting": csv.QUOTE_NONE}
    if count_first:
        rows = islice(filter(any, _grid(path, lines, **dialect)), 1, limits.ROWS + 2)
        limits.check_rows(path, sum(1 for _ in rows))
    return rows_under_header(path, _grid(path, lines, **dialect), finder, audit, delimiter)


def is_one_column_of_lines(header: Sequence[Any]) -> bool:
    """A spreadsheet that expects another separator puts each whole line of a CSV file in one cell."""
    names = [name for name in header if name != ""]
    return len(names) == 1 and any(mark in str(names[0]) for mark in _DELIMITERS)


def lines_in_cells(grid: Iterable[Sequence[Any]]) -> Iterator[str]:
    return ("".join(map(str, cells)) + "\n" for cells in grid)


def _header_and_delimiter(lines: Lines, finder: ColumnFinder) -> tuple[Sequence[str], str]:
    top = list(islice(lines(), _HEADER_WITHIN_LINES))
    found = [(find_header(csv.reader(top, delimiter=mark), finder), mark) for mark in _DELIMITERS]
    return max(found, key=lambda pair: _likeness(pair[0], finder))


def _is_well_quoted(lines: Lines, dialect: dict[str, Any]) -> bool:
    try:
        for _ in islice(csv.reader(lines(), strict=True, **dialect), limits.ROWS + 2):
            pass
    except csv.Error:
        return False
    return True


def _grid(path: Path, lines: Lines, **dialect: Any) -> Iterator[list[str]]:
    done = 0
    try:
        for cells in csv.reader(lines(), strict=True, **dialect):
            yield cells
            done += 1
    except csv.Error as error:
        raise UserError(
            f"{path}, row {done + 1}: a quotation mark is not closed, or not doubled inside its cell ({error})."
        ) from None


def parquet_rows(path: Path, data: bytes) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        limits.check_rows(path, file.metadata.num_rows)
        groups = (file.metadata.row_group(index) for index in range(file.num_row_groups))
        limits.check_bytes(path, sum(group.total_byte_size for group in groups), len(data))
        yield from numbered(TableCells(cells) for batch in file.iter_batches(256) for cells in batch.to_pylist())
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"{path} is not a readable Parquet file: {error}") from error


def _likeness(cells: Sequence[Any], finder: ColumnFinder) -> tuple[int, int]:
    """How much a row looks like the header."""
    names = [cell for cell in cells if isinstance(cell, str) and cell.strip()]
    known = len({name for name in names if finder.knows(name)})
    return known, sum(len(name) < 40 for name in names) if not known else len(names)


def find_header(grid: Iterable[Sequence[Any]], finder: ColumnFinder) -> Sequence[Any]:
    """The first row that names a question and a passage, since a title may stand above it; else the likeliest."""
    top = list(islice(grid, _HEADER_WITHIN_LINES))
    named = next((cells for cells in top if finder.has(cells, "question", "context")), None)
    return named or max(top, key=lambda cells: _likeness(cells, finder), default=[])


def rows_under_header(
    path: Path, grid: Iterable[Sequence[Any]], finder: ColumnFinder, audit: Audit, delimiter: str = ","
) -> Iterator[Row]:
    rest = iter(grid)
    top = list(islice(rest, _HEADER_WITHIN_LINES))
    header = find_header(top, finder)
    if not header:
        return
    first = top.index(header) + 1
    names = [str(name).strip() for name in header]
    while names and not names[-1]:
        names.pop()
    for name in names:
        if names.count(name) > 1 and finder.knows(name):
            raise UserError(f"{path}, row {first}: two columns are named '{name}'. Rename one of them.")
    for number, cells in enumerate(chain(top[first:], rest), first + 1):
        if len(cells) == 1:
            cells = _unquoted(cells, delimiter, len(header))
        if len(cells) > len(header) and any(cells[len(header) :]):
            raise UserError(
                f"{path}, row {number}: {len(cells)} cells under a header of {len(header)}. "
                "A cell that holds the separator needs quotation marks around it."
            )
        # The first cell of a joined file may hold its byte-order mark.
        if len(cells) > 1 and cells[1:] == header[1:]:
            audit.skipped["repeated header"] += 1
        else:
            yield f"row {number}", TableCells(zip(names, cells, strict=False))


def _unquoted(cells: Sequence[Any], delimiter: str, width: int) -> Sequence[Any]:
    """The cells of a line that was quoted as a whole, as spreadsheets do to just the lines that hold quotes."""
    inner = next(csv.reader(io.StringIO(str(cells[0]), newline=""), delimiter=delimiter), [])
    return inner if len(inner) == width else cells
