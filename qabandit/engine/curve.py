"""The learning curve: when to judge the model, and its first and latest answers."""

from collections.abc import Collection
from typing import Any

from qabandit.core.components import Stateful
from qabandit.core.records import Answer
from qabandit.engine.loop import Loop
from qabandit.judging.judge import Judge


class Curve(Stateful):
    def __init__(self, judge: Judge, every: int, borders: Collection[int]) -> None:
        self.judge, self.every, self.borders = judge, every, borders
        self.initial: list[Answer] | None = None
        self.latest: list[Answer] | None = None
        self.measured_at = (-1, -1)
        """The interactions and the updates at the latest point."""

    def is_due(self, loop: Loop) -> bool:
        position, _ = self.measured_at
        if loop.position == loop.total:
            return loop.done and self.measured_at != (loop.position, loop.updates)
        at_a_border = loop.position > position and loop.position in self.borders
        return (at_a_border or loop.position // self.every > position // self.every) and not loop.replaying

    def unchanged_answers(self, loop: Loop) -> list[Answer] | None:
        """The latest answers, if the model has taken no step since."""
        return self.latest if loop.updates == self.measured_at[1] else None

    def add_point(self, loop: Loop, answers: list[Answer], are_current: bool = True) -> dict[str, float]:
        """Returns the line of `metrics.jsonl`. Those of the model as it was given are not current."""
        self.latest, self.measured_at = answers, (loop.position, loop.updates if are_current else -1)
        point: dict[str, float] = {"interactions": loop.position, "updates": loop.updates}
        point |= self.judge.score(answers).flattened()
        if loop.position and loop.stream.regret is not None:
            point["regret"] = loop.stream.regret / loop.position
        return point | effort(loop)

    def state_dict(self) -> dict[str, Any]:
        both = {"initial": self.initial, "latest": self.latest}
        rows: dict[str, Any] = {name: answers and [*map(Answer.to_row, answers)] for name, answers in both.items()}
        return rows | {"measured_at": self.measured_at}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.initial, self.latest = (
            state[name] and [*map(Answer.from_row, state[name])] for name in ("initial", "latest")
        )
        self.measured_at = state["measured_at"]


def effort(loop: Loop) -> dict[str, int]:
    """What users were asked to do so far, and what they did."""
    corrected = [item for item in loop.log if item.correction is not None]
    picks = sum(item.is_pick for item in corrected)
    return {
        "asked": loop.asked,
        "answers_read": loop.asked + sum(len(item.alternatives) for item in loop.log),
        "ratings": sum(item.rating is not None for item in loop.log),
        "picks": picks,
        "corrections": len(corrected) - picks,
    }
