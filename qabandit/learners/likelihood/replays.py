"""What a live run trains on again: ratings that waited for the guard, those of users who have gone, and labels.

If it has harmed the model, it starts over on all of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from qabandit.core.learner import epochs_over
from qabandit.core.records import Interaction
from qabandit.learners.likelihood.decline import has_declined
from qabandit.learners.likelihood.drift import has_drifted
from qabandit.learners.likelihood.options import LikelihoodOptions

# The ratings that are judged and replayed, so that both follow users who change.
MEMORY = 4000
BATCHES_BETWEEN_REPLAYS = 10
# The questions of those batches are compared with this many before them.
DRIFT_AMONG = 800
# Answers from before a drift to train on again, for each fresh question.
REHEARSAL = 0.5
# A pick or a correction is a label, and one step does not use it up. Each fresh one brings back this many.
LABELS_AGAIN = 2


@dataclass
class Replays:
    options: LikelihoodOptions
    total: int
    began: int | None
    """The length of the log when the guard first allowed a step."""
    may_start_over: bool
    drifted_at: int = 0
    started_over_at: int = 0

    def plan(self, log: Sequence[Interaction], may_step: bool, rng: Random) -> list[int]:
        """The positions to train on after this batch."""
        if self.began is None:
            if not may_step:
                return []
            self.began = len(log)
            return _remembered(log, rng)
        gap = BATCHES_BETWEEN_REPLAYS * self.options.batch_size
        if len(log) % gap or len(log) == self.total:
            return []
        if has_drifted(log[self.drifted_at : -gap][-DRIFT_AMONG:], log[-gap:]):
            self.drifted_at = len(log) - gap
        if self.drifted_at or len(log) > MEMORY:
            self.may_start_over = False  # Other questions may explain a fall, or ratings would be lost.
        if self.may_start_over and has_declined([item.rating for item in log if item.rating is not None]):
            self.began = self.started_over_at = len(log)
            self.may_start_over = False
            return _remembered(log, rng)
        approved = [at for at in _remembered(log[: self.drifted_at], rng) if log[at].rating or log[at].correction]
        earlier = _remembered(log, rng)
        labels = [at for at in earlier if log[at].correction]
        return [
            *earlier[: round(self.options.replay * gap)],
            *approved[: round(REHEARSAL * gap)],
            *labels[: LABELS_AGAIN * sum(at >= len(log) - gap for at in labels)],
        ]


def _remembered(log: Sequence[Interaction], rng: Random) -> list[int]:
    """The positions of the latest rated interactions, shuffled."""
    first = max(len(log) - MEMORY, 0)
    return [first + position for position in epochs_over(log[first:], 1, rng)]
