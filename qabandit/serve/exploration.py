"""Which answer to show, and the probability of having shown it."""

from dataclasses import replace
from math import inf
from random import Random
from typing import NamedTuple

from qabandit.core.records import Answer
from qabandit.core.scoring import plain_words
from qabandit.core.spans import SpanDistribution


class Choice(NamedTuple):
    answer: Answer
    log_prob: float
    propensity: float
    tossed: bool = False
    """Whether a coin chose between two models' answers."""
    by_challenger: bool = False


def choose(spans: SpanDistribution, explore: float, rng: Random, challenger: SpanDistribution | None = None) -> Choice:
    """For one question: the best answer, or with probability `explore` one of the rest, by the model's odds.

    Every answer can be shown. Leaving the best out of the draw makes a confident model explore as often as any.
    If a challenger's best answer reads differently, a coin chooses between the two best.
    """
    (best, _), *rest = spans.top(2)[0]
    explore = explore if rest else 0.0
    rival = challenger and _choice(challenger, challenger.best()[0], 0)
    if rival and plain_words(rival.answer.text) == plain_words(spans.answer(0, best).text):
        rival = None
    share = (1 - explore) / (2 if rival else 1)

    # The rival answer can come up in two ways, by the coin and by exploring.
    if rng.random() < explore:
        [(action, odds)] = _without(spans, best).sample([rng])
        return _choice(
            spans, action, explore * odds + (share if rival and rival.answer == spans.answer(0, action) else 0)
        )
    if rival and rng.random() < 0.5:
        same = [action for action in spans.actions(0, rival.answer) if spans.answer(0, action) == rival.answer]
        odds = float(_without(spans, best).log_probs[0].softmax(0)[same].sum()) if explore else 0
        return rival._replace(propensity=share + explore * odds, tossed=True, by_challenger=True)
    return _choice(spans, best, share)._replace(tossed=rival is not None)


def _choice(spans: SpanDistribution, action: int, propensity: float) -> Choice:
    return Choice(spans.answer(0, action), float(spans.log_probs[0, action]), propensity)


def _without(spans: SpanDistribution, action: int) -> SpanDistribution:
    log_probs = spans.log_probs.clone()
    log_probs[0, action] = -inf
    return replace(spans, log_probs=log_probs)
