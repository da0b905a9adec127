"""A sweep's cells: the validated points of its grid, each known by a hash of its recipe."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from qabandit.core.errors import UserError
from qabandit.recipe.draft import Draft
from qabandit.recipe.schema import INCIDENTAL_KEYS, Recipe
from qabandit.registry.blocks import class_versions
from qabandit.registry.discovery import file_hash
from qabandit.sweep.grid import Grid

LONGEST_LABEL = 80
_LEARNED_FROM = Recipe.model_fields.keys() - set(INCIDENTAL_KEYS)


@dataclass(frozen=True)
class Cell:
    """One run of a sweep."""

    label: str
    hash: str
    settings: dict[str, Any]
    labels: dict[str, str]
    draft: Draft
    warm_start: str | None
    """Equal for cells that can share their warm start."""
    inputs: str
    """Equal for cells that read the same data and the same model."""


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
        warm_start = _hash(recipe, _warm_start_keys(recipe)) if recipe.warm_start else None
        data = _hash(recipe, {"dataset": True, "log": True, "evaluation": {"also"}, "warm_start": {"dataset", "file"}})
        inputs = digest([data, recipe.backbone.to_mapping().get("model")])
        cell = Cell(label, recipe_hash(recipe), point.settings, point.labels, point.draft, warm_start, inputs)
        cells.setdefault(cell.hash, cell)
    if found:
        lines = [f"{mistake} (in {_some(labels, len(points))})" for mistake, labels in found.items()]
        raise UserError(lines[0] if len(lines) == 1 else "\n  ".join([f"{len(lines)} mistakes:", *lines]))
    if not cells:
        raise UserError("`exclude` leaves no cell to run.")
    return list(cells.values())


def recipe_hash(recipe: Recipe) -> str:
    return _hash(recipe, _LEARNED_FROM)


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:10]


def warm_starts_first(cells: Sequence[Cell]) -> list[Cell]:
    """One cell of each warm start, then those that need none, and last those that would have had to wait."""
    seen: Counter[str | None] = Counter()
    turns = {}
    for cell in cells:
        turns[cell.hash] = seen[cell.warm_start] if cell.warm_start else 0.5
        seen[cell.warm_start] += 1
    return sorted(cells, key=lambda cell: turns[cell.hash])


def _warm_start_keys(recipe: Recipe) -> set[str]:
    has_own_data = recipe.warm_start and (recipe.warm_start.dataset or recipe.warm_start.file)
    return {"seed", "backbone", "warm_start"} | (set() if has_own_data else {"dataset"})


def _hash(recipe: Recipe, keys: Any) -> str:
    settings = recipe.model_dump(mode="json", include=keys)
    # Stored cells are found by their hash, so a recipe that means the same is spelled as in the first release.
    if settings.get("log"):
        settings["log"]["columns"]["log_prob"] = None
    for dataset in (settings.get("dataset"), (settings.get("warm_start") or {}).get("dataset")):
        if dataset and dataset.get("blank") == "unanswerable":
            del dataset["blank"]
    return digest([settings, [*map(file_hash, recipe.plugins), *class_versions(recipe).values()]])


def _some(labels: Sequence[str], total: int) -> str:
    if len(labels) == total:
        return "every cell"
    return f"the cell {labels[0]}" + (f" and {len(labels) - 1} more" if labels[1:] else "")
