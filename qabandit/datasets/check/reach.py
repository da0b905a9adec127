"""Which answers a model could not give. Windows slide over the whole passage, so only an answer's length counts."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from qabandit.core.backbone import DEFAULT_ANSWER_TOKENS, Backbone, BackboneOptions
from qabandit.core.records import Question, Span
from qabandit.datasets.check.sources import Source
from qabandit.recipe.errors import validated, validated_block
from qabandit.registry.discovery import Registry

# A vocabulary cuts long words into pieces, and Chinese and Japanese into characters.
_LIKELY_TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]{1,10}|\S")
_ENCODED_AT_ONCE = 256

_Answered = list[tuple[Question, Sequence[Span]]]


class Reach:
    """Counts tokens with a model's own tokenizer, or without a model estimates them and loads no torch."""

    def __init__(self, model: str | None, options: dict[str, Any], registry: Registry) -> None:
        self._backbone: Backbone[Any] | None = None
        if model is None:
            self._limit = validated(BackboneOptions, options).max_answer_tokens or DEFAULT_ANSWER_TOKENS
        else:
            from qabandit.models.card import backbone_block
            from qabandit.models.opening import open_model

            block = validated_block("backbone", backbone_block(model, registry) | options, registry)
            self._backbone = open_model(block, untrained=True).backbone
            self._limit = self._backbone.max_answer_tokens

    def unreachable(self, source: Source) -> dict[str, Any]:
        """A question counts if none of its answers can be given."""
        answers = [places for places in source.places if places is not None]
        located = [
            (question, places) for question, places in zip(source.questions, source.places, strict=True) if places
        ]
        backbone, limit = self._backbone, self._limit
        lengths = list(_counted_lengths(located, backbone) if backbone else _estimated_lengths(located))
        too_long = sum(length > limit for length in lengths)
        not_located = len(answers) - len(located) + lengths.count(0)
        return {
            "share": (too_long + not_located) / max(len(answers), 1),
            "too_long": too_long,
            "not_located": not_located,
            "max_answer_tokens": limit,
            "longest_answer_tokens": max(lengths, default=0),
            "estimated": backbone is None,
        }


def _estimated_lengths(located: _Answered) -> Iterator[int]:
    for question, places in located:
        yield min(len(_LIKELY_TOKEN.findall(question.context, *span)) for span in places)


def _counted_lengths(located: _Answered, backbone: Backbone[Any]) -> Iterator[int]:
    for first in range(0, len(located), _ENCODED_AT_ONCE):
        questions, places = zip(*located[first : first + _ENCODED_AT_ONCE], strict=True)
        for encoded, spans in zip(backbone.encode(questions), places, strict=True):
            yield min(filter(None, (len(encoded.cover(span)) for span in spans)), default=0)
