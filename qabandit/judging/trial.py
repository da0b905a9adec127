"""A live trial: where two models disagree, a coin picks the answer to show, and its rating is a bet on that model.

A rating r gives the outcome y = 2r - 1 if the challenger's answer was shown, and 1 - 2r if the incumbent's was. The
mean of y is the difference of their mean ratings. A gambler who stakes the share b of their wealth on each outcome has

    wealth = product of (1 + b y),

here averaged over several b. Unless the challenger is better, the chance that this ever reaches 40 is at most 1 in 40
(Ville's inequality), however often one looks. The other side's gambler finds a challenger that is worse.
"""

from collections.abc import Hashable
from math import log

import numpy as np
from numpy.typing import NDArray

from qabandit.judging.verdict import Comparison, Verdict

METRIC = "The rating where the answers differ"

DECISIVE = log(40)
"""2.5% for each side, which makes a 95% interval."""
ONE_VOICE = log(2)
"""The voice that does most for a side can at most double its wealth. So no flood lifts the 2.5% above 5%."""

# The best stake is about the difference itself. Below 0.1, none would reach a verdict in a thousand ratings.
STAKES = np.array([0.1, 0.15, 0.22, 0.32, 0.5])
_OUTCOMES = np.array([[-1.0], [0.0], [1.0]])
_HALVINGS = 14


class Trial:
    """The order of the ratings does not matter, so a trial can be read anew from a log in which some have changed."""

    def __init__(self) -> None:
        self.ratings = 0
        self._voices: dict[Hashable, int] = {}
        self._counts = np.zeros((1, len(_OUTCOMES)))
        """The challenger's losses, draws and wins, by voice."""

    def hear(self, rating: float, challenger_shown: bool, voice: Hashable) -> None:
        """`voice` is who rated. An outcome such as 0.6 is split into a win and a draw, which errs on the safe side."""
        row = self._voices.setdefault(voice, len(self._voices))
        if row == len(self._counts):
            self._counts = np.vstack([self._counts, np.zeros_like(self._counts)])
        outcome = (2 * rating - 1) * (1 if challenger_shown else -1)
        self._counts[row] += max(-outcome, 0), 1 - abs(outcome), max(outcome, 0)
        self.ratings += 1

    @property
    def lead(self) -> float:
        """The challenger's wins less its losses."""
        losses, _, wins = self._counts.sum(0)
        return float(wins - losses)

    @property
    def verdict(self) -> Verdict:
        """That of `comparison`, without the work of finding the interval."""
        if _refutes(self._counts[:, ::-1], 0):
            return "worse"
        return "better" if _refutes(self._counts, 0) else "cannot tell"

    def comparison(self) -> Comparison:
        """In points. The interval holds at all times at once."""
        low, high = _lower_bound(self._counts), -_lower_bound(self._counts[:, ::-1])
        difference = self.lead / max(self.ratings, 1)
        return Comparison(metric=METRIC, difference=100 * difference, low=100 * low, high=100 * high)


def _refutes(counts: NDArray[np.float64], mean: float) -> bool:
    """Whether betting against "the mean outcome is at most `mean`" has won decisively."""
    by_voice = counts @ np.log1p(STAKES * (_OUTCOMES - mean) / (1 + mean))
    log_wealth = by_voice.sum(0) - np.maximum(by_voice.max(0) - ONE_VOICE, 0)
    return bool(np.logaddexp.reduce(log_wealth) - log(len(STAKES)) >= DECISIVE)


def _lower_bound(counts: NDArray[np.float64]) -> float:
    """The first halving is at 0, so the bound's sign always agrees with the verdict."""
    refuted, standing = -1.0, 1.0
    for _ in range(_HALVINGS):
        middle = (refuted + standing) / 2
        refuted, standing = (middle, standing) if _refutes(counts, middle) else (refuted, middle)
    return (refuted + standing) / 2
