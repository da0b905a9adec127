"""`key=value` changes to a recipe's mapping."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

from qabandit.core.errors import UserError
from qabandit.recipe.safe_yaml import LEVELS, BadYaml, from_yaml

# The keys of a recipe that hold a component. Nested ones are known by their `use`.
BLOCKS = {"dataset", "backbone", "reward", "learner", "retrieval"}


def apply_overrides(mapping: Mapping[str, Any], overrides: Iterable[str]) -> dict[str, Any]:
    """A copy of the mapping with each `dotted.key=value` set. Values are read as YAML."""
    changed = copy.deepcopy(dict(mapping))
    for override in overrides:
        set_key(changed, *parse_override(override))
    return changed


def parse_override(override: str) -> tuple[str, Any]:
    key, equals, text = override.partition("=")
    names = key.split(".")
    if not equals or not all(names):
        raise UserError(f"'{override:.200}' is not of the form key=value, as in learner.learning_rate=3e-5.")
    if len(names) > LEVELS:
        raise UserError(f"The key '{key:.60}' is nested more than {LEVELS} levels deep, which is the limit.")
    # A column's name is text whatever it looks like, and a shell turns columns.start='' into columns.start=.
    if names[-2:-1] == ["columns"] and text != "null" and not text.startswith(("'", '"')):
        return key, text
    try:
        return key, from_yaml(text)[0]
    except BadYaml as error:
        raise UserError(f"In '{override:.200}': {str(error).rstrip('.')}. Put it in quotes if it is text.") from None


def names_a_component(value: object) -> bool:
    """Whether this could be a block's `use` alone: a name, or from Python a class."""
    return isinstance(value, str | type)


def set_key(mapping: dict[str, Any], key: str, value: Any) -> None:
    """Set a dotted key in place. A bare name over a block changes only its `use`; a mapping replaces it."""
    *parents, last = key.split(".")
    holder: Any = mapping
    for parent in parents:
        slot = _slot(holder, parent, key)
        inner = holder[slot] if isinstance(holder, list) else holder.get(slot)
        if not isinstance(inner, dict | list):
            holder[slot] = {"use": inner} if names_a_component(inner) else {}
        holder = holder[slot]
    slot = _slot(holder, last, key)
    current = holder[slot] if isinstance(holder, list) else holder.get(slot)
    if names_a_component(value) and isinstance(current, dict) and ("use" in current or last in BLOCKS):
        current["use"] = value
    else:
        holder[slot] = copy.deepcopy(value)


def _slot(holder: object, name: str, key: str) -> Any:
    if not isinstance(holder, list):
        return name
    if not name.isdecimal() or int(name) >= len(holder):
        raise UserError(f"In '{key}', '{name}' must be a position in a list of {len(holder)}, counted from 0.")
    return int(name)


def flattened(mapping: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """A nested mapping under dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in mapping.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, dict) and value else {f"{prefix}{key}": value}
    return flat
