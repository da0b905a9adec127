"""A learned penalty for answering from a passage that the retriever ranked lower.

A reader that only ever saw the right passage finds a confident answer in any. Without the penalty, it does worse with
three passages than with the first alone.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from qabandit.core.encoded import Encoded
from qabandit.core.spans import to_device

NAME = "rank_penalty"
STARTING_PENALTY = 6.0
# Adam moves a weight by thousandths over a run, and the penalty has to move by whole logits.
SCALE = 100.0


class RankPenalty:
    """A span loses penalty * log2(rank). Its change is a weight of the model, and its value is saved in the config,
    so the saved weights stay those of a plain transformers model.
    """

    def __init__(self, config: Mapping[str, Any], device: torch.device) -> None:
        self.start: float = config.get(NAME, STARTING_PENALTY)
        self.change = torch.nn.Parameter(torch.zeros(1, device=device))

    def attach(self, model: Any) -> None:
        model.register_parameter(NAME, self.change)
        model.register_load_state_dict_pre_hook(_accept_format_1)

    def applied(self, chunk: Sequence[Encoded], start: Tensor) -> Tensor:
        """`start[question, token]`, less the penalty of each token's passage."""
        if not any(item.later_passages for item in chunk):
            return start
        ranks = np.stack([np.searchsorted(item.later_passages, np.arange(start.shape[1]), "right") for item in chunk])
        return start - self._value() * to_device(np.log2(1 + ranks), start.device, torch.float32)

    def weights_to_save(self, model: Any) -> dict[str, Tensor]:
        """Move the penalty into the model's config, and return its other weights."""
        setattr(model.config, NAME, self._value().item())
        return {name: weight for name, weight in model.state_dict().items() if name != NAME}

    def _value(self) -> Tensor:
        return self.start + SCALE * self.change


def _accept_format_1(model: Any, weights: dict[str, Tensor], *_: object) -> None:
    weights.setdefault(NAME, torch.zeros(1))
