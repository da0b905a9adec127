"""A recipe's `sweep:` and the command line's changes, multiplied out into one draft for each combination."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from math import prod
from typing import Any

from qabandit.core.errors import UserError, suggest
from qabandit.recipe.draft import Draft
from qabandit.recipe.overrides import parse_override
from qabandit.sweep.axes import Axis, check_size, read_axis
from qabandit.sweep.exclusions import EXCLUDE, excludes, read_exclusions, value_at

Change = tuple[str, Any, str]
"""A dotted key, its value, and where that was said."""


@dataclass(frozen=True)
class Point:
    label: str
    settings: dict[str, Any]
    """The value of each swept key."""
    labels: dict[str, str]
    """The choice on each linked axis."""
    draft: Draft


@dataclass(frozen=True)
class Grid:
    base: Draft
    axes: list[Axis]
    exclusions: list[dict[str, Any]]
    overrides: list[Change]

    @classmethod
    def read(cls, draft: Draft, overrides: Sequence[str] = ()) -> Grid:
        """A recipe with no `sweep:` is a grid with no axis and one point."""
        changes = [(*parse_override(override), f"in {override}") for override in overrides]
        for key, value, origin in changes:
            if _is_of_the_grid(key):
                draft = _with_axis(draft, key, value, origin)
        declared = _declared(draft)
        axes = [read_axis(name, values, draft) for name, values in declared.items() if name != EXCLUDE]
        for one, other in combinations(axes, 2):
            if shared := set(one.keys) & set(other.keys):
                place = draft.locate(("sweep", other.name))
                raise UserError(f"{place}: The axes '{one.name}' and '{other.name}' both set {min(shared)}.")
        base = Draft({key: value for key, value in draft.mapping.items() if key != "sweep"}, draft.origins)
        grid = cls(base, axes, read_exclusions(declared.get(EXCLUDE, []), axes, draft), [])
        for change in changes:
            grid = grid if _is_of_the_grid(change[0]) else grid._pinned(*change)
        check_size(prod(len(axis.choices) for axis in grid.axes), draft.locate(("sweep",)))
        return grid

    @property
    def keys(self) -> list[str]:
        return [key for axis in self.axes for key in axis.keys]

    def points(self) -> Iterator[Point]:
        """The last axis changes fastest."""
        for choices in product(*(axis.choices for axis in self.axes)):
            swept = [(key, value, choice.origin) for choice in choices for key, value in choice.settings.items()]
            draft = self.base
            # Blocks before their options, or a block would replace what another axis had set inside it.
            for change in [*sorted(swept, key=lambda change: change[0].count(".")), *self.overrides]:
                draft = draft.set(*change)
            labels = {axis.name: choice.label for axis, choice in zip(self.axes, choices, strict=True) if axis.linked}
            if not any(excludes(entry, draft.mapping | labels) for entry in self.exclusions):
                settings = {key: value_at(draft.mapping, key) for key in self.keys}
                settings |= {key: value for key, value, _ in swept}
                yield Point("_".join(choice.label for choice in choices if choice.label), settings, labels, draft)

    def _pinned(self, key: str, value: Any, origin: str) -> Grid:
        named = next((axis for axis in self.axes if axis.linked and axis.name == key), None)
        if named is None:
            axes = [axis.pinned(key, value, origin) for axis in self.axes]
            return replace(self, axes=axes, overrides=[*self.overrides, (key, value, origin)])
        chosen = [choice for choice in named.choices if choice.label == str(value)]
        if not chosen:
            labels = suggest(str(value), (choice.label for choice in named.choices))
            raise UserError(f"{origin}: The axis '{key}' has no choice '{value}'. {labels}")
        return replace(self, axes=[replace(axis, choices=chosen) if axis is named else axis for axis in self.axes])


def _is_of_the_grid(key: str) -> bool:
    return key.partition(".")[0] == "sweep"


def _declared(draft: Draft) -> dict[str, Any]:
    declared = draft.mapping.get("sweep") or {}
    if not isinstance(declared, dict):
        raise UserError(f"{draft.locate(('sweep',))}: sweep: Give a mapping of axes, such as `seed: [0, 1, 2]`.")
    return {str(name): values for name, values in declared.items()}


def _with_axis(draft: Draft, key: str, value: Any, origin: str) -> Draft:
    """All that follows `sweep.` is the name of one axis, dots included. `null` removes it."""
    name = key.partition(".")[2]
    if not name:
        return draft.set(key, value, origin)
    declared = {known: values for known, values in (_declared(draft) | {name: value}).items() if values is not None}
    origins = {known: place for known, place in draft.origins.items() if not known.startswith(f"{key}.")}
    return Draft(draft.mapping | {"sweep": declared}, origins | {key: origin})
