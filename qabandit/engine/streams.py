"""Where questions, shown answers and feedback come from: simulated users, or a log of real ones."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from qabandit.core.components import Stateful
from qabandit.core.gold import Example
from qabandit.core.learner import Learner
from qabandit.core.randomness import generator
from qabandit.core.records import Interaction, Question
from qabandit.core.reward import Reward
from qabandit.core.spans import SpanDistribution


class Stream(Stateful, ABC):
    questions: Sequence[Question]
    regret: float | None = None
    """The sum of 1 - clean rating so far, where that is known."""

    def __init__(self) -> None:
        self.unusable: Counter[str] = Counter()
        """Feedback that the model has no action for: on an `answer`, or a `correction`."""

    @abstractmethod
    def show(self, positions: Sequence[int], spans: SpanDistribution, learner: Learner[Any]) -> list[Interaction]:
        """What users see for these questions."""

    @abstractmethod
    def respond(self, position: int, shown: Interaction, asked: bool) -> Interaction:
        """Add what the user says. Called in the order of the stream, however its batches were cut."""


class SimulatedStream(Stream):
    regret: float

    def __init__(self, examples: Sequence[Example], user: Reward[Any], seed: int, labelling: bool = False) -> None:
        """With `labelling`, the user also corrects every answer without fault."""
        super().__init__()
        self.examples, self.user, self.seed, self.labelling = examples, user, seed, labelling
        self.questions = [example.question for example in examples]
        self.regret = 0.0

    def show(self, positions: Sequence[int], spans: SpanDistribution, learner: Learner[Any]) -> list[Interaction]:
        choices = learner.choose(spans, [generator(self.seed, "choice", position) for position in positions])
        firsts, count = [action for action, _ in choices], learner.options.show
        lists = spans.distinct(count, firsts) if count > 1 else [[action] for action in firsts]
        shown = []
        for row, (position, actions, (_, propensity)) in enumerate(zip(positions, lists, choices, strict=True)):
            first, *others = (spans.answer(row, action) for action in actions)
            shown.append(
                Interaction(str(position), self.questions[position], first, None, None, propensity, (*others,))
            )
        return shown

    def respond(self, position: int, shown: Interaction, asked: bool) -> Interaction:
        example, seen = self.examples[position], (shown.answer, *shown.alternatives)
        said = self.user.respond(seen, example, generator(self.seed, "user", position))
        if not all(0 <= rating <= 1 for rating in (said.clean, said.observed or 0)):
            raise ValueError(f"{type(self.user).__name__} gave {said}, but ratings run from 0 to 1.")
        self.regret += 1 - float(said.clean)
        if not asked:
            return replace(shown, alternatives=())
        rating = None if said.observed is None else float(said.observed)
        return replace(shown, rating=rating, correction=example.correction if self.labelling else said.correction)

    def state_dict(self) -> dict[str, Any]:
        return {"regret": self.regret, "user": self.user.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.regret = state["regret"]
        self.user.load_state_dict(state["user"])


class RecordedStream(Stream):
    def __init__(self, log: Sequence[Interaction]) -> None:
        super().__init__()
        self.log = log
        self.questions = [interaction.question for interaction in log]

    def show(self, positions: Sequence[int], spans: SpanDistribution, learner: Learner[Any]) -> list[Interaction]:
        """What was logged, less the feedback that this model can learn nothing from."""
        shown = []
        for row, position in enumerate(positions):
            logged = self.log[position]
            if logged.correction and not spans.actions(row, logged.correction):
                self.unusable["correction"] += 1
                logged = replace(logged, correction=None)
            if logged.rating is not None and not (logged.correction or spans.actions(row, logged.answer)):
                self.unusable["answer"] += 1
                logged = replace(logged, rating=None)
            shown.append(logged)
        return shown

    def respond(self, position: int, shown: Interaction, asked: bool) -> Interaction:
        return shown

    def state_dict(self) -> dict[str, Any]:
        return {"unusable": dict(self.unusable)}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.unusable = Counter(state["unusable"])
