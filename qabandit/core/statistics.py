"""The paired bootstrap."""

from collections.abc import Hashable, Sequence

import numpy as np

RESAMPLES = 4000
FEWEST_PASSAGES = 20


def passage_numbers(passages: Sequence[Hashable]) -> list[int]:
    """A number for each question. Those about one passage are not independent, so they share theirs.

    Unless that leaves too few to resample, as when a few long papers hold all the questions.
    """
    numbers = {passage: number for number, passage in enumerate(dict.fromkeys(passages))}
    if len(numbers) < FEWEST_PASSAGES:
        return list(range(len(passages)))
    return [numbers[passage] for passage in passages]


def paired_interval(differences: Sequence[float], passages: Sequence[Hashable]) -> tuple[float, float, float]:
    """The mean difference and its 95% interval, resampling whole passages."""
    members = passage_numbers(passages)
    sums, sizes = np.bincount(members, differences), np.bincount(members)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(sums), size=len(sums)) for _ in range(RESAMPLES))
    low, high = map(float, np.quantile([sums[draw].sum() / sizes[draw].sum() for draw in draws], [0.025, 0.975]))
    if len(members) < 6:  # A sign test needs six changes in one direction to reach 5%.
        low, high = min(low, 0), max(high, 0)
    return float(np.mean(differences)), low, high
