"""One axis of a grid: reading it from a recipe, and pinning it from the command line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

from qabandit.core.errors import UserError
from qabandit.recipe.draft import Draft
from qabandit.recipe.schema import Recipe

# Each cell is validated and kept in memory before any runs.
MOST_CELLS = 10_000


@dataclass(frozen=True)
class Choice:
    label: str
    settings: dict[str, Any]
    """Values under dotted keys."""
    origin: str


@dataclass(frozen=True)
class Axis:
    name: str
    """A dotted key, or the name that the recipe gives to a linked axis."""
    choices: list[Choice]
    linked: bool = False

    @property
    def keys(self) -> list[str]:
        return list(dict.fromkeys(key for choice in self.choices for key in choice.settings))

    def pinned(self, key: str, value: Any, origin: str) -> Axis:
        """What is left of the axis once `key=value` applies to every cell."""
        if key in self.keys:
            agreeing = [choice for choice in self.choices if matches(choice.settings.get(key), value)]
            if agreeing:
                return replace(self, choices=agreeing)
            if not self.linked:
                return replace(self, choices=[_plain_choice(key, value, origin)])
        # A bare name leaves a block's options, and their axes, alone. Anything else replaces them.
        gone = [own for own in self.keys if own == key or (own.startswith(f"{key}.") and not isinstance(value, str))]
        choices = [
            replace(choice, settings={own: kept for own, kept in choice.settings.items() if own not in gone})
            for choice in self.choices
        ]
        return replace(self, choices=[Choice("", {}, origin)] if gone and gone == self.keys else choices)


def read_axis(name: str, values: Any, draft: Draft) -> Axis:
    """A list is the values of one key. A mapping names the choices of a linked axis."""
    place = draft.locate(("sweep", name))
    if isinstance(values, list | tuple | range) and values and all(name.split(".")):
        check_size(len(values), place)
        origins = (draft.locate(("sweep", name, index)) or "" for index in range(len(values)))
        choices = [_plain_choice(name, value, origin) for value, origin in zip(values, origins, strict=True)]
        return Axis(name, _named_by_use(choices, values))
    if name.partition(".")[0] in Recipe.model_fields:
        raise UserError(
            f"{place}: sweep.{name}: Give a list of values under a dotted key, as in `learner.batch_size: [8, 16]`. "
            "A linked axis needs a name that is not a recipe's key."
        )
    if not (isinstance(values, dict) and values and all(isinstance(choice, dict) for choice in values.values())):
        raise UserError(
            f"{place}: sweep.{name}: A linked axis maps each label to its settings, as in "
            "`size: {small: {warm_start.examples: 64}, large: {warm_start.examples: 1024}}`."
        )
    choices = [
        Choice(str(label), {str(key): choice[key] for key in choice}, draft.locate(("sweep", name, label)) or "")
        for label, choice in values.items()
    ]
    return Axis(name, choices, linked=True)


def check_size(cells: int, place: str | None) -> None:
    if cells > MOST_CELLS:
        message = f"The grid has {cells:,} cells before any `exclude`, and the limit is {MOST_CELLS:,}."
        raise UserError(f"{place or 'sweep'}: {message} Shorten an axis, or pin one with KEY=VALUE.")


def matches(value: Any, pattern: Any) -> bool:
    """A bare name matches any block of that component, and a mapping any block that has its keys."""
    if isinstance(value, dict) or isinstance(pattern, dict):
        block, wanted = (side if isinstance(side, dict) else {"use": side} for side in (value, pattern))
        return all(key in block and matches(block[key], inner) for key, inner in wanted.items())
    return bool(value == pattern)


def _plain_choice(key: str, value: Any, origin: str) -> Choice:
    last = key.rpartition(".")[2]
    named = isinstance(value, str | dict | type | PurePath)
    return Choice(_label(value) if named else f"{last}{_label(value)}", {key: value}, origin)


def _named_by_use(choices: list[Choice], values: Sequence[Any]) -> list[Choice]:
    """A block's options stay out of its label where its component alone tells it apart."""
    names = [value.get("use") if isinstance(value, dict) else value for value in values]
    return [
        replace(choice, label=_label(name)) if isinstance(name, str | type) and names.count(name) == 1 else choice
        for choice, name in zip(choices, names, strict=True)
    ]


def _label(value: Any) -> str:
    if isinstance(value, dict | list):
        return "-".join(map(_label, value.values() if isinstance(value, dict) else value))
    return value.__name__ if isinstance(value, type) else str(value).rstrip("/").rpartition("/")[2]
