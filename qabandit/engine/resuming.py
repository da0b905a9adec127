"""Continue a run only if it is the same run."""

from typing import Any

from qabandit.core.backbone import Decoding
from qabandit.core.errors import UserError
from qabandit.recipe.overrides import flattened
from qabandit.recipe.schema import INCIDENTAL_KEYS, Recipe
from qabandit.runs.folder import RECIPE, RunFolder

# A run may move to another machine, or one with less memory. A dataset's `blank` is guarded by its fingerprint.
_MAY_CHANGE = (*INCIDENTAL_KEYS, "backbone.chunk_tokens", "backbone.device")


def as_begun(recipe: Recipe, folder: RunFolder) -> Recipe:
    """What the recipe leaves to be worked out stays as it was worked out when the run in this folder began."""
    if not (folder.path / RECIPE).exists():
        return recipe
    stored, given = folder.recipe(), recipe.backbone.options
    unset = {key for key, value in given if value is None} - {"model", "chunk_tokens"}
    kept: dict[str, Any] = {}
    if before := stored["evaluation"].get("before"):
        kept["before"] = recipe.evaluation.before or Decoding(**before)
    # Format 1 scored the questions that the starting model had trained on, and its checkpoints hold those answers.
    if folder.summary().format == 1 or stored["evaluation"].get("keep_trained_on"):
        kept["keep_trained_on"] = True
    backbone = recipe.backbone.with_options(**{key: stored["backbone"].get(key) for key in unset})
    return recipe.model_copy(update={"backbone": backbone, "evaluation": recipe.evaluation.model_copy(update=kept)})


def check_same_run(folder: RunFolder, recipe: dict[str, Any], fingerprints: dict[str, str]) -> None:
    if not (folder.path / RECIPE).exists():
        return
    summary = folder.summary()
    stored = summary.fingerprints
    changes = [f"the {role} has changed" for role in stored if fingerprints.get(role, stored[role]) != stored[role]]
    old, new = flattened(folder.recipe()), flattened(recipe)
    if summary.format == 1:
        new = {key: value for key, value in new.items() if not key.startswith(("evaluation.keep", "evaluation.before"))}
    changes += [
        f"{key} was {old.get(key)!r} and is now {new.get(key)!r}"
        for key in old | new
        if old.get(key) != new.get(key) and not key.startswith(_MAY_CHANGE) and not key.endswith(".blank")
    ]
    if changes:
        raise UserError(f"Cannot resume {folder.path}: {'; '.join(changes)}. Undo that, or choose another --out.")
