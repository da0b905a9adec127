"""The contract of a simulated user."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from qabandit.core.components import Options, Stateful
from qabandit.core.gold import Example
from qabandit.core.records import Answer


@dataclass(frozen=True, slots=True)
class Feedback:
    clean: float
    """What the answer deserved, from 0 to 1. It counts toward regret and never reaches the learner."""
    observed: float | None
    """What the user said, or None for silence."""
    correction: Answer | None = None
    """The answer that the user picked or highlighted as the right one."""


class Reward[OptionsT: Options](Stateful, ABC):
    """A simulated user, who knows the right answer and says how good the shown one was."""

    def __init__(self, options: OptionsT) -> None:
        self.options = options

    @abstractmethod
    def rate(self, answer: Answer, example: Example, rng: Random) -> Feedback:
        """Called once for each question, from one thread. Take all randomness from `rng`."""

    def respond(self, shown: Sequence[Answer], example: Example, rng: Random) -> Feedback:
        """Feedback on the first of the answers shown. Under `learner.show` there are several, and a user who is not
        content with the first rates the others in turn, and picks the first that is right.
        """
        feedback = self.rate(shown[0], example, rng)
        if feedback.observed in (None, 1) or feedback.correction is not None:
            return feedback
        right = (other for other in shown[1:] if self.rate(other, example, rng).observed == 1)
        return replace(feedback, correction=next(right, None))
