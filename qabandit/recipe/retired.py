"""Keys that the recipes of stored runs have, and that no longer exist."""

from typing import Any

RETIRED = [("log", "columns", "log_prob")]


def without_retired(recipe: Any) -> Any:
    for path in RETIRED:
        recipe = _without(recipe, *path)
    return recipe


def _without(value: Any, key: str, *below: str) -> Any:
    if not (isinstance(value, dict) and key in value):
        return value
    if below:
        return value | {key: _without(value[key], *below)}
    return {name: item for name, item in value.items() if name != key}
