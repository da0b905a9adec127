"""The default learner: it treats each rating as noisy evidence about whether the shown answer was right."""

import math
from collections import deque
from collections.abc import Sequence
from random import Random
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from qabandit.core.learner import Learner, LearnerOptions, Rated, Setting, epochs_over
from qabandit.core.records import Interaction
from qabandit.core.scoring import words
from qabandit.learners.error_rate import SURPRISE, error_rate

if TYPE_CHECKING:
    from torch import Tensor

# The ratings that the error rate is estimated from and that are replayed, so that both follow users who change.
MEMORY = 4000
BATCHES_BETWEEN_REPLAYS = 10
CANDIDATES = 12
# Adam's first steps rest on few gradients, so the linear schedule rises to its peak over this share of the run.
WARM_UP = 0.05
# Steps shrink once less than this share of the answers is wrong.
CONTENT = 1 / 3


class LikelihoodOptions(LearnerOptions):
    schedule: Literal["linear", "constant"] = "linear"
    """`linear` rises over the first 5% of the run, and then decays to zero."""
    live: bool | None = None
    """Learn while answering. By default true in a simulation, and false on a real log."""
    epochs: int = Field(2, ge=1)
    """Passes over the whole log, when not `live`."""
    boost: float = Field(12.0, gt=0)
    """The learning rate of the model's biases, layer norms and answer head, as a multiple of that of the rest."""
    damping: float = Field(0.3, gt=0)
    """The same for its embeddings and the lowest third of its layers."""
    replay: float = Field(0.0, ge=0)
    """Earlier ratings to train on again for each fresh question, when `live`."""
    blame: float = Field(0.5, gt=0, le=1)
    """The weight of a wrong answer. Below 1, since it often shares its start or its end with the right one."""
    error_rate: float | None = Field(None, ge=0, lt=0.5)
    """How often users rate wrongly. By default estimated from their ratings."""


class Likelihood(Learner[LikelihoodOptions]):
    rate_multiple = 2.0
    reads_corrections = True

    def __init__(self, options: LikelihoodOptions, setting: Setting) -> None:
        super().__init__(options, setting)
        self.learns_live = not setting.recorded if options.live is None else options.live
        self.boost, self.damping = options.boost, options.damping
        self.recent: deque[tuple[float, float]] = deque(maxlen=MEMORY)
        self.seen = self.rated = self.corrected = 0
        self.praise = 0.0
        self.known_error = options.error_rate

    @property
    def error(self) -> float:
        """Unproven ratings get a little trust, which fades: small steps can bring out a signal that is there."""
        if self.known_error is not None:
            return self.known_error
        return 0.5 - 0.15 * math.sqrt(100 / max(self.rated, 100))

    def loss(self, batch: Rated) -> Tensor:
        """-q * log p - blame * (1 - q) * log(1 - p), where q is the chance that the answer was right, given its rating.

        p is the probability of every span that reads as the shown one. No gradient flows through q, which makes this
        a step of expectation maximisation. With faultless users, q is the rating.
        """
        alike = _alike(batch)
        log_p, log_rest = batch.spans.log_prob(alike), batch.spans.log_prob_of_others(alike)
        blame, error = self.options.blame, self.error

        # Lighter blame inflates the model's odds by 1 / blame, which the prior takes out again.
        prior = SURPRISE + (1 - 2 * SURPRISE) * ((log_p - log_rest).detach() + math.log(blame)).sigmoid()
        if_praised = prior * (1 - error) / (prior * (1 - error) + (1 - prior) * error)
        if_blamed = prior * error / (prior * error + (1 - prior) * (1 - error))
        right = batch.rating * if_praised + (1 - batch.rating) * if_blamed
        log_none = batch.spans.log_prob_of_others([[*a, *b] for a, b in zip(alike, batch.alternatives, strict=True)])
        rated = -right * log_p - blame * (1 - right) * log_rest.where(batch.rating > 0, log_none)
        corrected = batch.rating.new_tensor([bool(actions) for actions in batch.corrected]).bool()
        usable = batch.rating.new_tensor([bool(actions) for actions in batch.shown])
        weight = 1 - 2 * error if self.corrected else 1
        return (-batch.spans.log_prob(batch.corrected)).where(corrected, weight * usable * rated)

    def observe(self, fresh: Sequence[Interaction]) -> None:
        plain = [item for item in fresh if item.correction is None]
        pairs = [(item.log_prob or 0, item.rating) for item in plain if item.rating is not None]
        self.corrected += len(fresh) - len(plain)
        self.recent += pairs
        self.seen += len(fresh)
        self.rated += len(pairs)
        self.praise += sum(rating for _, rating in pairs)
        if self.options.error_rate is None:
            self.known_error = error_rate(self.recent)

    def step_size(self, progress: float, replaying: bool) -> float:
        """Adam takes steps of one size whatever a batch tells it, so they shrink where there is less to learn."""
        signal = (1 - 2 * self.error) ** (2 if self.known_error is None else 1)
        if self.learns_live and self.rated:
            progress = self.seen / self.setting.interactions
            heard = math.sqrt(self.rated / self.seen)
            signal *= heard * self._room_to_improve()
        signal = max(signal, min(10 * self.corrected / max(self.seen, 1), 1))
        rising = min(0.1 + 0.9 * progress / WARM_UP, 1) if self.options.schedule == "linear" else 1
        return super().step_size(progress, replaying) * rising * signal

    def _room_to_improve(self) -> float:
        """What little a strong model gets wrong is mostly a matter of taste, and learning from that harms it."""
        error = self.known_error or 0
        wrong = (1 - self.praise / self.rated - error) / (1 - 2 * error)
        return min(max(wrong / CONTENT, 0), 1) ** 3

    def replay_points(self) -> Sequence[int]:
        total, gap = self.setting.interactions, BATCHES_BETWEEN_REPLAYS * self.options.batch_size
        if not self.learns_live:
            return [total]
        return range(gap, total, gap) if self.options.replay else ()

    def replay(self, log: Sequence[Interaction], rng: Random) -> Sequence[int]:
        if not self.learns_live:
            return epochs_over(log, self.options.epochs, rng)
        count = round(self.options.replay * BATCHES_BETWEEN_REPLAYS * self.options.batch_size)
        first = max(len(log) - MEMORY, 0)
        return [first + position for position in epochs_over(log[first:], 1, rng)[:count]]

    def metrics(self) -> dict[str, float]:
        return {"error_rate": self.error}

    def notes(self) -> list[str]:
        if not self.seen or self.corrected:
            return []
        if self.known_error is None:
            return [
                f"The last {len(self.recent):,} ratings carry no signal: they are too few, or no better than a coin "
                "toss. So the learner took only tiny steps. If you trust them, set learner.error_rate=0."
            ]
        if self.error >= 0.05 and self.options.error_rate is None:
            return [f"Up to {self.error:.0%} of the ratings look mistaken, so the learner took smaller steps."]
        return []

    def state_dict(self) -> dict[str, Any]:
        tallies = (self.seen, self.rated, self.praise, self.known_error)
        return {"recent": list(self.recent), "tallies": tallies, "corrected": self.corrected}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.recent = deque(state["recent"], maxlen=MEMORY)
        self.seen, self.rated, self.praise, self.known_error = state["tallies"]
        self.corrected = state.get("corrected", 0)


def _alike(batch: Rated) -> list[list[int]]:
    """The shown actions, and the likely ones that a user would have rated the same, such as "the Rhine" for "Rhine"."""
    found = []
    for row, ranked in enumerate(batch.spans.top(CANDIDATES)):
        shown = words(batch.interactions[row].answer.text)
        same = [action for action, _ in ranked if shown and words(batch.spans.answer(row, action).text) == shown]
        found.append(sorted({*batch.shown[row], *same}))
    return found
