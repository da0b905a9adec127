"""Choose the tokens whose gradient a backward pass carries on.

Most of a question's gradient sits on a few tokens, and a question without feedback has none. A token whose gradient is
0 is always left out, which is exact. One whose gradient is a share `c` of `negligible` is kept with chance `c`, and
then counts `1 / c` times. So the gradient keeps its expected value, and gains a little noise.
"""

from dataclasses import dataclass
from itertools import accumulate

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
    """One backward pass. Sizes are counted as at the logits, whatever a layer does to their scale."""

    def __init__(self, pack: Pack, to_logits: Tensor, negligible: float) -> None:
        self.lengths, self.negligible = pack.lengths, negligible
        self.firsts = list(accumulate(pack.lengths[:-1], initial=0))
        self.sizes = self._by_window(_norms(to_logits))
        # A window's draws follow from its text, so neither the cut of a batch nor a resume changes them.
        self.generators = [np.random.default_rng(ids) for ids in np.split(pack.ids, self.firsts[1:])]

    def __call__(self, gradient: Tensor) -> tuple[Tensor, Kept]:
        """The rows of a [tokens, width] gradient to go on with, and which they are."""
        norms = _norms(gradient)
        factors = self._drawn(norms) if self.negligible else norms != 0
        live = factors != 0
        count = rounded_up(max(int(live.sum()), 16))
        rows = None if count > 0.9 * len(live) else torch.from_numpy(np.argsort(~live, kind="stable")[:count])
        kept = Kept(torch.from_numpy(live), rows)
        part = kept.of(gradient)
        return (part * kept.of(torch.from_numpy(factors))[:, None].to(part.dtype) if self.negligible else part), kept

    def _drawn(self, norms: NDArray[np.float64]) -> NDArray[np.float64]:
        """How many times each token counts."""
        scales = self.sizes / self._by_window(norms).clip(min=1e-30)
        chances = (norms * np.repeat(scales / self.negligible, self.lengths)).clip(1e-30, 1)
        draws = np.concatenate([each.random(size) for each, size in zip(self.generators, self.lengths, strict=True)])
        factors: NDArray[np.float64] = (draws < chances) / chances
        self.sizes = scales * self._by_window(norms * factors)
        return factors

    def _by_window(self, norms: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.sqrt(np.add.reduceat(norms**2, self.firsts))


def _norms(gradient: Tensor) -> NDArray[np.float64]:
    norms: Tensor = torch.linalg.vector_norm(gradient, dim=1)
    return norms.double().numpy()
