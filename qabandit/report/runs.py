"""Find the runs in and below some folders, with the cells of a sweep that have not begun."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ruamel.yaml.error import YAMLError

from qabandit.core.errors import UserError
from qabandit.report.text import short_names
from qabandit.runs.folder import SWEEP, RunFolder
from qabandit.runs.summary import FORMAT, Summary


@dataclass(frozen=True)
class Scored:
    """One evaluation question's F1, from 0 to 100."""

    passage: int
    initial: float
    final: float


@dataclass(eq=False)
class Run:
    folder: RunFolder
    status: str
    """A summary's status, or `pending` or `damaged`."""
    summary: Summary
    recipe: dict[str, Any]
    """Empty if the run never got as far as writing it."""
    sweep: Path | None
    axes: dict[str, Any]
    """The values that its sweep gave it."""
    name: str = ""

    @property
    def seed(self) -> int | None:
        seed: int | None = self.recipe.get("seed", self.axes.get("seed"))
        return seed

    def scores(self, when: str) -> dict[str, float]:
        """The `initial` or `final` scores, with the F1 of answerable and unanswerable questions among them."""
        found = {}
        for name, value in (self.summary.model_dump()[when] or {}).items():
            if isinstance(value, float):
                found[name] = value
            elif isinstance(value, dict) and "f1" in value:
                found[f"{name} F1"] = value["f1"]
        return found

    @cached_property
    def steps(self) -> list[dict[str, Any]]:
        """The batches that met new questions."""
        return [step for step in self.folder.steps() if "rating" in step or "cumulative_regret" in step]

    @cached_property
    def questions(self) -> dict[str, Scored]:
        return {
            row["id"]: Scored(hash(row["context"]), 100 * row["initial"]["f1"], 100 * row["final"]["f1"])
            for row in self.folder.answers()
        }


def find_runs(paths: Sequence[Path]) -> list[Run]:
    """Each run once, however many of the paths lead to it."""
    found: dict[Path, Run] = {}
    for path in paths:
        if not path.is_dir():
            raise UserError(f"{path} is not a folder. Name run folders or sweep folders.")
        if RunFolder(path).exists:
            RunFolder(path).summary()  # A damaged run is listed as such in a sweep, but refused when it is named.
        runs = list(_below(path))
        if not runs:
            raise UserError(f"There is no run in {path}: no summary.json or {SWEEP} is in it or below it.")
        for run in runs:
            found.setdefault(run.folder.path.resolve(), run)
    names = short_names(map(str, found))
    for path, run in found.items():
        run.name = names[str(path)]
    return list(found.values())


def _below(path: Path) -> Iterator[Run]:
    if RunFolder(path).exists:
        yield _read(path, None, {})
        return
    listed = _cells(path) if (path / SWEEP).is_file() else {}
    for folder, axes in listed.items():
        yield _read(folder, path, axes)
    if not listed:  # Beside its listed cells, a sweep's folder may hold those of an earlier grid.
        for child in sorted(path.iterdir()):
            if child.is_dir() and not child.name.startswith(".") and child.resolve() not in path.resolve().parents:
                yield from _below(child)


def _cells(sweep: Path) -> dict[Path, dict[str, Any]]:
    try:
        stored = json.loads((sweep / SWEEP).read_bytes())
        if stored["format"] > FORMAT:
            raise UserError(f"{sweep} was written by a newer qabandit (format {stored['format']}). Upgrade.")
        return {sweep / cell["folder"]: dict(cell["settings"]) for cell in stored["cells"]}
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{sweep / SWEEP} is damaged. Run the sweep again to rewrite it.") from error


def _read(path: Path, sweep: Path | None, axes: dict[str, Any]) -> Run:
    folder = RunFolder(path)
    if not folder.exists:
        return Run(folder, "pending", Summary(), {}, sweep, axes)
    try:
        summary = folder.summary()
    except UserError as error:
        return Run(folder, "damaged", Summary(error=str(error)), {}, sweep, axes)
    try:
        recipe = dict(folder.recipe())
    except OSError, YAMLError, TypeError, ValueError:
        recipe = {}
    if summary.status == "complete" and not (recipe and summary.final and summary.comparison):
        return Run(folder, "damaged", Summary(error="Its recipe or its scores are missing."), recipe, sweep, axes)
    return Run(folder, summary.status, summary, recipe, sweep, axes)
