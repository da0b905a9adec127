"""What the recent feedback says: how users rate, and how large a step it can bear without harm to the model.

Adam takes steps of one size whatever a batch tells it, so the size has to shrink where there is little to learn.
"""

import numpy as np

from qabandit.learners.likelihood.raters import (
    APART,
    EXACT,
    OVERLAPS,
    RIGHT,
    WRONG,
    Floats,
    chance_of_signal,
    expected_ratings,
    fit_table,
    levels,
)

# Steps are of full size from these values on: the ratings' standard deviation less their noise, the share of the
# feedback that has a correction, and the share of the model's answers that are not right.
CLEAR = 1 / 3
MANY_CORRECTIONS = 0.1
MUCH_ROOM = 1 / 3
# Smaller steps are not taken. They teach nothing, yet all lean one way, and a hundred of them can cost several F1.
SMALLEST_STEP = 0.1
# Where this share of the answers is confirmed as exact or corrected, the lengths of answers take care of themselves.
ENOUGH_EXACT = 0.15
# A log that explores, or was written at another precision, has fewer answers than this that the model would not give.
ANOTHER_MODELS_LOG = 0.25

HEARD = 7
"""The numbers kept of each rated answer: the forecast of its three relations, which after a correction is the truth;
the rating; whether it was this model's own choice; its length in characters; and whether it was corrected."""


class Guard:
    def __init__(self, heard: Floats, error_rate: float | None) -> None:
        forecasts, ratings, lengths = heard[:, :3], heard[:, 3], heard[:, 5]
        own, corrected = heard[:, 4] > 0, heard[:, 6] > 0
        count = max(len(heard), 1)
        self.foreign = float(np.sum(~own) / count)
        """The share of the answers that another model chose."""
        self.usual = (levels(ratings).sum(0)[::-1] + 1) / (len(heard) + 3)
        """How often an answer is exact, overlaps or is apart, if the ratings are taken at their word."""

        self.table = fit_table(forecasts[own], ratings[own], error_rate)
        if self.foreign > ANOTHER_MODELS_LOG:
            # An answer that two models agree on is right more often than one of them expects. That is no false praise.
            lower = min(self.table[APART, RIGHT], self.table[EXACT, WRONG])
            self.table = fit_table(forecasts[own], ratings[own], lower)
        self.false_praise, self.false_blame = float(self.table[APART, RIGHT]), float(self.table[EXACT, WRONG])
        self.leniency = 1 - float(self.table[OVERLAPS, WRONG])

        self.signal = 1.0
        """The chance that the ratings are better than coin tosses."""
        clarity = max(1 - self.false_praise - self.false_blame, 0)
        if error_rate is None:
            # A model that has never abstained expects nothing of "no answer".
            foreseen = own | (lengths > 0)
            self.signal = chance_of_signal(forecasts[foreseen], lengths[foreseen], ratings[foreseen])
            clarity = min(clarity * float(ratings.std()) / CLEAR, 1) ** 2 if len(heard) else 1
        self.stake = float(expected_ratings(forecasts).sum() + 1) / (len(heard) + 2)
        """The rating that the model expects."""
        # Real ratings can win what the model lacks, and coin tosses lose what it has: signal - stake is the balance.
        self.trust = (max(self.signal - self.stake, 0) / (1 - self.stake)) ** 2 * clarity
        """The step that the ratings alone can bear."""
        self.support = max(self.trust, min(float(corrected.sum()) / count / MANY_CORRECTIONS, 1))
        """The same with the corrections."""

        # Praise for another model's answer speaks against this one's. Blame for it says nothing.
        praise = levels(ratings)[:, RIGHT]
        right = praise * forecasts[:, EXACT] * self.table[EXACT, RIGHT] / (forecasts @ self.table[:, RIGHT])
        judged = np.maximum(own | corrected, praise).sum()
        self.room = min(max(1 - float(right[own].sum() / judged), 0) / MUCH_ROOM, 1) ** 3 if judged else 1.0
        """What little a strong model gets wrong is mostly a matter of taste, and learning from that harms it."""

        pinned = np.where(own, right, praise).clip(min=corrected).sum()
        self.loose_ends = max(1 - float(pinned + 1) / (len(heard) + 1) / ENOUGH_EXACT, 0)
        """From 0 to 1, as feedback that shows where an answer starts and ends grows rare."""

    @property
    def step(self) -> float:
        step = self.support * self.room
        return step if step >= SMALLEST_STEP else 0.0
