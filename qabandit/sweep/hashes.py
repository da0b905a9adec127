"""The hashes by which a sweep finds the work that it has done before."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from qabandit.recipe.overrides import flattened
from qabandit.recipe.schema import INCIDENTAL_KEYS, Recipe
from qabandit.registry.blocks import class_versions
from qabandit.registry.discovery import file_hash

_FIRST_LIKELIHOOD = {
    "learning_rate": None,
    "schedule": "linear",
    "batch_size": 16,
    "weight_decay": 0.01,
    "clip": None,
    "choice": "argmax",
    "temperature": 1.0,
    "live": None,
    "epochs": 2,
    "boost": 12.0,
    "damping": 0.3,
    "use": "likelihood",
    "replay": 0.0,
    "blame": 0.5,
    "error_rate": None,
}


def cell_hash(recipe: Recipe, swept: Mapping[str, Any]) -> str:
    """Of what is learned. A sweep may go on with another device or less memory, unless those are what it varies."""
    settings = recipe.model_dump(mode="json", exclude=set(INCIDENTAL_KEYS))
    for option in ("device", "chunk_tokens"):
        if f"backbone.{option}" not in flattened(swept):
            settings["backbone"].pop(option, None)
    return _with_code(settings, recipe)


def first_cell_hash(recipe: Recipe) -> str:
    """As the first release had it, with the keys and the defaults of that time."""
    settings = recipe.model_dump(mode="json", exclude=set(INCIDENTAL_KEYS))
    if recipe.learner.name == "likelihood":
        settings["learner"] = _FIRST_LIKELIHOOD | recipe.learner.options.model_dump(mode="json", exclude_unset=True)
    if recipe.log:
        settings["log"]["columns"]["log_prob"] = None
    for dataset in (settings["dataset"], (settings["warm_start"] or {}).get("dataset")):
        if dataset and dataset.get("blank") == "unanswerable":
            del dataset["blank"]
    return _with_code(settings, recipe)


def warm_start_hash(recipe: Recipe) -> str | None:
    """Equal for cells that can share their warm start."""
    if not recipe.warm_start:
        return None
    own_data = recipe.warm_start.dataset or recipe.warm_start.file
    keys = {"seed", "backbone", "warm_start"} | (set() if own_data else {"dataset"})
    return _with_code(recipe.model_dump(mode="json", include=keys), recipe)


def inputs_hash(recipe: Recipe) -> str:
    """Equal for cells that read the same data and the same model."""
    keys: Any = {"dataset": True, "log": True, "evaluation": {"also"}, "warm_start": {"dataset", "file"}}
    return _with_code([recipe.model_dump(mode="json", include=keys), recipe.backbone.to_mapping().get("model")], recipe)


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:10]


def _with_code(settings: object, recipe: Recipe) -> str:
    return digest([settings, [*map(file_hash, recipe.plugins), *class_versions(recipe).values()]])
