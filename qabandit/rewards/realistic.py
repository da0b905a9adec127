"""A user who gives thumbs as people do: often up for a flawed answer, and seldom down for a right one.

Each default is the mean of the shares that people accepted in EVOUNA (Wang et al. 2023) and in NQ301 (Kamalloo et al.
2023). Neither reports silence.
"""

from random import Random

from pydantic import Field

from qabandit.core.components import Options
from qabandit.core.gold import Example
from qabandit.core.records import Answer
from qabandit.core.reward import Feedback, Reward


class RealisticOptions(Options):
    exact: float = Field(0.97, ge=0, le=1)
    """The chance of praise for an exact match."""
    close: float = Field(0.79, ge=0, le=1)
    """That for any other answer with an F1 of 0.5 or more."""
    loose: float = Field(0.63, ge=0, le=1)
    """That for an answer with a lower F1, but a shared word."""
    apart: float = Field(0.18, ge=0, le=1)
    """That for an answer that shares no word with a right one."""
    silence: float = Field(0.2, ge=0, le=1)
    """The chance of no rating."""


class Realistic(Reward[RealisticOptions]):
    def rate(self, answer: Answer, example: Example, rng: Random) -> Feedback:
        options, silent, mood = self.options, rng.random(), rng.random()
        exact, overlap = example.gold.exact_match(answer.text), example.gold.f1(answer.text)
        flawed = options.close if overlap >= 0.5 else options.loose if overlap else options.apart
        praised = mood < (options.exact if exact else flawed)
        return Feedback(exact, None if silent < options.silence else float(praised))
