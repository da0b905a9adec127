"""Whether users now rate the model clearly worse than they rated the one that the run began with."""

from collections.abc import Sequence
from math import sqrt
from statistics import fmean, pstdev

# The first steps are small, so this many ratings are all but the starting model's.
FIRST = 160
LATEST = 480
# In standard errors. It is strict because the test is repeated.
CLEARLY = 3.0


def has_declined(ratings: Sequence[float]) -> bool:
    first, latest = ratings[:FIRST], ratings[FIRST:][-LATEST:]
    if len(latest) < FIRST:
        return False
    error = pstdev([*first, *latest]) * sqrt(1 / len(first) + 1 / len(latest))
    return fmean(first) - fmean(latest) > CLEARLY * error
