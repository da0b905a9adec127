"""What the checks of several kinds have in common."""

import io
import pickle
from collections.abc import Callable
from typing import Any

from qabandit.core.components import Stateful
from qabandit.registry.blocks import Block

Checks = dict[str, Callable[[Block], None]]

RANDOMNESS_ADVICE = "Draw only from the `rng` that you are given, and keep no state in the class or the module."
STATE_ADVICE = "Return all that changes during a run from `state_dict`, and restore it in `load_state_dict`."
HASH_ADVICE = "`hash()` of text and the order of a `set` change from one process to the next."


class Breach(Exception):
    """A component does not keep its contract."""


def expect(holds: Any, otherwise: str) -> None:
    if not holds:
        raise Breach(otherwise)


def resumed[StatefulT: Stateful](stopped: Stateful, fresh: StatefulT) -> StatefulT:
    """The fresh instance, with the other's state after a trip through a checkpoint."""
    state = stopped.state_dict()
    if state:
        import torch

        file = io.BytesIO()
        try:
            torch.save(state, file)
            state = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
        except pickle.PickleError, AttributeError, TypeError:
            raise Breach("A checkpoint holds only numbers, strings, tensors, and lists and dicts of them.") from None
    fresh.load_state_dict(state)
    return fresh
