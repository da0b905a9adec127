"""One loss for all feedback: each rating, pick and correction is evidence about which span is right."""

from collections.abc import Sequence
from math import exp, sqrt
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor

from qabandit.core.learner import Learner, Rated, Setting, epochs_over
from qabandit.core.records import Interaction
from qabandit.core.scoring import f1, plain_words
from qabandit.core.spans import IMPOSSIBLE, SpanDistribution, to_device
from qabandit.learners.likelihood.evidence import beliefs, consensus_loss, evidence_loss, forecast, members, relations
from qabandit.learners.likelihood.guard import HEARD, Guard
from qabandit.learners.likelihood.options import LikelihoodOptions
from qabandit.learners.likelihood.raters import EXACT, expected_ratings, levels
from qabandit.learners.likelihood.replays import MEMORY, Replays

# Adam's first steps rest on few gradients, so the linear schedule rises to its peak over this share of the run.
WARM_UP = 0.05
CONSENSUS_WEIGHT = 4.0
PROVEN = 0.9


class Likelihood(Learner[LikelihoodOptions]):
    rate_multiple = 2.0
    reads_corrections = True

    def __init__(self, options: LikelihoodOptions, setting: Setting) -> None:
        super().__init__(options, setting)
        self.learns_live = not setting.recorded if options.live is None else options.live
        self.negligible = options.negligible
        self.seen = self.rated = 0
        self.awaited: dict[str, tuple[Sequence[float], bool]] = {}
        """For each answer whose feedback has yet to come: its forecast, and whether it was this model's choice."""
        self.heard = np.empty((0, HEARD))
        self.guard = Guard(self.heard, options.error_rate)
        # Under `ask`, the ratings also fall when harder questions are chosen.
        may_start_over = self.learns_live and options.ask == 1
        self.replays = Replays(options, setting.interactions, 0 if self.guard.step else None, may_start_over)

    @property
    def loose_ends(self) -> float:
        """Users who demand an exact match blame every answer that hedges its ends, so a live run would starve."""
        return 0.0 if self.learns_live and self.guard.leniency <= 0.5 else self.guard.loose_ends

    def loss(self, batch: Rated) -> Tensor:
        """-log sum_g p(g) L(g), where L(g) is the chance of this feedback if g is right, plus the consensus term."""
        spans, guard = beliefs(batch.spans), self.guard
        highlighted = members(spans, batch.corrected)
        corrected = highlighted.any(1)
        log_likelihood = self._of_rating(batch, spans).where(~corrected[:, None], IMPOSSIBLE * ~highlighted)
        loss = evidence_loss(spans.log_probs, log_likelihood)
        if self.loose_ends:
            posterior = (spans.log_probs.detach() + log_likelihood).softmax(1)
            loss = loss + CONSENSUS_WEIGHT * self.loose_ends * consensus_loss(spans, posterior)
        # Corrections can make a step larger than the ratings have earned.
        return loss.where(corrected, loss * (guard.trust / guard.support if guard.support else 1))

    def _of_rating(self, batch: Rated, spans: SpanDistribution) -> Tensor:
        """log L(g) for each action, from the users' table."""
        guard, device = self.guard, batch.rating.device
        rejected = members(spans, batch.alternatives) & (batch.rating == 0)[:, None]
        related = relations(spans, batch.shown).masked_fill(rejected, EXACT)
        said = levels(np.array([item.rating for item in batch.interactions]))
        by_relation = to_device(said @ np.log(guard.table).T, device, torch.float32)
        if guard.foreign:
            # That another model chose an answer speaks for it, however unlikely this one finds it.
            expected = forecast(spans, related).clamp(min=1e-30)
            usual = to_device(guard.usual, device, torch.float32)
            by_relation += (1 - guard.foreign + guard.foreign * usual / expected).log()
        return by_relation.gather(1, related)

    def worth_asking(self, spans: SpanDistribution) -> list[float]:
        """The information that a rating gives about the best answer. Until ratings are proven, what tests them."""
        expected = forecast(beliefs(spans), relations(spans, [[action] for action in spans.best()]))
        if self.guard.signal < PROVEN:
            # A slope shows soonest at its two ends.
            return list(np.abs(expected_ratings(expected.cpu().numpy()) - self.guard.stake))
        table = to_device(self.guard.table, expected.device, torch.float32)
        entropy = torch.special.entr
        return list((entropy(expected @ table).sum(1) - expected @ entropy(table).sum(1)).tolist())

    def preview(self, shown: Sequence[Interaction], spans: SpanDistribution) -> None:
        related = relations(spans, [spans.actions(row, item.answer) for row, item in enumerate(shown)])
        agrees = related.gather(1, spans.log_probs.argmax(1, keepdim=True))[:, 0] == EXACT
        for item, expected, own in zip(shown, forecast(beliefs(spans), related).tolist(), agrees.tolist(), strict=True):
            # An answer that was drawn no more readily than this model would draw it says nothing by being shown.
            drawn = item.propensity is not None and item.propensity <= 2 * expected[EXACT]
            self.awaited[item.id] = expected, own or drawn or not self.setting.recorded

    def observe(self, fresh: Sequence[Interaction]) -> None:
        heard = []
        for item in fresh:
            expected, own = self.awaited.pop(item.id, (_from_confidence(item.log_prob), True))
            if (highlight := _highlighted(item)) is not None:
                overlap = f1(item.answer.text, [highlight] if highlight else [], plain_words)
                expected = [overlap == 1, 0 < overlap < 1, overlap == 0]
            if item.rating is not None:
                heard.append([*expected, item.rating, own, len(item.answer.text), highlight is not None])
        self.seen += len(fresh)
        self.rated += len(heard)
        self._remember(heard)

    def _remember(self, heard: Sequence[Sequence[float]]) -> None:
        if heard:
            self.heard = np.concatenate([self.heard, heard])[-MEMORY:]
            self.guard = Guard(self.heard, self.options.error_rate)

    def step_size(self, progress: float, replaying: bool) -> float:
        size = self.guard.step / (2 if self.replays.started_over_at else 1)
        if self.learns_live and self.rated:
            # The ratings that waited are learned at the rates that they would have had.
            catching_up = replaying and self.seen == self.replays.began
            progress = (progress if catching_up else 1) * self.seen / self.setting.interactions
            size *= sqrt(self.rated / self.seen)
        rising = min(0.1 + 0.9 * progress / WARM_UP, 1) if self.options.schedule == "linear" else 1
        return super().step_size(progress, replaying) * rising * size

    def replay_points(self) -> Sequence[int]:
        total, batch = self.setting.interactions, self.options.batch_size
        return [*range(batch, total, batch), total] if self.learns_live else [total]

    def replay(self, log: Sequence[Interaction], rng: Random) -> Sequence[int]:
        if self.learns_live:
            return self.replays.plan(log, self.guard.step > 0, rng)
        return epochs_over(log, self.options.epochs, rng)

    def may_start_over(self) -> bool:
        return self.replays.may_start_over

    def starts_over(self) -> bool:
        return self.replays.started_over_at == self.seen > 0

    def metrics(self) -> dict[str, float]:
        guard = self.guard
        return {
            "error_rate": (guard.false_praise + guard.false_blame) / 2,
            "false_praise": guard.false_praise,
            "false_blame": guard.false_blame,
            "leniency": guard.leniency,
            "signal": guard.signal,
            "guard": guard.step,
            "loose_ends": self.loose_ends,
            "drifted_at": self.replays.drifted_at,
            "started_over_at": self.replays.started_over_at,
        }

    def notes(self) -> list[str]:
        if at := self.replays.started_over_at:
            fell = f"After {at:,} questions the ratings had fallen below the starting model's"
            return [f"{fell}, so the learner went back to that model and halved its steps.", *self._notes_on_steps()]
        return self._notes_on_steps()

    def _notes_on_steps(self) -> list[str]:
        guard = self.guard
        if not self.seen:
            return []
        unproven = guard.signal < PROVEN and guard.support == guard.trust
        if unproven or (not guard.step and guard.support <= guard.room):
            return [
                f"The last {len(self.heard):,} ratings carry no signal: they are too few, nearly all the same, or no "
                "better than a coin toss. So the learner took small steps or none. If you trust them, set "
                "learner.error_rate=0."
            ]
        if guard.room < 0.5:
            return ["Users found little fault with this model's answers, so the learner took small steps or none."]
        if self.options.error_rate is None and max(guard.false_praise, guard.false_blame) >= 0.1:
            return [
                f"Users may praise up to {guard.false_praise:.0%} of the wrong answers, and blame up to "
                f"{guard.false_blame:.0%} of the right ones. The learner allowed for that."
            ]
        return []

    def state_dict(self) -> dict[str, Any]:
        return {
            "tallies": (self.seen, self.rated),
            "replays": (self.replays.began, self.replays.drifted_at),
            "starting_over": (self.replays.may_start_over, self.replays.started_over_at),
            "heard": self.heard.tolist(),
            "awaited": dict(self.awaited),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.seen, self.rated, *_ = state["tallies"]
        self.replays.began, self.replays.drifted_at = state.get("replays", (0, 0))
        # A checkpoint of format 1 has no starting weights to go back to.
        self.replays.may_start_over, self.replays.started_over_at = state.get("starting_over", (False, 0))
        self.awaited, self.heard = dict(state.get("awaited", {})), self.heard[:0]
        # It has only the confidence of each rated answer.
        older = [[*_from_confidence(logged), rating, 1, 1, 0] for logged, rating in state.get("recent", ())]
        self._remember(state.get("heard", older))


def _highlighted(item: Interaction) -> str | None:
    """A correction that was not on offer. A pick is one click, as careless as any rating, and needs the same proof."""
    return None if item.correction is None or item.is_pick else item.correction.text


def _from_confidence(log_prob: float | None) -> tuple[float, float, float]:
    exact = exp(log_prob or 0)
    return exact, (1 - exact) / 2, (1 - exact) / 2
