"""The rows of an xlsx workbook."""

import fnmatch
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qabandit.core.dataset import Audit
from qabandit.core.errors import UserError, suggest
from qabandit.reading import limits
from qabandit.reading.columns import ColumnFinder
from qabandit.reading.rows import Row
from qabandit.reading.tables import (
    delimited_rows,
    find_header,
    is_one_column_of_lines,
    lines_in_cells,
    rows_under_header,
)

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

_FAR_CORNER = re.compile(r'dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,7})"')
_ERROR_CELL = re.compile(rb'(<(?:\w+:)?c\b[^<>]* t=)"e"')
_SHEETS = "xl/worksheets/*.xml"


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
    with_data = [name for name, grid in grids.items() if finder.has(find_header(grid, finder), "question", "context")]
    if len(with_data) > 1:
        raise UserError(f"{path} has data on the sheets {', '.join(with_data)}. Choose one with `sheet`.")
    grid = grids[with_data[0]] if with_data else max(grids.values(), key=len, default=[])
    if is_one_column_of_lines(find_header(grid, finder)):
        return delimited_rows(path, lambda: lines_in_cells(grid), finder, audit)
    return rows_under_header(path, grid, finder, audit)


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
    """A copy of a workbook that has cells like #NAME?. Calamine reads them as blank, which would hide them."""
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
