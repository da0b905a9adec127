"""Which answer to show, and the probability of having shown it."""

from dataclasses import replace
from math import inf
from random import Random
from typing import TYPE_CHECKING, NamedTuple

from qabandit.core.records import Answer

if TYPE_CHECKING:
    from qabandit.core.spans import SpanDistribution


class Choice(NamedTuple):
    answer: Answer
    log_prob: float
    propensity: float


def choose(spans: SpanDistribution, explore: float, rng: Random) -> Choice:
    """For one question: the best answer, or with probability `explore` one of the rest, by the model's odds.

    Every answer can be shown. Leaving the best out of the draw makes a confident model explore as often as any.
    """
    (action, _), *rest = spans.top(2)[0]
    propensity = 1 - explore if rest else 1.0
    if rng.random() >= propensity:
        others = spans.log_probs.clone()
        others[0, action] = -inf
        [(action, drawn)] = replace(spans, log_probs=others).sample([rng])
        propensity = explore * drawn
    return Choice(spans.answer(0, action), float(spans.log_probs[0, action]), propensity)
