"""Runs, grouped so that those of a group differ only in their seed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from qabandit.judging.verdict import Comparison
from qabandit.report.intervals import change_over_seeds
from qabandit.report.runs import Run, find_runs
from qabandit.report.settings import CEILING, LEARNER, Settings, Value, described, settings_of, telling_keys


@dataclass(eq=False)
class Group:
    settings: Settings
    members: list[Run] = field(default_factory=list)

    @cached_property
    def runs(self) -> list[Run]:
        """The complete ones, and of these one for each seed: a repeat is no new evidence."""
        by_seed: dict[int | None, Run] = {}
        for run in self.members:
            if run.status == "complete":
                by_seed.setdefault(run.seed, run)
        return list(by_seed.values())

    @cached_property
    def change(self) -> Comparison:
        return change_over_seeds(self.runs)

    @property
    def ceiling(self) -> bool:
        return self.settings.get(LEARNER) == CEILING

    @property
    def synthetic(self) -> bool:
        return any(run.summary.synthetic for run in self.members)

    @property
    def labelled(self) -> bool:
        """Whether it was scored on labelled questions, not on a held-out log."""
        return bool(self.scores("final"))

    def scores(self, when: str, name: str = "f1") -> list[float]:
        return [scores[name] for run in self.runs if name in (scores := run.scores(when))]

    def values(self, keys: Iterable[str]) -> tuple[Value, ...]:
        return tuple(map(self.settings.get, keys))


@dataclass(frozen=True)
class Study:
    title: str
    keys: list[str]
    """The settings that tell the groups apart."""
    groups: list[Group]

    @property
    def runs(self) -> list[Run]:
        return [run for group in self.groups for run in group.members]

    @property
    def finished(self) -> list[Group]:
        """The groups that have a result."""
        return [group for group in self.groups if group.runs]

    @property
    def labelled(self) -> list[Group]:
        """The groups that have an F1."""
        return [group for group in self.groups if group.labelled]

    def label(self, group: Group) -> str:
        return described(group.settings, self.keys)


def load_study(paths: Sequence[Path]) -> Study:
    settings = settings_of(find_runs(paths))
    keys = telling_keys(settings)
    groups: dict[tuple[Value, ...], Group] = {}
    for run, found in settings.items():
        group = groups.setdefault(tuple(map(found.get, keys)), Group(found))
        group.members.append(run)
        if run.status == "complete":
            group.settings = found

    # Sources and targets share one order, so that the pairs that a study leaves out fall on a diagonal.
    met = list(dict.fromkeys(value for column in zip(*groups, strict=True) for value in column))

    def rank(value: Value) -> tuple[int, float]:
        """Numbers ascend, names keep the order of the sweep, and the ceiling comes last."""
        if isinstance(value, str):
            return 2 + (value == CEILING), met.index(value)
        return value is not None, value or 0

    names = [path.resolve().name for path in paths]
    title = ", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"
    return Study(title, keys, [groups[row] for row in sorted(groups, key=lambda row: list(map(rank, row)))])


def essential(groups: Sequence[Group], keys: Iterable[str]) -> list[str]:
    """Without the keys that follow from earlier ones, as the second of two linked axes does."""
    kept: list[str] = []
    for key in keys:
        if len(split(groups, [*kept, key])) > len(split(groups, kept)):
            kept.append(key)
    return kept


def split(groups: Iterable[Group], keys: Sequence[str]) -> list[list[Group]]:
    """Those that agree on `keys`, together."""
    parts: dict[tuple[Value, ...], list[Group]] = {}
    for group in groups:
        parts.setdefault(group.values(keys), []).append(group)
    return list(parts.values())
