"""`retrieval:` in a recipe: a dataset's passages become one collection, and each question gets those retrieved."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from qabandit.core.gold import Example, Gold
from qabandit.core.records import PASSAGE_BREAK, Question, Span
from qabandit.core.retriever import Retriever
from qabandit.registry.blocks import Block


class Retrieved(NamedTuple):
    examples: list[Example]
    recall: float
    """The share of the questions whose own passage is among those retrieved."""
    recall_first: float
    """The share whose own passage came first."""


class Pool:
    def __init__(self, block: Block, questions: Iterable[Question]) -> None:
        # Sorted, so that a tie between passages says nothing about the order of the questions.
        self.passages = sorted({question.context for question in questions})
        self.retriever: Retriever[Any] = block.build()
        self.retriever.index(self.passages)

    def retrieve(self, examples: Sequence[Example]) -> Retrieved:
        """The same examples about retrieved passages. One whose passage is missed keeps its answers, with no spans."""
        moved, ranks = [], []
        for example in examples:
            question = example.question
            best = [self.passages[at] for at in self.retriever.search(question.text, self.retriever.options.passages)]
            rank = best.index(question.context) if question.context in best else None
            spans = () if rank is None else _shifted(example.gold.spans, best[:rank])
            asked = Question(question.id, question.text, PASSAGE_BREAK.join(best))
            moved.append(Example(asked, Gold(example.gold.texts, spans)))
            ranks.append(rank)
        total = max(len(ranks), 1)
        return Retrieved(moved, (len(ranks) - ranks.count(None)) / total, ranks.count(0) / total)


def _shifted(spans: Iterable[Span], before: Iterable[str]) -> tuple[Span, ...]:
    offset = sum(len(passage) + len(PASSAGE_BREAK) for passage in before)
    return tuple(Span(span.start + offset, span.end + offset) for span in spans)
