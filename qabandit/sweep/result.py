"""A sweep as a program sees it."""

from collections.abc import Callable
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from qabandit.core.errors import UserError
from qabandit.recipe.overrides import flattened
from qabandit.runs.folder import SUMMARY, SWEEP, RunFolder
from qabandit.runs.manifest import ListedCell, Manifest
from qabandit.runs.result import RunResult
from qabandit.runs.summary import Summary


class SweepResult:
    """What `qabandit.run_sweep` returns, and `qabandit.load` opens again.

    Each table begins with `cell`, the name of the cell's folder, and a column for each axis.
    """

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._cells = {Path(cell.folder).name: cell for cell in Manifest.read(path).cells}
        self._summaries = {name: _summary(self.path / cell.folder) for name, cell in self._cells.items()}

    def __repr__(self) -> str:
        return f"SweepResult({str(self.path)!r}: {len(self.runs)} of {len(self._cells)} cells complete)"

    @cached_property
    def runs(self) -> dict[str, RunResult]:
        """The complete cells, by name."""
        complete = [name for name, (status, _) in self._summaries.items() if status == "complete"]
        return {name: RunResult(self.path / self._cells[name].folder) for name in complete}

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each cell: its status, its scores before and after, and the change with its interval."""
        return self._with_axes(
            pd.DataFrame({"cell": name} | _outcome(*found) for name, found in self._summaries.items())
        )

    def curve(self) -> pd.DataFrame:
        """A row for each evaluation and test set of each complete cell."""
        return self._stacked(RunResult.curve)

    def interactions(self) -> pd.DataFrame:
        """A row for each interaction of each complete cell."""
        return self._stacked(RunResult.interactions)

    def _stacked(self, read: Callable[[RunResult], pd.DataFrame]) -> pd.DataFrame:
        tables = [read(run).assign(cell=name) for name, run in self.runs.items()]
        return self._with_axes(pd.concat(tables or [pd.DataFrame(columns=["cell"])]))

    def _with_axes(self, rows: pd.DataFrame) -> pd.DataFrame:
        """An axis with the name of one of the table's own columns, such as `dataset`, gets `sweep.` before it."""
        axes = pd.DataFrame(map(_columns, self._cells.values())).rename(columns={key: f"sweep.{key}" for key in rows})
        axes.insert(0, "cell", list(self._cells))
        return axes.merge(rows, on="cell")


def load(folder: str | PathLike[str]) -> RunResult | SweepResult:
    """Open the folder of a run or of a sweep."""
    path = Path(folder)
    if RunFolder(path).exists:
        return RunResult(path)
    if not (path / SWEEP).is_file():
        raise UserError(f"{path} is neither a run nor a sweep: it has no {SUMMARY} and no {SWEEP}.")
    return SweepResult(path)


def _summary(path: Path) -> tuple[str, Summary]:
    """With a status that may also be `pending` or `damaged`."""
    folder = RunFolder(path)
    try:
        return ((summary := folder.summary()).status, summary) if folder.exists else ("pending", Summary())
    except UserError as error:
        return "damaged", Summary(error=str(error))


def _columns(cell: ListedCell) -> dict[str, Any]:
    """A block gives its component's name, and a column for each of its options."""
    flat = flattened(cell.labels | cell.settings)
    return {key.removesuffix(".use"): value for key, value in flat.items()}


def _outcome(status: str, summary: Summary) -> dict[str, Any]:
    row: dict[str, Any] = {"status": status}
    if summary.initial and summary.final and (change := summary.comparison):
        for when, scores in {"initial": summary.initial, "final": summary.final}.items():
            row |= {f"{when}_{name}": score for name, score in scores.flattened().items()}
        row |= {"change": change.difference, "low": change.low, "high": change.high, "verdict": change.verdict}
        row |= {"regret": summary.regret, "rated": summary.rated}
    return row | {"error": summary.error}
