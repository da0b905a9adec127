"""Users who point to the right answer: among those shown, or in the passage."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from pydantic import Field

from qabandit.core.gold import Example
from qabandit.core.records import Answer
from qabandit.core.reward import Feedback
from qabandit.rewards.judged import Judged, JudgedOptions


class Chooser(Judged[JudgedOptions]):
    """Picks the answer that the judge rates highest, the earliest of equals, if that rating is above one half."""

    def respond(self, shown: Sequence[Answer], example: Example, rng: Random) -> Feedback:
        opinions = [self.judge.rate(answer, example, rng) for answer in shown]
        if opinions[0].observed is None:
            return opinions[0]
        ratings = [opinion.observed or 0 for opinion in opinions]
        if max(ratings) <= 0.5:
            return Feedback(opinions[0].clean, 0.0)
        best = ratings.index(max(ratings))
        return Feedback(opinions[0].clean, float(best == 0), shown[best])


class CorrectorOptions(JudgedOptions):
    chance: float = Field(0.25, ge=0, le=1)
    """The chance that a user who rated an answer below 1 also highlights the right one."""


class Corrector(Judged[CorrectorOptions]):
    def respond(self, shown: Sequence[Answer], example: Example, rng: Random) -> Feedback:
        willing = rng.random() < self.options.chance
        judged, right = self.judge.respond(shown, example, rng), example.correction
        if not willing or judged.observed in (None, 1) or judged.correction is not None or right is None:
            return judged
        # A person highlights one place, even if the labels know of several.
        return replace(judged, correction=Answer(right.text, right.span))
