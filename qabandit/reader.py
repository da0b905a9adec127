"""The Python API for answering questions. `ask` and `serve` use it too. Torch loads with the first `Reader`."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from threading import Lock
from typing import TYPE_CHECKING

from qabandit.core.errors import UserError
from qabandit.core.records import Answer, Question
from qabandit.reading.limits import PASSAGE_CHARACTERS

if TYPE_CHECKING:
    from qabandit.core.spans import SpanDistribution


@dataclass(frozen=True, slots=True)
class Prediction:
    """`context[start:end] == answer`. "No answer" is empty text, with None for both offsets."""

    answer: str
    start: int | None
    end: int | None
    probability: float
    """The model's confidence. It sums to 1 over all the answers that the model could give."""

    @classmethod
    def of(cls, answer: Answer, probability: float) -> Prediction:
        start, end = answer.span or (None, None)
        return cls(answer.text, start, end, probability)


class Reader:
    """A model that is ready to answer. Threads may share one: they take turns.

    `model` is a hub name, a model folder or a run folder. Keywords are the backbone's options, as in
    `Reader("deepset/tinyroberta-squad2", abstain=True)`. Overrides say the same as the command line does:
    "backbone.abstain=true".
    """

    def __init__(self, model: str | PathLike[str], *overrides: str, **options: object) -> None:
        from qabandit.models.opening import open_model

        keywords = [f"backbone.{name}={json.dumps(value)}" for name, value in options.items() if value is not None]
        self.model = open_model(model, [*keywords, *overrides])
        self._turn = Lock()

    def ask(self, question: str, context: str, top_k: int = 1) -> list[Prediction]:
        """Up to `top_k` answers, the most probable first."""
        return self.ask_many([(question, context)], top_k)[0]

    def ask_many(self, pairs: Iterable[tuple[str, str]], top_k: int = 1) -> list[list[Prediction]]:
        """`ask` for each (question, context), in batches."""
        if top_k < 1:
            raise UserError(f"top_k must be at least 1, not {top_k}.")

        def ranked(spans: SpanDistribution) -> list[list[Prediction]]:
            return [
                [Prediction.of(spans.answer(row, action), probability) for action, probability in top]
                for row, top in enumerate(spans.top(top_k))
            ]

        return self.read([checked_question(question, context) for question, context in pairs], ranked)

    def read[T](self, questions: Sequence[Question], pick: Callable[[SpanDistribution], Sequence[T]]) -> list[T]:
        """What `pick` makes of each question's whole distribution."""
        with self._turn:
            return self.model.read(questions, pick)


def checked_question(question: str, context: str) -> Question:
    """Refuse what could not be read back from a log."""
    for name, text in (("question", question), ("passage", context)):
        if not text.strip():
            raise UserError(f"The {name} is empty.")
        if len(text) > PASSAGE_CHARACTERS:
            raise UserError(f"The {name} has {len(text):,} characters. The limit is {PASSAGE_CHARACTERS:,}.")
    return Question("", question, context)
