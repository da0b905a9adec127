"""A sweep's folder: where each cell lives, how far it has come, and `sweep.json`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from qabandit.core.errors import UserError
from qabandit.runs.files import write_json
from qabandit.runs.folder import SWEEP, RunFolder
from qabandit.runs.manifest import ListedCell, Manifest
from qabandit.runs.summary import Summary
from qabandit.runs.writer import LOCK, locked
from qabandit.sweep.cells import Cell

CELLS = "cells"
WARM_STARTS = "warm-starts"


@dataclass(frozen=True)
class SweepFolder:
    path: Path

    def lock(self) -> FileLock:
        """The jobs of an array take turns at the files that they share."""
        return FileLock(self.path / LOCK)

    def place(self, cell: Cell) -> Path:
        """The hash alone finds a cell again, so it survives a change to the grid that gives it another label."""
        found = self._existing.get(cell.hash) or self._existing.get(cell.first_hash)
        return found or self.path / CELLS / f"{cell.label}-{cell.hash}"

    def warm_start(self, cell: Cell) -> Path | None:
        return self.path / WARM_STARTS / cell.warm_start if cell.warm_start else None

    def summary(self, cell: Cell) -> Summary | None:
        run = RunFolder(self.place(cell))
        return run.summary() if run.exists else None

    def status(self, cell: Cell) -> str:
        summary = self.summary(cell)
        return summary.status if summary else "pending"

    def write_manifest(self, axes: Sequence[str], cells: Sequence[Cell]) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        # Hidden names are those of locks and of half-written files. The manifest is written before any cell.
        if any(entry.name[0] != "." for entry in self.path.iterdir()) and not (self.path / SWEEP).is_file():
            raise UserError(f"{self.path} is not empty and holds no sweep to continue. Choose another --out.")
        listed = [
            ListedCell(folder=f"{CELLS}/{self.place(cell).name}", settings=cell.settings, labels=cell.labels)
            for cell in cells
        ]
        manifest = Manifest(axes=list(axes), cells=listed).model_dump(mode="json", fallback=_as_text)
        with self.lock():
            write_json(self.path / SWEEP, manifest)

    def record_failure(self, cell: Cell, error: str) -> None:
        """For a cell that could not say so itself. Another process may be running it, or the disk may be full."""
        with suppress(UserError, OSError), locked(self.place(cell)):
            summary = self.summary(cell) or Summary()
            if summary.status != "complete":
                summary.status, summary.error = "failed", error
                RunFolder(self.place(cell)).write_summary(summary)

    @cached_property
    def _existing(self) -> dict[str, Path]:
        return {path.name.rpartition("-")[2]: path for path in (self.path / CELLS).glob("*-*") if path.is_dir()}


def _as_text(value: object) -> str:
    """For what a program may put in a grid, such as a class."""
    return value.__name__ if isinstance(value, type) else str(value)
