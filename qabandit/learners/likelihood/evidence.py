"""Pure functions over a batch of span distributions. Each row is a question, and each column an action."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

from qabandit.core.scoring import plain_words
from qabandit.core.spans import ABSTAIN, SpanDistribution, to_device
from qabandit.learners.likelihood.raters import APART, EXACT, OVERLAPS

# How many of the likeliest spans are searched: for those that read the same, and for the one with the best F1.
ALIKE_AMONG = 12
CONSENSUS_AMONG = 128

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
    weights, candidates = posterior[:, 1:].topk(min(CONSENSUS_AMONG, posterior.shape[1] - 1))
    first, length = candidates // spans.width, candidates % spans.width + 1
    stop = first + length
    shared = stop[:, :, None].minimum(stop[:, None]) - first[:, :, None].maximum(first[:, None])
    f1 = 2 * shared.clamp(min=0) / (length[:, :, None] + length[:, None])
    # The candidates stand in for all the spans.
    scaled = weights * (1 - posterior[:, :1]) / weights.sum(1, keepdim=True).clamp(min=1e-9)
    expected = (f1 * scaled[:, None]).sum(2) * (weights > 0)
    highest, consensus = expected.max(1, keepdim=True)
    log_prob = spans.log_probs[:, 1:].gather(1, candidates.gather(1, consensus))
    return ((expected[:, :1] - highest) * log_prob)[:, 0]
