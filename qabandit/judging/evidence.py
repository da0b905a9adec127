"""What each logged rating says about the answer that a model would have shown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from qabandit.core.records import Answer, Interaction
from qabandit.core.scoring import exact_match
from qabandit.judging.intervals import Floats, Integers, independent_units, lower_limit

# Overruling a log's propensities takes far stronger evidence than an interval does.
FALSE_ALARM = 0.001
# No log is long enough for a larger weight to mean more, and its square must stay finite.
LEAST_PROPENSITY = 1e-12


@dataclass(frozen=True)
class Evidence:
    """One row for each rated interaction.

    A row's weight is 0 unless it shows the model's answer. Its expectation is 1 where that answer could have been
    shown, and 0 where it could not. So `weights * ratings` never overstates the model's value on average, and
    `weights * (1 - ratings)` never overstates its shortfall from 1, whatever the log's support.
    """

    rated: Sequence[Interaction]
    answers: Sequence[Answer]
    ratings: Floats
    weights: Floats
    units: Integers
    overruled: bool = False
    """The log's propensities cannot be true, so no weight is above 1."""

    @classmethod
    def weigh(cls, rated: Sequence[Interaction], answers: Sequence[Answer]) -> Self:
        weights = np.array([_weight(logged, answer) for logged, answer in zip(rated, answers, strict=True)])
        ratings = np.array([logged.rating for logged in rated], dtype=float)
        units = independent_units([logged.question.context for logged in rated])
        evidence = cls(rated, answers, ratings, weights, units)
        return evidence.unweighted() if lower_limit(weights, units, FALSE_ALARM) > 1 else evidence

    def unweighted(self) -> Self:
        return replace(self, weights=self.covered, overruled=True)

    @property
    def covered(self) -> Floats:
        """1 where the log shows the model's answer."""
        return np.sign(self.weights)

    @property
    def right(self) -> Floats:
        return self.weights * self.ratings

    @property
    def wrong(self) -> Floats:
        return self.weights * (1 - self.ratings)

    @property
    def effective_size(self) -> float:
        """The number of equally weighted ratings that would tell as much."""
        return float(self.weights.sum() ** 2 / np.square(self.weights).sum()) if self.weights.any() else 0.0


def alike(one: Answer, other: Answer) -> bool:
    """Whether a user would rate two answers the same: they are an exact match, and not at different places."""
    if one.span and other.span and (one.span.end <= other.span.start or other.span.end <= one.span.start):
        return False
    return bool(exact_match(one.text, [other.text] if other.text else []))


def _weight(logged: Interaction, answer: Answer) -> float:
    shown = logged.answer
    if logged.propensity in (None, 1):
        return float(alike(shown, answer))
    propensity = max(logged.propensity or 0, LEAST_PROPENSITY)
    # A propensity belongs to one span. If its neighbours stood for the answer too, each would count in full.
    places = shown.places(logged.question.context) if shown.text == answer.text else []
    if answer.span in places:
        return 1 / (propensity * len(places))
    return 0.0 if shown.text or answer.text else 1 / propensity
