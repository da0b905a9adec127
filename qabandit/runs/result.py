"""A run as a program sees it."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qabandit.runs.files import read_lines
from qabandit.runs.folder import INTERACTIONS, MODEL, RunFolder
from qabandit.runs.summary import Summary

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True)
class RunResult:
    """What `qabandit.run` returns, and `qabandit.load` opens again."""

    path: Path

    @cached_property
    def summary(self) -> Summary:
        """`summary.json`, typed."""
        return RunFolder(self.path).summary()

    @property
    def recipe(self) -> dict[str, Any]:
        """The recipe with every default filled in."""
        return RunFolder(self.path).recipe()

    @property
    def model(self) -> Path:
        """The folder of the final model, for `Reader`."""
        return self.path / MODEL

    def curve(self) -> DataFrame:
        """A row for each evaluation and test set. `dataset` is "main", or a name from `evaluation.also`."""
        rows = []
        for point in RunFolder(self.path).metrics():
            shared = {key: value for key, value in point.items() if "/" not in key}
            sets: dict[str, dict[str, float]] = {"main": {}}
            for key in sorted(point.keys() - shared.keys()):
                name, _, score = key.rpartition("/")
                sets.setdefault(name, {})[score] = point[key]
            rows += [{"dataset": name} | shared | scores for name, scores in sets.items()]
        return _table(rows)

    def interactions(self) -> DataFrame:
        """The lines of `interactions.jsonl`."""
        return _table(list(read_lines(self.path / INTERACTIONS)))

    def steps(self) -> DataFrame:
        """A row for each batch."""
        return _table(list(RunFolder(self.path).steps()))


def _table(rows: list[dict[str, Any]]) -> DataFrame:
    import pandas

    return pandas.DataFrame(rows)
