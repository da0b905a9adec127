"""Which answers a model could not give. Windows slide over the whole passage, so an answer's position is no bar."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from qabandit.core.backbone import DEFAULT_ANSWER_TOKENS, BackboneOptions
from qabandit.core.records import Answer, Question, Span
from qabandit.data_check.sources import Source
from qabandit.reading.offsets import is_whole
from qabandit.recipe.errors import validated, validated_block
from qabandit.registry.discovery import Registry

if TYPE_CHECKING:
    from qabandit.models.model import Model

# A vocabulary cuts long words into pieces, and Chinese and Japanese into characters.
_LIKELY_TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]{1,10}|\S")

type _Answered = tuple[Question, Sequence[Span]]


class Reach:
    """Counts tokens with a model's own tokenizer, or without a model estimates them and loads no torch."""

    def __init__(self, model: str | None, options: dict[str, Any], registry: Registry) -> None:
        self._model: Model | None = None
        if model is None:
            self._limit = validated(BackboneOptions, options).max_answer_tokens or DEFAULT_ANSWER_TOKENS
        else:
            from qabandit.models.card import backbone_block
            from qabandit.models.opening import open_model

            block = validated_block("backbone", backbone_block(model, registry) | options, registry)
            self._model = open_model(block, untrained=True)
            self._limit = self._model.backbone.max_answer_tokens

    def unreachable(self, source: Source) -> dict[str, Any]:
        """A question counts if none of its answers can be given."""
        answerable = sum(places is not None for places in source.places)
        located = sum(map(bool, source.places))
        lengths = list(self._lengths(_in_whole_words(source)))
        counts = {
            "too_long": sum(length > self._limit for length in lengths),
            "inside_a_word": located - len(lengths),
            "not_located": answerable - located + lengths.count(0),
        }
        return {
            "share": sum(counts.values()) / max(answerable, 1),
            **counts,
            "max_answer_tokens": self._limit,
            "longest_answer_tokens": max(lengths, default=0),
            "estimated": self._model is None,
        }

    def _lengths(self, answered: Iterable[_Answered]) -> Iterable[int]:
        """Each question's shortest answer, in tokens."""
        if self._model:
            return self._model.lengths((asked, Answer("", first, tuple(rest))) for asked, (first, *rest) in answered)
        return (min(len(_LIKELY_TOKEN.findall(asked.context, *span)) for span in spans) for asked, spans in answered)


def _in_whole_words(source: Source) -> Iterator[_Answered]:
    for question, places in zip(source.questions, source.places, strict=True):
        if whole := [span for span in places or () if is_whole(span, question.context)]:
            yield question, whole
