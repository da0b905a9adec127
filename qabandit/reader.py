"""The Python API for answering questions. `ask` uses it too. Torch loads with the first `Reader`."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from threading import Lock
from typing import TYPE_CHECKING, Any, overload

from qabandit.core.errors import UserError
from qabandit.core.records import Answer, Question
from qabandit.reading.limits import PASSAGE_CHARACTERS
from qabandit.recipe.draft import Draft
from qabandit.recipe.errors import validated_block
from qabandit.registry.blocks import Block
from qabandit.retrievers.found import Found
from qabandit.retrievers.library import Library

if TYPE_CHECKING:
    from qabandit.core.spans import SpanDistribution

type AnyPath = str | PathLike[str]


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
        return Prediction(answer.text, start, end, probability)


@dataclass(frozen=True, slots=True)
class Citation(Prediction):
    """An answer from documents."""

    context: str
    """The passage that it stands in. Empty for "no answer"."""
    document: dict[str, Any] | None
    """The passage's `source`, `heading` and `page`."""


class Reader:
    """A model that is ready to answer. Threads may share one: they take turns.

    `model` is a hub name, a model folder or a run folder. `docs` is a folder or a file in which to find the passages,
    and `plugins` are Python files with a backbone or a retriever. Other keywords are the backbone's options, as in
    `Reader("deepset/tinyroberta-squad2", abstain=True)`. Overrides say the same as the command line does:
    "backbone.abstain=true" or "retrieval.passages=5".
    """

    def __init__(
        self,
        model: AnyPath,
        *overrides: str,
        docs: AnyPath | None = None,
        plugins: AnyPath | Iterable[AnyPath] = (),
        **options: object,
    ) -> None:
        files = [fspath(file) for file in ([plugins] if isinstance(plugins, str | PathLike) else plugins)]
        keywords = {"plugins": files or None} | {f"backbone.{name}": value for name, value in options.items()}
        given = [
            f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in keywords.items() if value is not None
        ]
        retriever, for_model = split_overrides([*given, *overrides])
        if retriever and docs is None:
            raise UserError("`retrieval` needs documents to search. Give them with --docs.")
        self.library = None if docs is None else Library(docs, retriever)

        from qabandit.models.opening import open_model

        self.model = open_model(model, for_model)
        self._turn = Lock()

    @overload
    def ask(self, question: str, context: str, top_k: int = 1) -> list[Prediction]: ...
    @overload
    def ask(self, question: str, context: None = None, top_k: int = 1) -> list[Citation]: ...
    def ask(self, question: str, context: str | None = None, top_k: int = 1) -> Sequence[Prediction]:
        """Up to `top_k` answers, the most probable first. With no context, they come from the documents."""
        return self.ask_many([(question, context)], top_k)[0]

    def ask_many(self, pairs: Iterable[tuple[str, str | None] | str], top_k: int = 1) -> list[list[Prediction]]:
        """`ask` for each (question, context), or for each question alone, in batches."""
        if top_k < 1:
            raise UserError(f"top_k must be at least 1, not {top_k}.")
        asked = [(pair, None) if isinstance(pair, str) else pair for pair in pairs]
        if self.library is not None and any(context is None for _, context in asked):
            self.library.refresh()
        items = [self._find(text) if context is None else checked_question(text, context) for text, context in asked]

        def ranked(spans: SpanDistribution) -> list[list[Prediction]]:
            return [
                [Prediction.of(spans.answer(row, action), probability) for action, probability in top]
                for row, top in enumerate(spans.top(top_k))
            ]

        with self._turn:
            answers = self.model.read([item.question if isinstance(item, Found) else item for item in items], ranked)
        return [
            [_cited(prediction, item) for prediction in top] if isinstance(item, Found) else top
            for item, top in zip(items, answers, strict=True)
        ]

    def _find(self, text: str) -> Found:
        if self.library is None:
            raise UserError("Give the question's passage, or open the reader with `docs=`.")
        return self.library.find(checked_text("question", text))


def _cited(prediction: Prediction, found: Found) -> Citation:
    if prediction.start is None or prediction.end is None:
        return Citation("", None, None, prediction.probability, "", None)
    passage, offset = found.passage_at(prediction.start)
    start, end = prediction.start - offset, prediction.end - offset
    return Citation(prediction.answer, start, end, prediction.probability, passage.text, passage.document)


def split_overrides(overrides: Sequence[str]) -> tuple[Block | None, list[str]]:
    """The retriever that the `retrieval` overrides choose, if there are any, and the others, for `open_model`."""
    draft = Draft().override(overrides)
    others = [override for override in overrides if not override.startswith(("retrieval=", "retrieval."))]
    if (chosen := draft.mapping.get("retrieval")) is None:
        return None, others
    block = {"use": "bm25", **chosen} if isinstance(chosen, dict) else chosen
    return validated_block("retriever", block, draft.registry()), others


def checked_question(question: str, context: str) -> Question:
    return Question("", checked_text("question", question), checked_text("passage", context))


def checked_text(name: str, text: str) -> str:
    """Refuse what could not be read back from a log."""
    if not text.strip():
        raise UserError(f"The {name} is empty.")
    if len(text) > PASSAGE_CHARACTERS:
        raise UserError(f"The {name} has {len(text):,} characters. The limit is {PASSAGE_CHARACTERS:,}.")
    return text
