"""CSV, TSV, xlsx and Parquet."""

import csv
import fnmatch
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qabandit.core.dataset import Audit
from qabandit.core.errors import UserError, suggest
from qabandit.reading import limits
from qabandit.reading.columns import ColumnFinder
from qabandit.reading.rows import Row, numbered

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_FAR_CORNER = re.compile(r'dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,7})"')
_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c\b[^<>]* t=)"e"')
_SHEETS = "xl/worksheets/*.xml"
_HEADER_WITHIN_ROWS = 50
_HEADER_WITHIN_CHARACTERS = 2**16


def delimited_rows(path: Path, text: str, finder: ColumnFinder, audit: Audit) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    top = text[:_HEADER_WITHIN_CHARACTERS]
    headers = {
        delimiter: _header(csv.reader(io.StringIO(top, newline=""), delimiter=delimiter), finder)
        for delimiter in ",;\t|"
    }
    delimiter = max(headers, key=lambda candidate: _likeness(headers[candidate], finder))
    spaced = all(name.startswith(" ") for name in headers[delimiter][1:])
    try:
        grid = _grid(path, text, delimiter=delimiter, skipinitialspace=spaced)
    except UserError:
        if delimiter != "\t":
            raise
        # TSV has two conventions: that of spreadsheets, and one in which a quotation mark is plain text.
        grid = _grid(path, text, delimiter=delimiter, quoting=csv.QUOTE_NONE)
    return _under_header(path, grid, finder, audit)


def _grid(path: Path, text: str, **dialect: Any) -> list[list[str]]:
    # StringIO would hold four bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    grid: list[list[str]] = []
    try:
        grid.extend(islice(csv.reader(lines, strict=True, **dialect), limits.ROWS + 2))
    except csv.Error as error:
        raise UserError(
            f"{path}, row {len(grid) + 1}: a quotation mark is not closed, or not doubled inside its cell ({error})."
        ) from None
    limits.check_rows(path, len(grid) - 1)
    return grid


def workbook_rows(path: Path, data: bytes, finder: ColumnFinder, audit: Audit, sheet: str | None) -> Iterator[Row]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_bytes(path, sum(part.file_size for part in archive.infolist()), len(data))
            _check_extent(path, archive)
            data = _errors_as_text(archive) or data
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        if sheet is not None and sheet not in workbook.sheet_names:
            raise UserError(f"{path} has no sheet named '{sheet}'. {suggest(sheet, workbook.sheet_names)}")
        names = workbook.sheet_names if sheet is None else [sheet]
        grids = {name: _sheet_grid(workbook.get_sheet_by_name(name, load_merged_cells=True)) for name in names}
    except (CalamineError, zipfile.BadZipFile, zlib.error) as error:
        raise UserError(f"{path} is not a readable xlsx workbook: {error}. If it is a zip, unpack it.") from error
    with_data = [name for name, grid in grids.items() if finder.has(_header(grid, finder), "question", "context")]
    if len(with_data) > 1:
        raise UserError(f"{path} has data on the sheets {', '.join(with_data)}. Choose one with `sheet`.")
    grid = grids[with_data[0]] if with_data else max(grids.values(), key=len, default=[])
    return _under_header(path, grid, finder, audit)


def _check_extent(path: Path, archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell in a far corner would take all the memory."""
    for name in fnmatch.filter(archive.namelist(), _SHEETS):
        with archive.open(name) as part:
            corner = _FAR_CORNER.search(part.read(4096).decode(errors="replace"))
        if corner:
            columns = sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
            if columns * int(corner[2]) > limits.SHEET_CELLS:
                raise UserError(
                    f"{path} has a sheet that reaches cell {corner[1]}{corner[2]}, and the limit is "
                    f"{limits.SHEET_CELLS:,} cells. Delete the stray rows and columns, or save it as CSV."
                )


def _errors_as_text(archive: zipfile.ZipFile) -> bytes | None:
    """A copy of a workbook that has cells like #NAME?. Calamine reads them as blank, which would mean "no answer"."""
    sheets = fnmatch.filter(archive.namelist(), _SHEETS)
    if not any(b' t="e"' in archive.read(name) for name in sheets):
        return None
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as copy:
        for name in archive.namelist():
            part = archive.read(name)
            copy.writestr(name, _ERROR_CELL.sub(rb'\1"str"', part) if name in sheets else part)
    return data.getvalue()


def _sheet_grid(sheet: CalamineSheet) -> list[list[Any]]:
    grid: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    # A passage that is merged down over its questions belongs to each of them.
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for cells in grid[top + 1 : bottom + 1]:
            with suppress(IndexError):
                cells[left] = grid[top][left]
    return grid


def parquet_rows(path: Path, data: bytes) -> Iterator[Row]:
    import pyarrow
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        limits.check_rows(path, file.metadata.num_rows)
        groups = (file.metadata.row_group(index) for index in range(file.num_row_groups))
        limits.check_bytes(path, sum(group.total_byte_size for group in groups), len(data))
        yield from numbered(chain.from_iterable(batch.to_pylist() for batch in file.iter_batches(256)))
    except (pyarrow.ArrowException, OSError) as error:
        raise UserError(f"{path} is not a readable Parquet file: {error}") from error


def _likeness(cells: Sequence[Any], finder: ColumnFinder) -> tuple[int, int]:
    """How much a row looks like the header."""
    names = [cell for cell in cells if isinstance(cell, str) and cell.strip()]
    known = len({name for name in names if finder.knows(name)})
    return known, sum(len(name) < 40 for name in names) if not known else len(names)


def _header(grid: Iterable[Sequence[Any]], finder: ColumnFinder) -> Sequence[Any]:
    """The first row that names a question and a passage, since a title may stand above it; else the likeliest."""
    top = list(islice(grid, _HEADER_WITHIN_ROWS))
    named = next((cells for cells in top if finder.has(cells, "question", "context")), None)
    return named or max(top, key=lambda cells: _likeness(cells, finder), default=[])


def _under_header(path: Path, grid: Sequence[Sequence[Any]], finder: ColumnFinder, audit: Audit) -> Iterator[Row]:
    header = _header(grid, finder)
    if not header:
        return
    first = grid.index(header) + 1
    names = [str(name).strip() for name in header]
    while names and not names[-1]:
        names.pop()
    for name in names:
        if names.count(name) > 1 and finder.knows(name):
            raise UserError(f"{path}, row {first}: two columns are named '{name}'. Rename one of them.")
    for number, cells in enumerate(islice(grid, first, None), first + 1):
        if len(cells) > len(header) and any(cells[len(header) :]):
            raise UserError(
                f"{path}, row {number}: {len(cells)} cells under a header of {len(header)}. "
                "A cell that holds the separator needs quotation marks around it."
            )
        if cells == header:
            audit.skipped["repeated header"] += 1
        else:
            yield f"row {number}", dict(zip(names, cells, strict=False))
