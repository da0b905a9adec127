"""Confidence limits that hold when a few importance weights are huge, and when the largest were never drawn."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from qabandit.core.statistics import passage_numbers

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

TAIL = 0.025
DRAWS = 2000
# Beyond this, units are pooled. That keeps the variance of their mean, and bounds the time.
MOST_UNITS = 2000


def independent_units(passages: Sequence[Hashable]) -> Integers:
    return np.array(passage_numbers(passages), dtype=np.int64) % MOST_UNITS


def lower_limit(values: Floats, units: Integers, tail: float = TAIL) -> float:
    """A lower confidence limit for the mean of values that are never negative, however large they may be.

    This is Gaffke's bound: a quantile of the Bayesian bootstrap, with one more unit whose values are all zero.
    For values of 0 and 1 it is the Clopper-Pearson limit. No such upper limit exists, so callers turn theirs around.
    """
    sums, sizes = np.bincount(units, values), np.bincount(units)
    draws = np.random.default_rng(0).standard_exponential((DRAWS, len(sums) + 1))
    means = draws @ np.append(sums, 0) / (draws @ np.append(sizes, sizes.mean()))
    return float(np.quantile(means, tail))


def standard_error(values: Floats, units: Integers) -> float:
    """Of the mean."""
    return float(np.linalg.norm(np.bincount(units, values - values.mean())) / len(values))
