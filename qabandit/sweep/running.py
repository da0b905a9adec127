"""Bring a sweep's cells to their end: skip the finished, resume the broken, and record the failed."""

import sys
from collections.abc import Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from qabandit.core.errors import Interrupted, UserError
from qabandit.core.launcher import Launcher
from qabandit.engine.material import gather
from qabandit.engine.signals import stop_requests
from qabandit.recipe.errors import validated_block
from qabandit.recipe.overrides import apply_overrides
from qabandit.report import write_report
from qabandit.runs.folder import REPORT
from qabandit.sweep.cells import Cell, cells_of, warm_starts_first
from qabandit.sweep.folder import SweepFolder
from qabandit.sweep.grid import Grid
from qabandit.sweep.hashes import digest
from qabandit.sweep.result import SweepResult
from qabandit.sweep.task import CellTask
from qabandit.workbench import RecipeLike, draft_of


class Sweep:
    """A recipe's validated cells, with the folder and the launcher for them. Making one writes nothing."""

    def __init__(
        self, recipe: RecipeLike, overrides: Sequence[str], out: str | PathLike[str] | None, launcher: str
    ) -> None:
        options = [override for override in overrides if override.startswith("launcher.")]
        self.grid = Grid.read(draft_of(recipe), [override for override in overrides if override not in options])
        if not self.grid.axes:
            raise UserError("The recipe has no grid. Add `sweep:` to it, or give an axis such as 'sweep.seed=[0,1,2]'.")
        self.cells = cells_of(self.grid)
        given = apply_overrides({"launcher": launcher}, options)["launcher"]
        self.launcher = validated_block("launcher", given, self.cells[0].draft.registry())
        self.folder = SweepFolder(Path("sweeps", self._name(recipe)) if out is None else Path(out))

    def chosen(self, index: int | None) -> list[Cell]:
        if index is not None and not 0 <= index < len(self.cells):
            raise UserError(f"There is no cell {index}: the indices of this sweep run from 0 to {len(self.cells) - 1}.")
        return self.cells if index is None else [self.cells[index]]

    def _name(self, recipe: RecipeLike) -> str:
        if isinstance(recipe, str | PathLike):
            return Path(recipe).stem if Path(recipe).is_file() else str(Path(recipe))
        return "sweep-" + digest([cell.hash for cell in self.cells])


def run_sweep(
    recipe: RecipeLike,
    *overrides: str,
    out: str | PathLike[str] | None = None,
    jobs: int | None = None,
    launcher: str = "local",
    index: int | None = None,
    progress: bool = True,
) -> SweepResult:
    """Run every cell of a recipe's grid, or the one at `index`, and write the report. The same call again continues.

    The recipe and the overrides are as for `run`. `out` is the sweep's folder, by default one under `sweeps/`. `jobs`
    cells run at a time. A failed cell raises nothing: it is printed, and has its error in the result's `summary`.
    """
    if jobs is not None and jobs < 1:
        raise UserError(f"jobs must be at least 1, not {jobs}.")
    sweep = Sweep(recipe, overrides, out, launcher)
    folder, chosen = sweep.folder, sweep.chosen(index)
    left = _unfinished(chosen, folder)
    folder.write_manifest(sweep.grid.keys, sweep.cells)
    if progress:
        print(f"Cells: {len(left)} to run and {len(chosen) - len(left)} finished, in {folder.path}", file=sys.stderr)
    for number, (cell, error) in enumerate(_run(left, folder, sweep.launcher.build(), jobs) if left else [], 1):
        if progress or error is not None:
            summary = folder.summary(cell) if error is None else None
            outcome = summary.comparison if summary else f"failed: {error}"
            print(f"[{number}/{len(left)}] {folder.place(cell).name}  {outcome}", file=sys.stderr)
    # Of the jobs of an array, the last one reports.
    if index is None or all(folder.status(cell) in ("complete", "failed") for cell in sweep.cells):
        _report(sweep, progress)
    return SweepResult(folder.path)


def _unfinished(cells: Sequence[Cell], folder: SweepFolder) -> list[Cell]:
    """A hash covers the names of the data and the model, not their content, so they are read again: once each."""
    current: dict[str, dict[str, str]] = {}
    left = []
    for cell in cells:
        summary = folder.summary(cell)
        if summary is None or summary.status != "complete":
            left.append(cell)
            continue
        if cell.inputs not in current:
            current[cell.inputs] = gather(cell.draft.validate()).fingerprints
        changed = [role for role, now in current[cell.inputs].items() if summary.fingerprints.get(role, now) != now]
        if changed:
            what = "The model" if changed[0] == "model" else f"The data of the {changed[0]}"
            raise UserError(
                f"{what} has changed since {folder.place(cell)} finished. "
                "Undo that, delete the cells that used it, or choose another --out."
            )
    return left


def _run(
    cells: Sequence[Cell], folder: SweepFolder, launcher: Launcher[Any], jobs: int | None
) -> Iterator[tuple[Cell, str | None]]:
    """Yields each cell as it ends, with its error if any. Raises `Interrupted` after a signal."""
    tasks = [CellTask(cell, folder.place(cell), folder.warm_start(cell)) for cell in warm_starts_first(cells)]
    named = {task.name: task.cell for task in tasks}
    with stop_requests() as stop:
        for task, error in launcher.launch(tasks, jobs, stop):
            if error is not None and stop.is_set():
                continue
            if error is not None:
                folder.record_failure(named[task.name], error)
            yield named[task.name], error
    if stop.is_set():
        raise Interrupted("The running cells have saved their work. To continue, run the same command again.")


def _report(sweep: Sweep, progress: bool) -> None:
    path = sweep.folder.path
    passages = all(cell.draft.validate().report.passages for cell in sweep.cells)
    try:
        with sweep.folder.lock():
            text = write_report([path], path / REPORT, passages, exports=True)
    except (UserError, OSError) as error:  # The cells are on disk, whatever becomes of their page.
        print(f"No report was written. {error}\n`qabandit report {path}` tries again.", file=sys.stderr)
        return
    if progress:
        print(f"{text}\n\nSweep   {path}\nReport  {path / REPORT}")
