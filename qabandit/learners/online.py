"""The paper's online learner."""

from typing import TYPE_CHECKING

from qabandit.core.learner import Learner, LearnerOptions, Rated

if TYPE_CHECKING:
    from torch import Tensor


class RewardOptions(LearnerOptions):
    right: float = 1.0
    """The reward for a rating of 1."""
    wrong: float = -0.1
    """The reward for a rating of 0."""

    def reward(self, rating: Tensor) -> Tensor:
        return self.wrong + (self.right - self.wrong) * rating


class Online(Learner[RewardOptions]):
    def loss(self, batch: Rated) -> Tensor:
        """-r * log p(shown)"""
        return -self.options.reward(batch.rating) * batch.log_prob
