"""The paper's offline learner."""

from collections.abc import Sequence
from random import Random
from typing import TYPE_CHECKING

from pydantic import Field

from qabandit.core.learner import Learner, Rated, epochs_over
from qabandit.core.records import Interaction
from qabandit.learners.online import RewardOptions

if TYPE_CHECKING:
    from torch import Tensor


class OfflineIpsOptions(RewardOptions):
    epochs: int = Field(2, ge=1)
    """Passes over the log in each round."""
    rounds: int = Field(1, ge=1)
    """Cut the stream into this many deployments, and after each train on the whole log so far."""


class OfflineIps(Learner[OfflineIpsOptions]):
    learns_live = False

    def loss(self, batch: Rated) -> Tensor:
        """-clip(p / p0, 0, 1) * r * log p(shown), with no gradient through the weight."""
        weight = (batch.log_prob.detach() - batch.logged_log_prob).clamp(max=0).exp()
        return -weight * self.options.reward(batch.rating) * batch.log_prob

    def replay_points(self) -> Sequence[int]:
        rounds = self.options.rounds
        return [self.setting.interactions * done // rounds for done in range(1, rounds + 1)]

    def replay(self, log: Sequence[Interaction], rng: Random) -> Sequence[int]:
        return epochs_over(log, self.options.epochs, rng)
