"""Runs, grouped so that those of a group differ only in their seed."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from statistics import fmean

from qabandit.judging.verdict import Comparison
from qabandit.report.intervals import change_over_seeds
from qabandit.report.runs import Run, When, find_runs
from qabandit.report.settings import CEILING, LEARNER, Value, columns, described, give_settings
from qabandit.report.text import printable, short_names


class Group:
    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = [same[0] for same in alike((run.seed, run) for run in runs).values()]
        """One for each seed: a repeat is no new evidence."""
        self.settings, self.synthetic = runs[0].settings, runs[0].summary.synthetic
        self.ceiling = self.settings.get(LEARNER) == CEILING
        self.marks = ["ceiling"] * self.ceiling + ["synthetic"] * self.synthetic

    @cached_property
    def change(self) -> Comparison:
        return change_over_seeds(self.runs)

    def scores(self, when: When, name: str = "f1") -> list[float]:
        return [scores[name] for run in self.runs if name in (scores := run.scores(when))]

    def f1(self, when: When = "final") -> float:
        return fmean(self.scores(when))

    def values(self, keys: Iterable[str]) -> tuple[Value, ...]:
        return tuple(map(self.settings.get, keys))


class Study:
    def __init__(self, paths: Sequence[Path], passages: bool = True, baseline: str | None = None) -> None:
        self.paths, self.runs, self.baseline = paths, find_runs(paths), baseline
        self.private = not passages or any(run.recipe.get("report", {}).get("passages") is False for run in self.runs)
        """Whether to show nothing that could quote the data or say where it lies."""
        names = short_names((str(run.folder.path.resolve()) for run in self.runs), self.private)
        for run, name in zip(self.runs, names.values(), strict=True):
            run.name = printable(name)
        give_settings(self.runs, self.private)
        complete = [run for run in self.runs if run.status == "complete"]
        self.unfinished = [run for run in self.runs if run.status != "complete"]
        self.keys = columns(complete) if complete else []
        """The settings that tell the groups apart."""
        groups = map(Group, alike((tuple(map(run.settings.get, self.keys)), run) for run in complete).values())
        met = [run.settings.get(key) for run in complete for key in self.keys]
        self.groups = sorted(groups, key=lambda group: [_rank(value, met) for value in group.values(self.keys)])
        self.labelled = [group for group in self.groups if group.scores("final")]
        """Those that have an F1, which a run judged on a held-out log does not."""

    def label(self, group: Group) -> str:
        return described(group.settings, self.keys)

    def differing(self, group: Group, other: Group) -> list[str]:
        return [key for key in self.keys if group.settings.get(key) != other.settings.get(key)]


def essential(groups: Sequence[Group], keys: Iterable[str]) -> list[str]:
    """Without the keys that follow from earlier ones, as the second of two linked keys does."""
    kept: list[str] = []
    for key in keys:
        if len(split(groups, [*kept, key])) > len(split(groups, kept)):
            kept.append(key)
    return kept


def split(groups: Iterable[Group], keys: Sequence[str]) -> list[list[Group]]:
    """Those that agree on `keys`, together."""
    return list(alike((group.values(keys), group) for group in groups).values())


def alike[Mark, Item](marked: Iterable[tuple[Mark, Item]]) -> dict[Mark, list[Item]]:
    parts: dict[Mark, list[Item]] = {}
    for mark, item in marked:
        parts.setdefault(mark, []).append(item)
    return parts


def _rank(value: Value, met: list[Value]) -> tuple[int, float]:
    """Numbers ascend, names keep the order of the sweep, and the ceiling comes last."""
    return (2 + (value == CEILING), met.index(value)) if isinstance(value, str) else (value is not None, value or 0)
