"""Keys that the recipes of stored runs have, and that no longer exist. Reading a recipe drops them."""

from typing import Any

# Each key, and the component whose block held it.
RETIRED = {
    "log.columns.log_prob": None,
    "learner.blame": "likelihood",
    "learner.boost": "likelihood",
    "learner.damping": "likelihood",
}


def without_retired(recipe: Any) -> Any:
    for key, component in RETIRED.items():
        recipe = _without(recipe, component, *key.split("."))
    return recipe


def _without(value: Any, component: str | None, key: str, *below: str) -> Any:
    if not (isinstance(value, dict) and key in value):
        return value
    if below:
        return value | {key: _without(value[key], component, *below)}
    return {name: item for name, item in value.items() if name != key or value.get("use") != component}
