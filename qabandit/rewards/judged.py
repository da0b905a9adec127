"""The base of users who form their opinion as another reward does, and act on it in their own way."""

from abc import abstractmethod
from collections.abc import Sequence
from random import Random
from typing import Any

from qabandit.core.components import Options
from qabandit.core.gold import Example
from qabandit.core.records import Answer
from qabandit.core.reward import Feedback, Reward
from qabandit.registry.blocks import RewardBlock, named


class JudgedOptions(Options):
    judge: RewardBlock = named("exact-match")
    """The reward that forms the user's opinion."""


class Judged[OptionsT: JudgedOptions](Reward[OptionsT]):
    def __init__(self, options: OptionsT) -> None:
        super().__init__(options)
        self.judge: Reward[Any] = options.judge.build()

    def rate(self, answer: Answer, example: Example, rng: Random) -> Feedback:
        return self.respond([answer], example, rng)

    @abstractmethod
    def respond(self, shown: Sequence[Answer], example: Example, rng: Random) -> Feedback:
        """Draw before the judge does, so that every learner meets the same luck whatever it answers."""

    def state_dict(self) -> dict[str, Any]:
        return self.judge.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.judge.load_state_dict(state)
