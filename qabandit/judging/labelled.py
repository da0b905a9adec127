"""Judge a model by its answers to labelled questions."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean
from typing import Any

from qabandit.core.gold import Example
from qabandit.core.randomness import generator
from qabandit.core.records import Answer
from qabandit.core.scoring import exact_match, f1
from qabandit.core.statistics import paired_interval
from qabandit.judging.judge import Judge
from qabandit.judging.verdict import Comparison, Scores


class LabelledJudge(Judge):
    def __init__(self, examples: Sequence[Example], also: Mapping[str, Sequence[Example]] | None = None) -> None:
        """`also` has further test sets by name. Their questions follow those of the main one."""
        self.examples = list(examples)
        self.main = range(len(examples))
        self.also: dict[str, range] = {}
        for name, further in (also or {}).items():
            self.also[name] = range(len(self.examples), len(self.examples) + len(further))
            self.examples += further
        self.questions = [example.question for example in self.examples]

    def score(self, answers: Sequence[Answer]) -> Scores:
        marks = self._marks(answers)

        def of(rows: Sequence[int], **more: Any) -> Scores:
            means: dict[str, Any] = {name: 100 * fmean(marks[row][name] for row in rows) for name in ("f1", "em")}
            return Scores(questions=len(rows), **means, **{kind: of(part) for kind, part in self._kinds(rows)}, **more)

        return of(self.main, also={name: of(rows) for name, rows in self.also.items()})

    def compare(self, old: Sequence[Answer], new: Sequence[Answer]) -> Comparison:
        pairs = zip(self._marks(old), self._marks(new), strict=True)
        changes = [100 * (after["f1"] - before["f1"]) for before, after in pairs]

        def of(rows: Sequence[int], further: Mapping[str, range]) -> Comparison:
            passages = [self.questions[row].context for row in rows]
            mean, low, high = paired_interval([changes[row] for row in rows], passages)
            parts = {name: of(part, {}) for name, part in [*self._kinds(rows), *further.items()]}
            return Comparison(metric="F1", difference=mean, low=low, high=high, parts=parts)

        return of(self.main, self.also)

    def side_by_side(self, old: Sequence[Answer], new: Sequence[Answer]) -> Iterator[dict[str, Any]]:
        before, after = self._marks(old), self._marks(new)
        for row in self.main:
            question, gold = self.questions[row], self.examples[row].gold
            asked = {"id": question.id, "question": question.text, "context": question.context, "gold": gold.texts}
            yield asked | {"initial": old[row].to_row() | before[row], "final": new[row].to_row() | after[row]}

    def _marks(self, answers: Sequence[Answer]) -> list[dict[str, float]]:
        return [
            {"f1": f1(answer.text, example.gold.texts), "em": exact_match(answer.text, example.gold.texts)}
            for answer, example in zip(answers, self.examples, strict=True)
        ]

    def _kinds(self, rows: Sequence[int]) -> list[tuple[str, list[int]]]:
        """The answerable and the unanswerable rows, if there are both."""
        answerable = [row for row in rows if self.examples[row].gold.answerable]
        unanswerable = [row for row in rows if not self.examples[row].gold.answerable]
        return [("answerable", answerable), ("unanswerable", unanswerable)] if answerable and unanswerable else []


def fixed_subset(examples: Sequence[Example], size: int | None) -> Sequence[Example]:
    """A random subset in the original order. It depends on no seed, so that every run scores the same questions."""
    if size is None or size >= len(examples):
        return examples
    return [examples[index] for index in sorted(generator(0, "evaluation").sample(range(len(examples)), size))]
