"""The contract of whatever scores and compares models."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

from qabandit.core.records import Answer, Question
from qabandit.judging.verdict import Comparison, Scores


class Judge(ABC):
    """It has questions, and is given a model's answers to them, in the same order."""

    questions: Sequence[Question]

    @abstractmethod
    def score(self, answers: Sequence[Answer]) -> Scores: ...

    @abstractmethod
    def compare(self, old: Sequence[Answer], new: Sequence[Answer]) -> Comparison: ...

    def notes(self, old: Sequence[Answer], new: Sequence[Answer]) -> list[str]:
        """What a reader of the comparison should know."""
        return []

    def side_by_side(self, old: Sequence[Answer], new: Sequence[Answer]) -> Iterable[dict[str, Any]]:
        """The lines of `answers.jsonl`, if the questions have labels."""
        return ()
