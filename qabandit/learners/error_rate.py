"""How often users rate wrongly, told from ratings and the model's confidence alone.

Whatever the model's calibration, its least confident answers are nearly all wrong and its most confident ones nearly
all right. Praise for the first and blame for the second each set an upper bound on the users' error rate.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import sqrt

# Even the least confident answers are right about this often, and the most confident ones wrong.
SURPRISE = 0.08

# In standard errors. The test for any signal is strict, because it is repeated after every batch.
CAUTION = 1.0
PROOF = 3.5

# The estimate is the lowest of many bounds, and among short tails some are low by luck.
SHORTEST_SHARE = 0.1
TAIL_SIZES = [round(8 * 1.25**power) for power in range(50)]


def error_rate(pairs: Iterable[tuple[float, float]]) -> float | None:
    """From (confidence, rating) pairs. None until the ratings prove better than a coin toss."""
    ratings = [rating for _, rating in sorted(pairs, key=lambda pair: pair[0])]
    tails = _tails(ratings) + _tails([1 - rating for rating in reversed(ratings)])
    if all(_upper_bound(*tail, PROOF) >= 0.5 for tail in tails):
        return None
    shortest = SHORTEST_SHARE * len(ratings)
    surprises = min(_upper_bound(count, size, CAUTION) for count, size in tails if size >= shortest)
    return max((surprises - SURPRISE) / (1 - 2 * SURPRISE), 0.0)


def _tails(surprises: Sequence[float]) -> list[tuple[float, int]]:
    """The sum and the size of ever longer runs from the start."""
    sums = list(accumulate(surprises))
    return [(sums[size - 1], size) for size in (*TAIL_SIZES, len(sums)) if 0 < size <= len(sums)]


def _upper_bound(count: float, size: int, z: float) -> float:
    """Wilson's, for a proportion."""
    return (count + z * z / 2 + z * sqrt(max(count * (size - count) / size, 0) + z * z / 4)) / (size + z * z)
