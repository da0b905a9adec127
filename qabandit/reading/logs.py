"""Feedback logs: our own `interactions.jsonl`, and whatever a deployed system wrote."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from qabandit.core.dataset import Audit, fingerprint_of
from qabandit.core.records import NO_ANSWER, Answer, Interaction, Question
from qabandit.reading import answers, cells
from qabandit.reading.columns import LOG, ColumnFinder, plain
from qabandit.reading.formats import read_rows, suffix
from qabandit.reading.layouts import flatten
from qabandit.reading.offsets import RESPELLED, locate
from qabandit.reading.options import LogColumns, LogOptions, log_file
from qabandit.reading.ratings import RatingScale
from qabandit.reading.reader import Reader, nothing_usable
from qabandit.reading.rows import Cells, Skip, Unclear, is_own_log


@dataclass
class Log:
    interactions: list[Interaction]
    """In the order of the files and their rows, unrated ones included. Ids are unique."""
    audit: Audit = field(default_factory=Audit)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any question, passage, answer, rating or propensity, and with their order."""
        return fingerprint_of(
            (i.question.text, i.question.context, i.answer.text, repr((i.answer.span, i.rating, i.propensity)))
            for i in self.interactions
        )


def read_log(options: LogOptions) -> Log:
    """With several files, each id starts with its file's number, as in "2:17"."""
    log = Log([])
    passages: dict[str, str] = {}
    for number, path in enumerate(options.paths, 1):
        reader = _LogReader(log_file(path), options, f"{number}:" if len(options.paths) > 1 else "", passages)
        log.interactions += reader.interactions()
        log.audit.repaired += reader.audit.repaired
        log.audit.skipped += reader.audit.skipped
    if not log.interactions:
        raise nothing_usable(" + ".join(map(str, options.paths)), log.audit)
    return log


def looks_like_a_log(path: Path, columns: LogColumns, sheet: str | None = None) -> bool:
    """Whether this is a run folder, or a file whose first rows have shown answers with ratings."""
    if path.is_dir():
        return log_file(path).is_file()
    finder = ColumnFinder(LOG, columns)
    rows = islice(flatten(path, read_rows(path, finder, Audit(), sheet), ratings=True), 1000)
    return finder.has({name for _, row in rows for name in finder.with_nested(row)}, "answer", "rating")


class _LogReader(Reader[Interaction]):
    rated = True

    def __init__(self, path: Path, options: LogOptions, id_prefix: str, passages: dict[str, str]) -> None:
        super().__init__(path, ColumnFinder(LOG, options.columns))
        self._path = path
        self._options = options
        self._id_prefix = id_prefix
        self._passages = passages
        self._scale = RatingScale(options.ratings)
        self._may_be_own = suffix(path) not in (".csv", ".tsv", ".xlsx", ".parquet")

    def interactions(self) -> list[Interaction]:
        records = self.read(read_rows(self._path, self.finder, self.audit, self._options.sheet))
        latest = {record.id: record for record in records}
        if replaced := len(records) - len(latest):
            self.audit.repaired["replaced by a later line with the same id"] += replaced
        return list(latest.values())

    def record(self, row: Cells, original: Cells) -> Interaction:
        own = self._may_be_own and is_own_log(original)
        text, context = self.question_and_passage(row)
        rating = self._rating(row, original)
        propensity = _propensity(row.get("propensity"))
        log_prob = cells.number(row.get("log_prob", original.get("log_prob") if own else None), "log_prob")
        answer = self._answer(row, context)
        name = self._id_prefix + (self.given_id if own else self.unique_id)(row.get("id"))
        question = Question(self.mended(cells.text(row.get("question_id"))) or name, text, context)
        return Interaction(name, question, answer, rating, log_prob, propensity)

    def _rating(self, row: Cells, original: Cells) -> float | None:
        rating = self._scale.read(row.get("rating"))
        if rating == 1 and not self._options.ratings and plain(self.finder.find(tuple(original))["rating"]) == "stars":
            raise Unclear("one star is not a right answer. Say what each number of stars means with `ratings`.")
        return rating

    def _answer(self, row: Cells, context: str) -> Answer:
        if "answer" not in row and "end" not in row:
            raise Skip("no shown answer")
        claims = answers.claims(row, context, self._options.no_answer)
        if len(claims) > 1:
            raise Unclear(f"{len(claims)} answers share one rating. Give each shown answer a row of its own.")
        if not claims or not claims[0].text:
            return NO_ANSWER
        text, start = self.mended(claims[0].text), claims[0].start
        spans, repair = locate(text, start, context)
        if not spans:
            raise Skip("answer not in the passage")
        shown = context[spans[0].start : spans[0].end]
        self.repairs.add(repair or (RESPELLED if shown != text else None))
        return Answer(shown, None if start is None else spans[0])


def _propensity(value: object) -> float | None:
    propensity = cells.number(value, "propensity")
    if propensity is not None and not 0 < propensity <= 1:
        raise Unclear(
            f"the propensity {propensity:g} is impossible. It is the probability that the answer was shown, "
            "so it is above 0 and at most 1. Leave it blank where it is unknown."
        )
    return propensity
