"""A sweep's cells: the validated points of its grid, each known by a hash of its recipe."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qabandit.core.errors import UserError
from qabandit.recipe.draft import Draft
from qabandit.sweep.grid import Grid
from qabandit.sweep.hashes import cell_hash, first_cell_hash, inputs_hash, warm_start_hash

LONGEST_LABEL = 80


@dataclass(frozen=True)
class Cell:
    """One run of a sweep."""

    label: str
    settings: dict[str, Any]
    labels: dict[str, str]
    draft: Draft
    hash: str
    first_hash: str
    warm_start: str | None
    inputs: str


def cells_of(grid: Grid) -> list[Cell]:
    """Validate every point, and report all their mistakes at once. Points with one recipe are one cell."""
    cells: dict[str, Cell] = {}
    found: dict[str, list[str]] = {}
    points = list(grid.points())
    for point in points:
        try:
            recipe = point.draft.validate()
        except UserError as error:
            if not grid.axes:
                raise
            lines = str(error).split("\n  ")
            for mistake in lines[1:] or lines:
                found.setdefault(mistake, []).append(point.label)
            continue
        label = re.sub(r"[^A-Za-z0-9_.-]+", "-", point.label)[:LONGEST_LABEL].strip("-.") or "cell"
        cell = Cell(
            label,
            point.settings,
            point.labels,
            point.draft,
            hash=cell_hash(recipe, point.settings),
            first_hash=first_cell_hash(recipe),
            warm_start=warm_start_hash(recipe),
            inputs=inputs_hash(recipe),
        )
        cells.setdefault(cell.hash, cell)
    if found:
        lines = [f"{mistake} (in {_some(labels, len(points))})" for mistake, labels in found.items()]
        raise UserError(lines[0] if len(lines) == 1 else "\n  ".join([f"{len(lines)} mistakes:", *lines]))
    if not cells:
        raise UserError("`exclude` leaves no cell to run.")
    return list(cells.values())


def warm_starts_first(cells: Sequence[Cell]) -> list[Cell]:
    """One cell of each warm start, then those that need none, and last those that would have had to wait."""
    seen: Counter[str | None] = Counter()
    turns = {}
    for cell in cells:
        turns[cell.hash] = seen[cell.warm_start] if cell.warm_start else 0.5
        seen[cell.warm_start] += 1
    return sorted(cells, key=lambda cell: turns[cell.hash])


def _some(labels: Sequence[str], total: int) -> str:
    if len(labels) == total:
        return "every cell"
    return f"the cell {labels[0]}" + (f" and {len(labels) - 1} more" if labels[1:] else "")
