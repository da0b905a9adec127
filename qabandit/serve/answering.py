"""From a request to an answer that is in the log."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import exp
from random import Random
from typing import Any, NamedTuple
from uuid import uuid4

import torch

from qabandit.core.errors import UserError
from qabandit.core.records import Interaction, Question
from qabandit.core.spans import SpanDistribution
from qabandit.models.model import Model
from qabandit.reader import checked_question, checked_text
from qabandit.retrievers.found import Found
from qabandit.retrievers.library import Library
from qabandit.serve.entries import Pairing, now
from qabandit.serve.exploration import choose
from qabandit.serve.feedback_log import FeedbackLog
from qabandit.serve.messages import Asked

ALTERNATIVES = 3


class Named(NamedTuple):
    name: str
    model: Model

    def read(self, question: Question) -> SpanDistribution:
        return self.model.read([question], lambda spans: [spans])[0]


class Lineup(NamedTuple):
    """The models that answer now."""

    serving: Named
    challenger: Named | None = None
    threads: int | None = None
    """The cores that answering may use, if it has to share them."""


@dataclass(frozen=True)
class Answerer:
    """Call `answer` from one thread."""

    lineup: Callable[[], Lineup]
    log: FeedbackLog
    explore: float = 0.0
    library: Library | None = None
    rng: Random = field(default_factory=Random)

    def answer(self, asked: Asked) -> dict[str, Any]:
        question, found = self._question(asked)
        serving, challenger, threads = self.lineup()
        if threads and threads != torch.get_num_threads():
            torch.set_num_threads(threads)
        spans, rival = serving.read(question), challenger and _if_it_can(challenger, question)
        choice = choose(spans, self.explore, self.rng, rival)
        name = serving.name
        if challenger and rival and choice.by_challenger:
            name, spans = challenger.name, rival

        row = Interaction(
            uuid4().hex,
            replace(question, id=question.digest),
            choice.answer,
            rating=None,
            log_prob=choice.log_prob,
            propensity=choice.propensity,
            document=found.document(choice.answer) if found else None,
            time=now(),
            model=name,
            user=asked.user,
        ).to_row()
        if challenger and choice.tossed:
            row["trial"] = Pairing(challenger.name, serving.name)._asdict()
        self.log.record(row)

        [[_, *others]] = spans.distinct(1 + ALTERNATIVES, spans.actions(0, choice.answer)[:1])
        reply = {
            key: row.get(key) for key in ("id", "answer", "start", "end", "propensity", "context", "document", "model")
        }
        alternatives = [spans.answer(0, action).to_row() for action in others]
        return reply | {"probability": exp(choice.log_prob), "alternatives": alternatives}

    def _question(self, asked: Asked) -> tuple[Question, Found | None]:
        if asked.context is not None:
            return checked_question(asked.question, asked.context), None
        if self.library is None:
            raise UserError("Give a `context`: this server was started without --docs.")
        found = self.library.find(checked_text("question", asked.question))
        if not found.passages:
            raise UserError("No document has any of the question's words. Try other words.")
        return found.question, found


def _if_it_can(challenger: Named, question: Question) -> SpanDistribution | None:
    """A challenger that fails costs the user nothing, and its trial runs out."""
    try:
        return challenger.read(question)
    except Exception as error:
        logging.getLogger(__name__).error("%s failed to answer: %r", challenger.name, error)
        return None
