"""Pure functions over a batch of span distributions. Each row is a question, and each column an action."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from qabandit.core.scoring import plain_words
from qabandit.core.spans import ABSTAIN, IMPOSSIBLE, SpanDistribution, to_device
from qabandit.learners.likelihood.raters import APART, EXACT, OVERLAPS

# How many of the likeliest spans are searched for those that read the same.
ALIKE_AMONG = 12

type Actions = Sequence[Sequence[int]]


def beliefs(spans: SpanDistribution) -> SpanDistribution:
    """Whether there is an answer, apart from which: odds(none) = p(none) / p(best) * sqrt(p(best | an answer)).

    Decoding abstains when "no answer" beats the best span, so a model that holds these beliefs abstains when the odds
    exceed that square root, which is near the best span's expected F1. Under one softmax the bar would be its chance of
    an exact match, and a model that is sure that there is an answer, but not of its ends, would abstain.
    """
    if not spans.abstain:
        return spans
    blank, scores = spans.log_probs[:, :1], spans.log_probs[:, 1:]
    answers = scores.log_softmax(1)
    odds = blank - scores.amax(1, keepdim=True) + answers.amax(1, keepdim=True) / 2
    return replace(spans, log_probs=torch.cat([logsigmoid(odds), logsigmoid(-odds) + answers], dim=1))


def members(spans: SpanDistribution, actions: Actions) -> Tensor:
    """True at each question's `actions`."""
    table = spans.log_probs
    cells = [row * table.shape[1] + action for row, chosen in enumerate(actions) for action in chosen]
    nothing = table.new_zeros(table.numel(), dtype=torch.bool)
    return nothing.index_fill(0, to_device(cells, table.device), True).view_as(table)


def relations(spans: SpanDistribution, shown: Actions) -> Tensor:
    """How the shown answer would relate to each action, were that the right one: EXACT, OVERLAPS or APART."""
    covered = np.zeros((len(spans), (spans.log_probs.shape[1] - 1) // spans.width + spans.width - 1), dtype=bool)
    for row, actions in enumerate(shown):
        for first, extra in (divmod(action - 1, spans.width) for action in actions if action != ABSTAIN):
            covered[row, first : first + extra + 1] = True
    touches = to_device(covered, spans.log_probs.device).unfold(1, spans.width, 1).cumsum(2) > 0
    exact = members(spans, _alike(spans, shown))
    return torch.where(pad(touches.flatten(1), (1, 0)), OVERLAPS, APART).masked_fill(exact, EXACT)


def _alike(spans: SpanDistribution, shown: Actions) -> Actions:
    """The shown actions, and the likely ones that a user would have rated the same, such as "the Rhine" for "Rhine"."""
    found = []
    for row, (actions, ranked) in enumerate(zip(shown, spans.top(ALIKE_AMONG), strict=True)):
        texts = [plain_words(spans.answer(row, action).text) for action in actions[:1]]
        found.append([*actions, *(other for other, _ in ranked if plain_words(spans.answer(row, other).text) in texts)])
    return found


def forecast(spans: SpanDistribution, related: Tensor) -> Tensor:
    """The probability of each of the three relations. It has no gradient."""
    probabilities = spans.log_probs.detach().exp()
    return torch.stack([(probabilities * (related == kind)).sum(1) for kind in (EXACT, OVERLAPS, APART)], dim=1)


def evidence_loss(log_probs: Tensor, log_likelihood: Tensor) -> Tensor:
    """-log sum_g p(g) L(g). Its gradient in the scores is the prior less the posterior."""
    return -(log_probs + log_likelihood).logsumexp(1)


def consensus_loss(spans: SpanDistribution, posterior: Tensor) -> Tensor:
    """-(U(c) - U(m)) * log p(c), with no gradient through U, a span's expected F1 under the posterior.

    m is the posterior's likeliest span and c the one with the highest U, so this is 0 where they agree. Where answers
    are long and their ends uncertain, the likeliest span is a single word, and this keeps the model from showing it.
    """
    log_probs = spans.log_probs[:, 1:]
    expected = expected_f1(posterior[:, 1:], spans.width) * (log_probs > IMPOSSIBLE / 2)
    highest, consensus = expected.max(1, keepdim=True)
    likeliest = expected.gather(1, posterior[:, 1:].argmax(1, keepdim=True))
    return ((likeliest - highest) * log_probs.gather(1, consensus))[:, 0]


def expected_f1(probabilities: Tensor, width: int) -> Tensor:
    """Each span's F1 in tokens, averaged over all the spans that may be right, in time linear in the passage."""
    by_first = probabilities.unflatten(1, (-1, width))
    lengths = torch.arange(1, width + 1, device=by_first.device)
    tokens = torch.arange(by_first.shape[1], device=by_first.device)[:, None]
    # The chance that the right span has this length and covers this token.
    begun = pad(by_first.cumsum(1), (0, 0, 1, 0))
    covers = begun[:, 1:] - begun.gather(1, (tokens + 1 - lengths).clamp(min=0).expand_as(by_first))
    # What the tokens before this one would add to the F1 of an answer of this length.
    earned = pad((covers @ (2 / (lengths[:, None] + lengths))).cumsum(1), (0, 0, 1, 0))
    stops = (tokens + lengths).clamp(max=len(tokens)).expand_as(by_first)
    return (earned.gather(1, stops) - earned[:, :-1]).flatten(1)
