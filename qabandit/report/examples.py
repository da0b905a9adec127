"""Answers that training fixed and broke, with the part of the passage around them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from qabandit.core.randomness import generator
from qabandit.report.formats import Row, Table
from qabandit.report.settings import DATASET
from qabandit.report.study import Group, Study, split
from qabandit.report.text import clipped, printable

SAMPLE_SIZE = 4
MOST_SAMPLES = 6
SURROUNDINGS = 130
LONGEST_TEXT = 300


class ChangedAnswer:
    """From a line of answers.jsonl."""

    def __init__(self, row: dict[str, Any]) -> None:
        texts = {"Question": row["question"], "Before": row["initial"]["answer"], "After": row["final"]["answer"]}
        texts["Gold"] = " / ".join(dict.fromkeys(row["gold"]))
        self.texts = {name: clipped(text, LONGEST_TEXT) or "(no answer)" for name, text in texts.items()}
        wrong, right = sorted((row["initial"], row["final"]), key=lambda answer: answer["em"])
        spans = {mark: range(at["start"] or 0, at["end"] or 0) for mark, at in (("right", right), ("wrong", wrong))}
        self.excerpt = list(_excerpt(row["context"], spans))


class Sample:
    """The answers that changed in a group's first run, and a random few of each kind."""

    def __init__(self, study: Study, group: Group) -> None:
        run = group.runs[0]
        self.label = ", ".join(filter(None, [study.label(group), f"seed {run.seed}", *group.marks]))
        self.questions = len(run.answers)
        rows = [row for row in run.folder.answers() if row["initial"]["em"] != row["final"]["em"]]
        kinds = {kind: [row for row in rows if row["final"]["em"] == em] for kind, em in (("fixed", 1), ("broke", 0))}
        self.counts = {kind: len(rows) for kind, rows in kinds.items()}
        size, draw = 0 if study.private else SAMPLE_SIZE, generator(0, "examples").sample
        self.shown = {kind: list(map(ChangedAnswer, draw(rows, min(size, len(rows))))) for kind, rows in kinds.items()}


def samples(study: Study) -> list[Sample]:
    """For each domain, its first setting. Nothing is picked for looking good."""
    domains = split((group for group in study.groups if len(group.runs[0].answers)), [DATASET])
    return [Sample(study, min(groups, key=lambda group: group.ceiling)) for groups in domains[:MOST_SAMPLES]]


def examples_table(found: Sequence[Sample]) -> Table:
    rows: list[Row] = [
        {"Run": sample.label, "Change": kind, **answer.texts, "Passage": "".join(text for text, _ in answer.excerpt)}
        for sample in found
        for kind, answers in sample.shown.items()
        for answer in answers
    ]
    return Table("examples", "Examples", "A random sample of the answers that became right, and wrong.", rows)


def _excerpt(passage: str, spans: dict[str, range]) -> Iterator[tuple[str, str]]:
    """Stretches of text, each with the names of the spans that it lies in."""
    cuts = {0, len(passage)} | {edge for span in spans.values() for edge in (span.start, span.stop)}
    for start, stop in pairwise(sorted(cuts)):
        text = printable(passage[start:stop])
        if marks := " ".join(name for name, span in spans.items() if start in span):
            yield clipped(text, LONGEST_TEXT), marks
            continue
        # Keep what touches an answer, in whole words where the language has spaces.
        head = text[:SURROUNDINGS].rsplit(" ", 1)[0] if start > 0 else ""
        tail = text[-SURROUNDINGS:].split(" ", 1)[-1] if stop < len(passage) else ""
        yield text if len(text) <= len(head) + len(tail) + 40 else f"{head} … {tail}", ""
