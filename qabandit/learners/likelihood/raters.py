"""How these users rate, told from their ratings and from what the model expected of each answer before it was rated."""

from math import exp, log

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]

EXACT, OVERLAPS, APART = range(3)
"""How the shown answer relates to the right one: the rows of the table, and the columns of a forecast."""
WRONG, PARTLY, RIGHT = range(3)
"""What the user said: the columns of the table."""

# The table before any rating, as counts of imagined ones.
PRIOR = np.array([[0.2, 0.2, 9.6], [4.0, 0.5, 0.5], [9.6, 0.2, 0.2]])
ROUNDS = 30
RAREST = 0.01

# A model that is wrong about itself makes its users look careless. These three limits put the fault with the model.
DOUBT = 0.1
"""The share of each forecast that is spread evenly."""
MOST_PARTLY = 0.1
"""For an answer that is exact or apart."""
FEWEST_SUREST = 20
"""Error rates are bounded by those on the surest tenth of the answers, or on this many."""

# Honest ratings rise with the rating that the model expects by about the first number, give or take the second.
SLOPE = 0.5, 0.3
# The same for the share of answers that are not called wrong, with the log of their length.
SLOPE_BY_LENGTH = 0.15, 0.1


def levels(ratings: Floats) -> Floats:
    """Each rating as shares of WRONG, PARTLY and RIGHT. 0.75 is half PARTLY and half RIGHT."""
    return np.maximum(1 - np.abs(2 * ratings[:, None] - np.arange(3)), 0)


def fit_table(forecasts: Floats, ratings: Floats, error_rate: float | None = None) -> Floats:
    """P(what the user says | the relation), by expectation maximisation. `error_rate` fixes both kinds of error."""
    expected, said = (1 - DOUBT) * forecasts + DOUBT / 3, levels(ratings)
    most_praise = _among_surest(forecasts[:, APART], said[:, RIGHT])
    most_blame = _among_surest(forecasts[:, EXACT], said[:, WRONG])
    counts = PRIOR
    for _ in range(ROUNDS):
        table: Floats = counts / counts.sum(1, keepdims=True)
        praise = min(table[APART, RIGHT], most_praise)
        blame = min(table[EXACT, WRONG], most_blame)
        if error_rate is not None:
            praise = blame = error_rate
        partly_exact, _, partly_apart = np.minimum(table[:, PARTLY], MOST_PARTLY)
        table[EXACT] = blame, partly_exact, 1 - blame - partly_exact
        table[APART] = 1 - praise - partly_apart, partly_apart, praise
        table = np.maximum(table, RAREST)
        counts = PRIOR + table * (expected.T @ (said / (expected @ table)))
    return table


def _among_surest(chances: Floats, surprises: Floats) -> float:
    """The share of surprises where the model is surest. However it is calibrated, users err no more often than that."""
    surest = np.argsort(-chances, kind="stable")[: max(len(chances) // 10, FEWEST_SUREST)]
    return float(surprises[surest].sum() + 1) / (len(surest) + 1)


def expected_ratings(forecasts: Floats) -> Floats:
    """With half marks for an overlap."""
    return forecasts[:, EXACT] + forecasts[:, OVERLAPS] / 2


def chance_of_signal(forecasts: Floats, lengths: Floats, ratings: Floats) -> float:
    """The probability that ratings depend on the answer as honest ones do, against their having nothing to do with it.

    They rise with the model's expectation. Where that is worthless, as it can be in a new domain, they still show
    that a longer answer is less often wholly wrong.
    """
    # The surer a model is of its answers, the more it has to lose, and the more proof it asks for.
    odds = (1 - float(forecasts[:, EXACT].sum() + 1) / (len(ratings) + 2)) ** 2
    by_expectation = _evidence_of_rise(expected_ratings(forecasts), ratings, *SLOPE)
    by_length = _evidence_of_rise(np.log1p(lengths), (ratings > 0).astype(float), *SLOPE_BY_LENGTH)
    return 1 / (1 + 2 * exp(-np.logaddexp(by_expectation, by_length)) / odds)


def _evidence_of_rise(causes: Floats, effects: Floats, usual: float, give_or_take: float) -> float:
    """The log of the Bayes factor for about the `usual` slope, against none."""
    if len(effects) < 2 or causes.var() < 1e-9 or not effects.var():
        return 0
    slope = max(np.mean((causes - causes.mean()) * effects) / causes.var(), 0)
    noise = effects.var() / causes.var() / len(effects)
    spread = noise + give_or_take**2
    return float(log(noise / spread) + slope**2 / noise - (slope - usual) ** 2 / spread) / 2
