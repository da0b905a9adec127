"""Learning from corrections alone. A label is a correction by a faultless user."""

from typing import TYPE_CHECKING

from qabandit.core.learner import Learner, LearnerOptions, Rated

if TYPE_CHECKING:
    from torch import Tensor


class Supervised(Learner[LearnerOptions]):
    rate_multiple = 2.0
    reads_corrections = True
    is_ceiling = True

    def loss(self, batch: Rated) -> Tensor:
        """-log p(the correction), and 0 without one."""
        log_prob = batch.spans.log_prob(batch.corrected)
        return -log_prob * log_prob.new_tensor([bool(actions) for actions in batch.corrected])
