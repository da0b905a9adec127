"""Choose the tokens whose gradient a backward pass carries on.

A question without feedback has no gradient, and most of another's sits on a few dozen tokens. Each layer leaves out the
tokens whose gradient is at most `negligible`, which for 0 is exact.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from qabandit.backbones.transformers.pack import Pack, rounded_up


@dataclass(frozen=True)
class Kept:
    """Some of a pack's tokens, with a few more whose gradient is 0 to round their number up."""

    live: Tensor
    """Whether each of the pack's tokens has a gradient."""
    rows: Tensor | None
    """None stands for all."""

    def of(self, whole: Tensor) -> Tensor:
        return whole if self.rows is None else whole.index_select(0, self.rows)

    def spread(self, part: Tensor) -> Tensor:
        """The reverse of `of`, with zeros for the other tokens."""
        if self.rows is None:
            return part
        return part.new_zeros(len(self.live), *part.shape[1:]).index_copy_(0, self.rows, part)


class Thinning:
    """One backward pass. It judges each window alone, so the cut of a batch does not matter."""

    def __init__(self, pack: Pack, to_logits: Tensor, negligible: float) -> None:
        self.borders, self.negligible = pack.borders, negligible
        self.at_logits = self._of_window(_norms(to_logits))

    def __call__(self, gradient: Tensor) -> tuple[Tensor, Kept]:
        """The rows of a [tokens, width] gradient to go on with, and which they are."""
        norms = _norms(gradient)
        # Layers change the gradient's scale, so a token's size is its share of the window's size at the logits.
        dropped = norms * self.at_logits <= self.negligible * self._of_window(norms)
        count = rounded_up(max(len(dropped) - int(dropped.sum()), 16))
        rows = None if count > 0.9 * len(dropped) else torch.from_numpy(np.argsort(dropped, kind="stable")[:count])
        kept = Kept(torch.from_numpy(~dropped), rows)
        part = kept.of(gradient)
        return (part * kept.of(kept.live)[:, None] if self.negligible else part), kept

    def _of_window(self, norms: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each token, the norm of its whole window."""
        return np.repeat(np.sqrt(np.add.reduceat(norms**2, self.borders[:-1])), np.diff(self.borders))


def _norms(gradient: Tensor) -> NDArray[np.float64]:
    norms: Tensor = torch.linalg.vector_norm(gradient, dim=1)
    return norms.double().numpy()
