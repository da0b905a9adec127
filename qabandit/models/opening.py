"""Open a model with the settings that it was saved with."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike, fspath

import torch

from qabandit.core.errors import UserError
from qabandit.models.card import TrainedOn, backbone_block, model_location, saved_backbone
from qabandit.models.model import Model
from qabandit.recipe.draft import Draft
from qabandit.recipe.errors import validated_block
from qabandit.registry.blocks import Block


def open_model(
    model: str | PathLike[str] | Block, overrides: Iterable[str] = (), *, seed: int = 0, untrained: bool = False
) -> Model:
    """Open a hub name, a model folder, a run folder or a backbone's name, or else a recipe's `backbone` block.

    Overrides go with a name, and are as in a recipe: `backbone.abstain=true` or `plugins=[file.py]`. Options that are
    not given come from the saved model. `untrained` accepts a model with no answer head, and `seed` draws one.
    """
    block = model if isinstance(model, Block) else _named(fspath(model), list(overrides))
    name = getattr(block.options, "model", None)
    saved = saved_backbone(name)
    if (use := saved.pop("use", block.name)) != block.name:
        raise UserError(f"'{name}' was saved by the backbone '{use}', not '{block.name}'. Set backbone={use}.")
    given = {key for key in block.options.model_fields_set if getattr(block.options, key) is not None}
    if "window" in given:
        saved.pop("overlap", None)
    inherited = {key: value for key, value in saved.items() if key not in given}
    with seeded(seed):
        backbone = block.with_options(**inherited, model=name and model_location(name)).build()
    if not (backbone.trained or untrained):
        raise UserError(
            f"'{name}' has an untrained answer head, so its answers would be random. Give it a warm start "
            "(`simulate --examples 64`, or `warm_start:` in a recipe), or choose a question answering model."
        )
    return Model(name, block.entry, backbone, TrainedOn.of(name))


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch's generator for a while, and leave the caller's as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def _named(model: str, overrides: list[str]) -> Block:
    changes = Draft().override(overrides)
    if strangers := changes.mapping.keys() - {"backbone", "plugins"}:
        raise UserError(f"Unknown key '{min(strangers)}'. A model's options start with `backbone.`.")
    registry = changes.registry()
    draft = Draft({"backbone": backbone_block(model, registry)}).override(overrides)
    return validated_block("backbone", draft.mapping["backbone"], registry)
