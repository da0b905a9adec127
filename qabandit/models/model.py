"""A model as it is served: weights, and a decoding that never changes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched
from pathlib import Path
from typing import Any, Self

from safetensors import SafetensorError

from qabandit.core.backbone import Backbone, Decoding
from qabandit.core.memory import explaining_shortage
from qabandit.core.records import Answer, Question
from qabandit.core.spans import SpanDistribution
from qabandit.models.card import TrainedOn, write_card
from qabandit.models.lanes import ANSWERING_BATCH, read_each
from qabandit.registry.blocks import Block
from qabandit.registry.discovery import Entry
from qabandit.runs.files import replacing


@dataclass(frozen=True, eq=False)
class Model:
    """It answers, and has no optimiser. `open_model` makes one. Use it from one thread at a time."""

    name: str | None
    """What it was opened from, if anything."""
    entry: Entry
    backbone: Backbone[Any]
    trained_on: TrainedOn

    @property
    def decoding(self) -> Decoding:
        return Decoding(abstain=self.backbone.abstain, max_answer_tokens=self.backbone.max_answer_tokens)

    @property
    def block(self) -> Block:
        """The recipe block that opens it again, with every default filled in."""
        return Block(self.entry, self.backbone.options).with_options(model=self.name, **self.decoding.model_dump())

    def with_decoding(self, decoding: Decoding) -> Self:
        """Another model on the same weights."""
        return replace(self, backbone=self.backbone.with_decoding(decoding))

    def read[T](self, questions: Sequence[Question], pick: Callable[[SpanDistribution], Sequence[T]]) -> list[T]:
        """What `pick` makes of each question's whole distribution. It gets several questions at a time."""
        return list(self._read(questions, pick))

    def answers(self, questions: Sequence[Question], advance: Callable[[int], None] = lambda _: None) -> list[Answer]:
        """The most probable answer to each question. `advance` is told how many are done."""
        found = []
        for answer in self._read(questions, _best_answers):
            found.append(answer)
            advance(len(found))
        return found

    def lengths(self, answered: Iterable[tuple[Question, Answer]]) -> Iterator[int]:
        """Each answer's tokens at its shortest place, or 0 if it has no place."""
        for batch in batched(answered, ANSWERING_BATCH, strict=False):
            questions, answers = zip(*batch, strict=True)
            for item, answer in zip(self.backbone.encode(questions), answers, strict=True):
                covers = (item.cover(span) for span in answer.places(item.question.context))
                yield min(filter(None, map(len, covers)), default=0)

    def save(self, folder: Path, taught: Iterable[Question]) -> None:
        """Write the weights and the decoding, and that it has now trained on these questions too."""
        with replacing(folder) as partial:
            partial.mkdir()
            try:
                self.backbone.save(partial)
            except SafetensorError as error:  # Such as a full disk.
                raise OSError(str(error)) from error
            digests = self.trained_on.digests | {digest for question in taught for digest in question.digests}
            write_card(partial, self.block.to_mapping(), digests)

    def _read[T](self, questions: Sequence[Question], pick: Callable[[SpanDistribution], Sequence[T]]) -> Iterator[T]:
        with explaining_shortage(self.backbone.chunk_tokens):
            yield from read_each(self.backbone, questions, lambda chunk: pick(chunk.spans))


def _best_answers(spans: SpanDistribution) -> list[Answer]:
    return [spans.answer(row, action) for row, action in enumerate(spans.best())]
