"""Feedback logs: our own `interactions.jsonl`, and whatever a deployed system wrote."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from sys import intern
from typing import Any

from qabandit.core.dataset import Audit, fingerprint_of
from qabandit.core.records import NO_ANSWER, Answer, Interaction, Question, Span
from qabandit.reading import answers, values
from qabandit.reading.answers import Claim
from qabandit.reading.columns import LOG, ColumnFinder, plain
from qabandit.reading.formats import read_rows
from qabandit.reading.layouts import flatten
from qabandit.reading.offsets import RESPELLED, locate
from qabandit.reading.options import LogColumns, LogOptions, log_file
from qabandit.reading.ratings import RatingScale
from qabandit.reading.revisions import latest_lines
from qabandit.reading.row_parser import RowParser, nothing_usable
from qabandit.reading.rows import Cells, Skip, Unclear, is_own_log


@dataclass
class Log:
    interactions: list[Interaction]
    """In the order of the files and their rows, unrated ones included. Ids are unique."""
    audit: Audit = field(default_factory=Audit)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any question, passage, answer, feedback or propensity, and with their order."""
        return fingerprint_of(map(_fingerprinted, self.interactions))


def _fingerprinted(item: Interaction) -> tuple[str, ...]:
    # Stored runs resume by their log's fingerprint, so an interaction with only a rating must keep these fields.
    rated = repr((item.answer.span, item.rating, item.propensity))
    more = [repr((item.correction, item.alternatives))] if item.correction or item.alternatives else []
    return item.question.text, item.question.context, item.answer.text, rated, *more


def read_log(options: LogOptions) -> Log:
    """With several files, each id starts with its file's number, as in "2:17"."""
    log = Log([])
    passages: dict[str, str] = {}
    for number, path in enumerate(options.paths, 1):
        parser = _LogParser(log_file(path), options, f"{number}:" if len(options.paths) > 1 else "", passages)
        log.interactions += parser.interactions()
        log.audit += parser.audit
    if not log.interactions:
        raise nothing_usable(" + ".join(map(str, options.paths)), log.audit)
    return log


def looks_like_a_log(path: Path, columns: LogColumns, sheet: str | None = None) -> bool:
    """Whether this is a run folder, or a file whose first rows have shown answers with ratings or corrections."""
    if path.is_dir():
        return log_file(path).is_file()
    finder = ColumnFinder(LOG, columns)
    rows = islice(flatten(path, read_rows(path, finder, Audit(), sheet), ratings=True), 1000)
    return finder.has_feedback({name for _, row in rows for name in finder.with_nested(row)})


class _LogParser(RowParser[Interaction]):
    rated = True

    def __init__(self, path: Path, options: LogOptions, id_prefix: str, passages: dict[str, str]) -> None:
        super().__init__(path, ColumnFinder(LOG, options.columns))
        self._path = path
        self._options = options
        self._id_prefix = id_prefix
        self._passages = passages
        self._scale = RatingScale(options.ratings)
        self._has_own_lines = False

    def interactions(self) -> list[Interaction]:
        records = self.read(read_rows(self._path, self.finder, self.audit, self._options.sheet))
        if not self._has_own_lines:
            return records
        self._ids.clear()
        return [self._with_unique_id(item) for item in latest_lines(records, self._id_prefix, self.audit)]

    def _with_unique_id(self, item: Interaction) -> Interaction:
        name = self.unique_id(item.id)
        self.count_repairs()
        return item if name == item.id else replace(item, id=name)

    def record(self, row: Cells, original: Cells) -> Interaction:
        own = is_own_log(original)
        self._has_own_lines |= own
        text, context = self.question_and_passage(row)
        rating = self._rating(row, original)
        propensity = _propensity(row.get("propensity"))
        log_prob = values.number(original.get("log_prob"), "log_prob") if own else None
        correction = self._correction(row.get("correction"), context)
        answer = self._shown(row, context, corrected=correction is not None)
        # An id of our own log may come again, in a line that revises this one.
        name = self._id_prefix + (self.given_id if own else self.unique_id)(row.get("id"))
        return Interaction(
            name,
            Question(self.mended(values.text(row.get("question_id"))) or name, text, context),
            answer,
            rating,
            log_prob,
            propensity,
            self._alternatives(row.get("alternatives"), context),
            correction,
            self._document(row.get("document")),
            self._time(row.get("time")),
            self._name(row.get("model")),
            self._name(row.get("user")),
        )

    def _rating(self, row: Cells, original: Cells) -> float | None:
        rating = self._scale.read(row.get("rating"))
        if rating == 1 and not self._options.ratings and plain(self.finder.find(tuple(original))["rating"]) == "stars":
            raise Unclear("one star is not a right answer. Say what each number of stars means with `ratings`.")
        return rating

    def _shown(self, row: Cells, context: str, corrected: bool) -> Answer:
        if "answer" not in row and "end" not in row:
            raise Skip("no shown answer")
        claims = answers.claims(row, context, self._options.no_answer)
        if len(claims) > 1:
            raise Unclear(f"{len(claims)} answers share one rating. Give each shown answer a row of its own.")
        if answer := self._located(claims[0], context) if claims else NO_ANSWER:
            return answer
        if not corrected:
            raise Skip("answer not in the passage")
        self.repairs.add("answer not in the passage, row kept for its correction")
        return Answer(self.mended(claims[0].text))

    def _correction(self, value: Any, context: str) -> Answer | None:
        claims = self._claims_in(value, context)
        if not claims:
            return None
        found = [answer for claim in claims if (answer := self._located(claim, context))]
        if not found:
            self.repairs.add("correction left out: it is not in the passage")
            return None
        first, *others = found
        elsewhere = [span for other in others for span in other.places(context)] + _elsewhere(value, context)
        if not elsewhere or not first.text:
            return first
        span, *rest = dict.fromkeys(first.places(context) + elsewhere)
        return Answer(first.text, span, tuple(rest))

    def _alternatives(self, value: Any, context: str) -> tuple[Answer, ...]:
        found = [self._located(claim, context) for claim in self._claims_in(value, context)]
        if not all(found):
            self.repairs.add("alternative left out: it is not in the passage")
        return tuple(filter(None, found))

    def _claims_in(self, value: Any, context: str) -> list[Claim]:
        """The answers in a cell that most rows leave empty. There, a blank or "NA" is silence and not "no answer"."""
        no_answer = self._options.no_answer
        if values.is_blank(value) or (_is_missing(value) and not answers.is_marker(str(value), no_answer)):
            return []
        return answers.claims({"answer": value}, context, no_answer)

    def _located(self, claim: Claim, context: str) -> Answer | None:
        """The answer in the passage's own spelling, or None if the passage lacks it."""
        if not claim.text:
            return NO_ANSWER
        text = self.mended(claim.text)
        spans, repair = locate(text, claim.start, context)
        if not spans:
            return None
        spelled = context[spans[0].start : spans[0].end]
        self.repairs.add(repair or (RESPELLED if spelled != text and claim.start is None else None))
        return Answer(spelled, spans[0] if claim.start is not None and len(spans) == 1 else None)

    def _document(self, value: Any) -> dict[str, Any] | None:
        if _is_missing(value):
            return None
        found = values.structure(value)
        if isinstance(found, dict) and isinstance(found.get("source"), str):
            return found
        source = self._name(found)
        return {"source": source, "heading": None, "page": None} if source else None

    def _time(self, value: Any) -> str | None:
        if _is_missing(value):
            return None
        if (time := values.moment(self._name(value))) is None:
            self.repairs.add("time left out: it is neither ISO 8601 nor Unix time")
        return time

    def _name(self, value: Any) -> str | None:
        """A model, a user or a source. Nothing is learned from these, so no shape of theirs stops the reading."""
        if isinstance(value, dict):
            value = value.get("id", value.get("name"))
        if value is None or isinstance(value, list | dict):
            return None
        return intern(self.mended(values.text(value))) or None


def _is_missing(value: Any) -> bool:
    if value is None or isinstance(value, list | dict):
        return not value
    return values.text(value).strip().lower() in values.MISSING


def _elsewhere(correction: Any, context: str) -> list[Span]:
    """The further spans that our own log gives for a correction that came from a label."""
    pairs = correction.get("elsewhere") if isinstance(correction, dict) else None
    spans = []
    for pair in pairs if isinstance(pairs, list) else ():
        match pair:
            case [int(start), int(end)] if 0 <= start < end <= len(context):
                spans.append(Span(start, end))
    return spans


def _propensity(value: object) -> float | None:
    propensity = values.number(value, "propensity")
    if propensity is not None and not 0 < propensity <= 1:
        raise Unclear(
            f"the propensity {propensity:g} is impossible. It is the probability that the answer was shown, "
            "so it is above 0 and at most 1. Leave it blank where it is unknown."
        )
    return propensity
