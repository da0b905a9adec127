"""The policy: one softmax over the valid spans of each question's whole passage."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from qabandit.core.encoded import Encoded
from qabandit.core.records import NO_ANSWER, Answer, Span
from qabandit.core.scoring import plain_words

# Finite, so that 0 * log 0 is 0 in entropies and divergences and no gradient turns into NaN.
IMPOSSIBLE = -1e9

# Most of the likely spans overlap a likelier one.
CANDIDATES_PER_DISTINCT = 40

ABSTAIN = 0
"""The action that means "no answer". Action `1 + first * width + extra` is the tokens `first` to `first + extra`."""


def to_device(values: object, device: torch.device, dtype: torch.dtype = torch.long) -> Tensor:
    """Copy numbers from the host without waiting for the work that the device has queued."""
    return torch.as_tensor(values, dtype=dtype).to(device, non_blocking=device.type == "cuda")


@dataclass(frozen=True)
class SpanDistribution:
    """One row for each question and one column for each action."""

    log_probs: Tensor
    encoded: Sequence[Encoded]
    width: int
    """The most tokens in an answer."""
    abstain: bool

    @classmethod
    def from_scores(cls, encoded: Sequence[Encoded], scores: Tensor, no_answer: Tensor | None) -> SpanDistribution:
        """From `scores[question, first token, extra tokens]`, padded with anything, and `no_answer[question]`."""
        _, longest, width = scores.shape
        possible = _possible(encoded, longest, width, scores.device).flatten(1)
        spans = scores.float().flatten(1).where(possible, IMPOSSIBLE)
        # A passage without a possible span leaves nothing else to say.
        first = torch.where(possible.any(1), IMPOSSIBLE, 0.0) if no_answer is None else no_answer.float()
        return cls(torch.cat([first[:, None], spans], dim=1).log_softmax(1), encoded, width, no_answer is not None)

    @classmethod
    def from_boundaries(
        cls, encoded: Sequence[Encoded], start: Tensor, end: Tensor, no_answer: Tensor | None, max_tokens: int
    ) -> SpanDistribution:
        """From `start[question, token]` and `end[question, token]`: a span scores the sum of the two."""
        width = min(max_tokens, start.shape[1])
        return cls.from_scores(encoded, start[:, :, None] + pad(end, (0, width - 1)).unfold(1, width, 1), no_answer)

    def __len__(self) -> int:
        return len(self.encoded)

    def rows(self, rows: Sequence[int]) -> SpanDistribution:
        """The distributions of some of the questions."""
        log_probs = self.log_probs[to_device(rows, self.log_probs.device)]
        return SpanDistribution(log_probs, [self.encoded[row] for row in rows], self.width, self.abstain)

    def answer(self, row: int, action: int) -> Answer:
        if action == ABSTAIN:
            return NO_ANSWER
        item = self.encoded[row]
        first, extra = divmod(action - 1, self.width)
        span = Span(int(item.starts[first]), int(item.ends[first + extra]))
        return Answer(item.question.context[span.start : span.end], span)

    def actions(self, row: int, *answers: Answer) -> list[int]:
        """The actions that show any of these answers. Empty if none can be shown, such as one that is too long."""
        item = self.encoded[row]
        covers = (item.cover(span) for answer in answers for span in answer.places(item.question.context))
        found = {
            cover.start * self.width + len(cover)
            for cover in covers
            if 0 < len(cover) <= self.width and not any(first in cover[1:] for first in item.later_passages)
        }
        if self.abstain and any(not answer.text for answer in answers):
            found.add(ABSTAIN)
        return sorted(found)

    def log_prob(self, actions: Sequence[Sequence[int]]) -> Tensor:
        """For each question, the log of the total probability of its actions."""
        most = max(1, *map(len, actions))
        table = to_device([[*chosen, *[-1] * (most - len(chosen))] for chosen in actions], self.log_probs.device)
        return self.log_probs.gather(1, table.clamp(min=0)).masked_fill(table < 0, IMPOSSIBLE).logsumexp(1)

    def log_prob_of_others(self, actions: Sequence[Sequence[int]]) -> Tensor:
        """log(1 - p) for the p of `log_prob`, exact even where p rounds to 1."""
        columns = self.log_probs.shape[1]
        cells = [row * columns + action for row, chosen in enumerate(actions) for action in chosen]
        others = self.log_probs.flatten().index_fill(0, to_device(cells, self.log_probs.device), IMPOSSIBLE)
        return others.view_as(self.log_probs).logsumexp(1)

    def entropy(self) -> Tensor:
        return -(self.log_probs.exp() * self.log_probs).sum(1)

    def best(self) -> list[int]:
        return self.log_probs.argmax(1).tolist()

    def top(self, k: int) -> list[list[tuple[int, float]]]:
        """For each question, up to `k` (action, probability) pairs, the most probable first. Ties go as in `best`."""
        table = self.log_probs.detach().float().cpu()
        # The bits of a positive float sort as it does, which leaves room below them for the action.
        keys = table.abs().view(torch.int32).long() << 32 | torch.arange(table.shape[1])
        actions = keys.topk(min(k, table.shape[1]), largest=False).indices
        log_probs = table.gather(1, actions)
        counts = (log_probs > IMPOSSIBLE / 2).sum(1).tolist()
        ranked = zip(actions.tolist(), log_probs.exp().tolist(), counts, strict=True)
        return [list(zip(row, probabilities, strict=True))[:count] for row, probabilities, count in ranked]

    def distinct(self, k: int, firsts: Sequence[int] | None = None) -> list[list[int]]:
        """For each question, up to `k` likely actions that share no character and do not read the same.

        Each list starts with the question's action in `firsts`, or else with its best.
        """
        found = []
        for row, ranked in enumerate(self.top(CANDIDATES_PER_DISTINCT * k)):
            kept: dict[int, Answer] = {}
            for action in [*([firsts[row]] if firsts else []), *(action for action, _ in ranked)]:
                answer = self.answer(row, action)
                if not any(_confusable(answer, other) for other in kept.values()):
                    kept[action] = answer
                if len(kept) == k:
                    break
            found.append(list(kept))
        return found

    def sample(self, rngs: Sequence[Random], temperature: float = 1.0) -> list[tuple[int, float]]:
        """For each question, a drawn action and the probability of drawing it."""
        probabilities = (self.log_probs.detach().cpu().double() / temperature).softmax(1)
        cumulative = probabilities.cumsum(1)
        draws = torch.tensor([[rng.random()] for rng in rngs], dtype=torch.double) * cumulative[:, -1:]
        actions = torch.searchsorted(cumulative, draws, right=True)
        return list(zip(actions[:, 0].tolist(), probabilities.gather(1, actions)[:, 0].tolist(), strict=True))


def _possible(encoded: Sequence[Encoded], longest: int, width: int, device: torch.device) -> Tensor:
    """Whether each [question, first token, extra tokens] is whole words of one passage."""
    # Each token's passage, or where no answer may start or end, a number that matches nothing.
    opens = np.full((len(encoded), longest), -1)
    closes = np.full((len(encoded), longest + width - 1), -2)
    for row, item in enumerate(encoded):
        tokens = len(item.starts)
        opens[row, :tokens] = closes[row, :tokens] = np.searchsorted(item.later_passages, np.arange(tokens), "right")
        inside = np.fromiter(item.inside_words, dtype=np.int64)
        opens[row, inside], closes[row, inside - 1] = -1, -2
    return to_device(opens, device)[:, :, None] == to_device(closes, device).unfold(1, width, 1)


def _confusable(one: Answer, other: Answer) -> bool:
    overlap = one.span and other.span and one.span.start < other.span.end and other.span.start < one.span.end
    return bool(overlap) or plain_words(one.text) == plain_words(other.text)
