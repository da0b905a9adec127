"""From a request to an answer that is in the log."""

from dataclasses import asdict, replace
from datetime import UTC, datetime
from math import exp
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple
from uuid import uuid4

from qabandit.core.errors import UserError
from qabandit.core.records import Interaction
from qabandit.reader import Prediction, Reader, checked_question
from qabandit.serve.exploration import Choice, choose
from qabandit.serve.feedback_log import FeedbackLog
from qabandit.serve.messages import Asked

if TYPE_CHECKING:
    from qabandit.core.spans import SpanDistribution

ALTERNATIVES = 3


class Named(NamedTuple):
    name: str
    model: Reader


class Answerer:
    """For one thread."""

    def __init__(self, serving: Named, log: FeedbackLog, explore: float = 0.0) -> None:
        self.serving, self.log, self.explore = serving, log, explore
        self.library = None
        self._rng = Random()

    def answer(self, asked: Asked) -> dict[str, Any]:
        if asked.context is None:
            raise UserError("Give a `context`: this server was started without --docs.")
        question = checked_question(asked.question, asked.context)
        [(choice, others)] = self.serving.model.read([question], lambda spans: [self._choose(spans)])
        shown = Interaction(
            uuid4().hex,
            replace(question, id=question.digest),
            choice.answer,
            None,
            choice.log_prob,
            choice.propensity,
            time=now(),
            model=self.serving.name,
            user=asked.user,
        )
        self.log.record(shown.to_row())
        return {
            "id": shown.id,
            **asdict(Prediction.of(choice.answer, exp(choice.log_prob))),
            "propensity": choice.propensity,
            "context": question.context,
            "document": shown.document,
            "model": shown.model,
            "alternatives": others,
        }

    def _choose(self, spans: SpanDistribution) -> tuple[Choice, list[dict[str, Any]]]:
        choice = choose(spans, self.explore, self._rng)
        [[_, *others]] = spans.distinct(1 + ALTERNATIVES, spans.actions(0, choice.answer)[:1])
        return choice, [spans.answer(0, action).to_row() for action in others]


def short_name(model: str) -> str:
    """A hub name as it is, and a folder's name without the path to it, which is not for clients to see."""
    return Path(model).resolve().name if Path(model).exists() else model


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
