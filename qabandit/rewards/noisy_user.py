"""A user who misclicks, or says nothing."""

from collections.abc import Sequence
from random import Random

from pydantic import Field

from qabandit.core.gold import Example
from qabandit.core.records import Answer
from qabandit.core.reward import Feedback
from qabandit.rewards.judged import Judged, JudgedOptions


class NoisyUserOptions(JudgedOptions):
    flip: float = Field(0.0, ge=0, le=1)
    """The chance that a rating becomes 1 - rating. The user then neither picks nor corrects."""
    false_praise: float | None = Field(None, ge=0, le=1)
    """That chance for ratings below one half, in place of `flip`."""
    false_blame: float | None = Field(None, ge=0, le=1)
    """That chance for ratings of one half or more, in place of `flip`."""
    silence: float = Field(0.0, ge=0, le=1)
    """The chance of no feedback."""


class NoisyUser(Judged[NoisyUserOptions]):
    def respond(self, shown: Sequence[Answer], example: Example, rng: Random) -> Feedback:
        silent, flipped = rng.random(), rng.random()
        judged = self.judge.respond(shown, example, rng)
        if silent < self.options.silence:
            return Feedback(judged.clean, None)
        if judged.observed is None:
            return judged
        chance = self.options.false_praise if judged.observed < 0.5 else self.options.false_blame
        flips = flipped < (self.options.flip if chance is None else chance)
        return Feedback(judged.clean, 1 - judged.observed) if flips else judged
