"""Judging a model: by its answers to labelled questions."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean
from typing import Any, Protocol, TypedDict

from qabandit.core.backbone import Backbone
from qabandit.core.gold import Example
from qabandit.core.randomness import generator
from qabandit.core.records import Answer
from qabandit.core.scoring import exact_match, f1
from qabandit.core.statistics import paired_interval
from qabandit.engine.loading import build_backbone, require_trained
from qabandit.engine.scorer import Chunk, read_each
from qabandit.judging.verdict import Comparison
from qabandit.registry.blocks import Block


class Measurement(TypedDict):
    """Plain values only, since it goes into checkpoints."""

    scores: dict[str, Any]
    rows: list[dict[str, Any]]
    """One for each question."""


class Judge(Protocol):
    def __len__(self) -> int:
        """The number of questions."""

    def measure(self, backbone: Backbone[Any], advance: Callable[[int], None]) -> Measurement:
        """Calls `advance` with the number of questions done."""

    def compare(self, initial: Measurement, final: Measurement) -> Comparison: ...


class LabelledJudge:
    def __init__(self, examples: Sequence[Example]) -> None:
        self.examples = examples

    def __len__(self) -> int:
        return len(self.examples)

    def measure(self, backbone: Backbone[Any], advance: Callable[[int], None]) -> Measurement:
        rows = []
        answers = read_each(backbone, [example.question for example in self.examples], best_answers)
        for example, answer in zip(self.examples, answers, strict=True):
            start, end = answer.span or (None, None)
            scores = {"f1": f1(answer.text, example.gold.texts), "em": exact_match(answer.text, example.gold.texts)}
            rows.append({"answer": answer.text, "start": start, "end": end, **scores})
            advance(len(rows))
        answerable = [row for row, example in zip(rows, self.examples, strict=True) if example.gold.answerable]
        unanswerable = [row for row, example in zip(rows, self.examples, strict=True) if not example.gold.answerable]
        parts = {"answerable": answerable, "unanswerable": unanswerable} if answerable and unanswerable else {}
        return {"scores": _means(rows) | {name: _means(part) for name, part in parts.items()}, "rows": rows}

    def compare(self, initial: Measurement, final: Measurement) -> Comparison:
        changes = [100 * (new["f1"] - old["f1"]) for old, new in zip(initial["rows"], final["rows"], strict=True)]
        difference, low, high = paired_interval(changes, [example.question.context for example in self.examples])
        return Comparison(metric="F1", difference=difference, low=low, high=high)

    def predictions(self, measured: Measurement) -> dict[str, str]:
        """As the official SQuAD and MRQA scorers read them."""
        pairs = zip(self.examples, measured["rows"], strict=True)
        return {example.question.id: row["answer"] for example, row in pairs}

    def side_by_side(self, initial: Measurement, final: Measurement) -> Iterator[dict[str, Any]]:
        for example, old, new in zip(self.examples, initial["rows"], final["rows"], strict=True):
            question = example.question
            asked = {"id": question.id, "question": question.text, "context": question.context}
            yield asked | {"gold": example.gold.texts, "initial": old, "final": new}


def judge_alone(block: Block, examples: Sequence[Example], limit: int | None) -> tuple[Backbone[Any], LabelledJudge]:
    """Ready a model for scoring outside a run. It may abstain if the data has unanswerable questions."""
    backbone = build_backbone(block)
    require_trained(backbone)
    if getattr(block.options, "abstain", None) is None:
        backbone.abstain |= any(not example.gold.answerable for example in examples)
    return backbone, LabelledJudge(fixed_subset(examples, limit))


def fixed_subset(examples: Sequence[Example], size: int | None) -> Sequence[Example]:
    """A random subset in the original order. It depends on no seed, so that every run scores the same questions."""
    if size is None or size >= len(examples):
        return examples
    return [examples[index] for index in sorted(generator(0, "evaluation").sample(range(len(examples)), size))]


def best_answers(chunk: Chunk) -> list[Answer]:
    return [chunk.spans.answer(row, action) for row, action in enumerate(chunk.spans.best())]


def _means(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return {name: 100 * fmean(row[name] for row in rows) for name in ("f1", "em")} | {"questions": len(rows)}
