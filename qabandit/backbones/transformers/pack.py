"""Windows laid end to end as one sequence, with no padding between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from qabandit.backbones.transformers.windows import Integers, Window


@dataclass(frozen=True)
class Pack:
    ids: Integers
    types: Integers
    positions: Integers
    lengths: list[int]
    """Of each window, and then of the filler that rounds the pack up, if there is any."""
    tokens: int
    """Those of the windows alone."""

    @classmethod
    def of(cls, windows: Sequence[Window], first_position: int) -> Self:
        lengths = [len(window.ids) for window in windows]
        tokens = sum(lengths)
        filler = rounded_up(tokens) - tokens
        lengths += [filler] * bool(filler)
        ids, types = np.pad(np.concatenate(windows, axis=1), ((0, 0), (0, filler)))
        positions = np.concatenate([np.arange(length) for length in lengths]) + first_position
        return cls(ids, types, positions, lengths, tokens)


def rounded_up(rows: int) -> int:
    """oneDNN compiles a kernel for each shape and keeps only 1,024, so products come in few sizes."""
    multiple = 8 if rows <= 384 else 32 if rows <= 1024 else 64
    return rows + -rows % multiple
