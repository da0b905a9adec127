"""Users who are never wrong."""

from random import Random

from pydantic import Field

from qabandit.core.components import Options
from qabandit.core.gold import Example
from qabandit.core.records import Answer
from qabandit.core.reward import Feedback, Reward


class ExactMatch(Reward[Options]):
    def rate(self, answer: Answer, example: Example, rng: Random) -> Feedback:
        rating = example.gold.exact_match(answer.text)
        return Feedback(rating, rating)


class Graded(Reward[Options]):
    def rate(self, answer: Answer, example: Example, rng: Random) -> Feedback:
        rating = example.gold.exact_match(answer.text) or (0.5 if example.gold.f1(answer.text) else 0.0)
        return Feedback(rating, rating)


class F1Options(Options):
    threshold: float | None = Field(None, gt=0, le=1)
    """Rate 1 from this overlap on and 0 below it. By default the overlap itself is the rating."""


class F1(Reward[F1Options]):
    def rate(self, answer: Answer, example: Example, rng: Random) -> Feedback:
        rating = example.gold.f1(answer.text)
        if self.options.threshold is not None:
            rating = float(rating >= self.options.threshold)
        return Feedback(rating, rating)
