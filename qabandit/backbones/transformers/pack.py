"""Windows laid end to end as one sequence, with no padding between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Self

import numpy as np

from qabandit.backbones.transformers.windows import Integers, Window


@dataclass(frozen=True)
class Pack:
    ids: Integers
    types: Integers
    positions: Integers
    windows: list[slice]
    """Where each window lies. After the last comes a filler, which rounds the pack's length up."""

    @classmethod
    def of(cls, windows: Sequence[Window], first_position: int) -> Self:
        lengths = [len(window.ids) for window in windows]
        filler = rounded_up(sum(lengths)) - sum(lengths)
        ids, types = np.pad(np.concatenate(windows, axis=1), ((0, 0), (0, filler)))
        positions = np.pad(np.concatenate([np.arange(length) for length in lengths]), (0, filler)) + first_position
        return cls(ids, types, positions, [slice(*ends) for ends in pairwise(accumulate(lengths, initial=0))])

    @property
    def tokens(self) -> int:
        """Those of the windows alone."""
        return int(self.windows[-1].stop)

    @cached_property
    def borders(self) -> list[int]:
        """From 0 to the pack's length. The filler counts as a window."""
        return sorted({0, *(window.stop for window in self.windows), len(self.ids)})


def rounded_up(rows: int) -> int:
    """oneDNN compiles a kernel for each shape and keeps only 1,024, so products come in few sizes."""
    multiple = 8 if rows <= 384 else 32 if rows <= 1024 else 64
    return rows + -rows % multiple
