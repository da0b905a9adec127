"""The right answers. Only datasets, simulated users, the warm start and the evaluation import this."""

from dataclasses import dataclass

from qabandit.core.records import NO_ANSWER, Answer, Question, Span
from qabandit.core.scoring import exact_match, f1, plain_words


@dataclass(frozen=True, slots=True)
class Gold:
    texts: tuple[str, ...]
    """Every accepted answer, for scoring. Empty when the passage has no answer."""
    spans: tuple[Span, ...] = ()
    """Where those answers stand, for supervised training. May be empty when none could be located."""

    @property
    def answerable(self) -> bool:
        return bool(self.texts)

    def exact_match(self, answer: str) -> float:
        """As a person would judge it. The official scorer also accepts "." or "the" for "A"."""
        return exact_match(answer, self.texts, plain_words)

    def f1(self, answer: str) -> float:
        """The token overlap, with the same difference from the official scorer."""
        return f1(answer, self.texts, plain_words)


@dataclass(frozen=True, slots=True)
class Example:
    question: Question
    gold: Gold

    @property
    def correction(self) -> Answer | None:
        """What a faultless user would highlight. None if no accepted answer could be located."""
        if not self.gold.spans:
            return None if self.gold.answerable else NO_ANSWER
        first, *others = self.gold.spans
        return Answer(self.question.context[first.start : first.end], first, tuple(others))
