"""Find and read the runs in and below some folders, with the cells of a sweep that have not begun."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from ruamel.yaml.error import YAMLError

from qabandit.core.errors import UserError
from qabandit.judging.verdict import Scores
from qabandit.runs.folder import ANSWERS, METRICS, STEPS, SWEEP, RunFolder
from qabandit.runs.manifest import ListedCell, Manifest
from qabandit.runs.summary import Summary

type When = Literal["initial", "final"]


class Run:
    name: str
    settings: dict[str, Any]

    def __init__(self, path: Path, sweep: Path | None = None, cell: ListedCell | None = None) -> None:
        self.folder, self.sweep, self.cell = RunFolder(path), sweep, cell or ListedCell()
        self.status, self.summary = "pending", Summary()
        self.recipe: dict[str, Any] = {}
        """Empty if the run never got as far as writing it."""
        self.damaged_files: list[str] = []
        if self.folder.exists:
            self._read()
        self.seed: int | None = self.recipe.get("seed", self.cell.settings.get("seed"))
        self.point = (sweep, self.cell.settings | {"seed": None}) if sweep else path
        """Equal for the cells of a sweep that differ only in their seed."""

    def scores(self, when: When) -> dict[str, float]:
        """With the F1 of each kind of question and each further test set, as in `home/f1`."""
        scores: Scores | None = getattr(self.summary, when)
        parts = scores.parts if scores else {}
        own = {name: value for name, value in scores or () if isinstance(value, float)}
        return own | {f"{name}/f1": part.f1 for name, part in parts.items() if part.f1 is not None}

    def curve(self, *names: str) -> pd.DataFrame:
        """The interactions so far and these values, wherever metrics.jsonl or else steps.jsonl has them."""
        table = self.metrics if names[0] in self.metrics else self.steps
        curve = table.reindex(columns=["interactions", *names]).dropna()
        if names == ("cumulative_regret",) and len(curve):
            curve = pd.concat([curve[:1] * 0, curve])
        return curve.astype({"interactions": int})

    def _read(self) -> None:
        with suppress(OSError, YAMLError, TypeError, ValueError, KeyError):
            self.recipe = dict(self.folder.recipe())
        try:
            summary = self.folder.summary()
            if summary.status == "complete" and not (self.recipe and summary.final and summary.comparison):
                raise UserError("Its recipe or its scores are missing.")
            self.status, self.summary = summary.status, summary
        except UserError as error:
            self.status, self.summary.error = "damaged", str(error)
        if self.status == "complete":
            self.steps = self._table(STEPS, self.folder.steps(), "interactions", summary.interactions)
            self.metrics = self._table(METRICS, self.folder.metrics(), "interactions", summary.interactions)
            questions = summary.final.questions if summary.final and summary.final.f1 is not None else 0
            self.answers = self._table(ANSWERS, _scored(self.folder), "row", questions)

    def _table(self, name: str, rows: Iterable[dict[str, Any]], counter: str, total: int) -> pd.DataFrame:
        """Empty if the file is corrupt, or ends before its `counter` reaches the summary's `total`."""
        with suppress(OSError, ValueError, KeyError, TypeError):
            table = pd.DataFrame(map(dict, rows), dtype=float)
            if max(table.get(counter, []), default=0) >= total:
                return table
        self.damaged_files.append(name)
        return pd.DataFrame()


def find_runs(paths: Sequence[Path]) -> list[Run]:
    """Each run once, however many of the paths lead to it."""
    found: dict[Path, Run] = {}
    for path in paths:
        if not path.is_dir():
            raise UserError(f"{path} is not a folder. Name run folders or sweep folders, or else only logs.")
        if RunFolder(path).exists:
            RunFolder(path).summary()  # A damaged run is listed as such in a sweep, but refused when it is named.
        if not (runs := list(_below(path))):
            raise UserError(f"There is no run in {path}: no summary.json or {SWEEP} is in it or below it.")
        for run in runs:
            found.setdefault(run.folder.path.resolve(), run)
    return list(found.values())


def _below(path: Path) -> Iterator[Run]:
    if RunFolder(path).exists:
        yield Run(path)
    elif (path / SWEEP).is_file():  # Beside its listed cells, it may hold those of an earlier grid.
        yield from (Run(path / cell.folder, path, cell) for cell in Manifest.read(path).cells)
    else:
        for child in sorted(path.iterdir()):
            if child.is_dir() and not child.name.startswith(".") and child.resolve() not in path.resolve().parents:
                yield from _below(child)


def _scored(folder: RunFolder) -> Iterator[dict[str, float]]:
    """Hashes stand for the texts, which a study of many runs could not hold."""
    for row, answer in enumerate(folder.answers(), 1):
        scores = {when: 100 * answer[when]["f1"] for when in ("initial", "final")}
        yield {"row": row, "question": hash(answer["id"]), "passage": hash(answer["context"]), **scores}
