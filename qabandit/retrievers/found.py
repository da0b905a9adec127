"""A question with the passages that were retrieved for it."""

from dataclasses import dataclass
from typing import Any, Self

from qabandit.core.records import PASSAGE_BREAK, Answer, Question
from qabandit.reading.documents.passages import Passage


@dataclass(frozen=True)
class Found:
    question: Question
    """Its context is the passages, joined with `PASSAGE_BREAK`. It is empty if nothing matched."""
    passages: tuple[Passage, ...]
    """The best first."""

    @classmethod
    def of(cls, text: str, passages: tuple[Passage, ...], id: str = "") -> Self:
        return cls(Question(id, text, PASSAGE_BREAK.join(passage.text for passage in passages)), passages)

    def passage_at(self, position: int) -> tuple[Passage, int]:
        """The passage that holds this character of the context, and where in the context it starts."""
        rank = self.question.context.count(PASSAGE_BREAK, 0, position)
        return self.passages[rank], sum(len(passage.text) + len(PASSAGE_BREAK) for passage in self.passages[:rank])

    def document(self, answer: Answer) -> dict[str, Any] | None:
        """The `source`, `heading` and `page` of an answer in this context. None for "no answer"."""
        return self.passage_at(answer.span.start)[0].document if answer.span else None
