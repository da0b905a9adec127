"""Several simulated users behind one stream of questions."""

from collections.abc import Sequence
from random import Random
from typing import Any

from qabandit.api import Answer, Example, Feedback, Field, Options, Reward, RewardBlock

_PERSONAS: Any = [{"user": "forgiving"}, {"user": "complainer"}, {"user": "tiring"}]


class Member(Options):
    user: RewardBlock
    """Any reward."""
    share: float = Field(1, gt=0)
    """This member's share of the questions, relative to the others'."""


class PopulationOptions(Options):
    members: list[Member] = Field(_PERSONAS, min_length=1)
    """Each question goes to one of them, and only that one's state changes."""


class Population(Reward[PopulationOptions]):
    def __init__(self, options: PopulationOptions) -> None:
        super().__init__(options)
        self.users: list[Reward[Any]] = [member.user.build() for member in options.members]

    def rate(self, answer: Answer, example: Example, rng: Random) -> Feedback:
        return self.respond([answer], example, rng)

    def respond(self, shown: Sequence[Answer], example: Example, rng: Random) -> Feedback:
        (user,) = rng.choices(self.users, [member.share for member in self.options.members])
        return user.respond(shown, example, rng)

    def state_dict(self) -> dict[str, Any]:
        return {"users": [user.state_dict() for user in self.users]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for user, own in zip(self.users, state["users"], strict=True):
            user.load_state_dict(own)
