"""Users who form an opinion as their judge does, and do not always report it."""

from collections.abc import Sequence
from random import Random
from typing import Any

from qabandit.api import Answer, Example, Feedback, Field, Options, Reward, RewardBlock, named


class JudgedOptions(Options):
    judge: RewardBlock = named("exact-match")
    """The reward that forms the user's opinion."""


class ComplainerOptions(JudgedOptions):
    when_unhappy: float = Field(0.8, ge=0, le=1)
    """The chance of giving a rating that is below one half."""
    when_happy: float = Field(0.1, ge=0, le=1)
    """The chance of giving any other rating."""


class Complainer(Reward[ComplainerOptions]):
    def __init__(self, options: ComplainerOptions) -> None:
        super().__init__(options)
        self.judge: Reward[Any] = options.judge.build()

    def rate(self, answer: Answer, example: Example, rng: Random) -> Feedback:
        return self.respond([answer], example, rng)

    def respond(self, shown: Sequence[Answer], example: Example, rng: Random) -> Feedback:
        urge = rng.random()
        opinion = self.judge.respond(shown, example, rng)
        unhappy = opinion.observed is not None and opinion.observed < 0.5
        speaks = urge < (self.options.when_unhappy if unhappy else self.options.when_happy)
        return opinion if speaks else Feedback(opinion.clean, None)

    def state_dict(self) -> dict[str, Any]:
        return {"judge": self.judge.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.judge.load_state_dict(state["judge"])


class TiringOptions(JudgedOptions):
    half_life: float = Field(100, gt=0)
    """The questions after which the chance of paying attention has halved."""
    sitting: int | None = Field(300, ge=1)
    """The questions after which a rest restores full attention. `null` is no rest."""
    careless: float = Field(0.3, ge=0, le=1)
    """The chance that a user who is not paying attention clicks at random, instead of saying nothing."""


class Tiring(Reward[TiringOptions]):
    def __init__(self, options: TiringOptions) -> None:
        super().__init__(options)
        self.judge: Reward[Any] = options.judge.build()
        self.since_rest = 0

    def rate(self, answer: Answer, example: Example, rng: Random) -> Feedback:
        return self.respond([answer], example, rng)

    def respond(self, shown: Sequence[Answer], example: Example, rng: Random) -> Feedback:
        # Drawn first and always, so that every learner meets the same lapses whatever it answers.
        attentive = rng.random() < 0.5 ** (self.since_rest / self.options.half_life)
        careless, click = rng.random() < self.options.careless, float(rng.random() < 0.5)
        self.since_rest = 0 if self.since_rest + 1 == self.options.sitting else self.since_rest + 1
        opinion = self.judge.respond(shown, example, rng)
        return opinion if attentive else Feedback(opinion.clean, click if careless else None)

    def state_dict(self) -> dict[str, Any]:
        return {"since_rest": self.since_rest, "judge": self.judge.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.since_rest = state["since_rest"]
        self.judge.load_state_dict(state["judge"])
