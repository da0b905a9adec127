"""Labelled questions, with every offset checked."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

from qabandit.core.dataset import Split
from qabandit.core.gold import Example, Gold
from qabandit.core.records import Question, Span
from qabandit.core.scoring import exact_match, words
from qabandit.reading import answers, values
from qabandit.reading.answers import Claim
from qabandit.reading.columns import LABELLED, LOG, ColumnFinder, plain
from qabandit.reading.formats import read_rows
from qabandit.reading.layouts import UNLABELLED
from qabandit.reading.offsets import RESPELLED, folded, locate
from qabandit.reading.options import LabelledOptions, LogColumns
from qabandit.reading.row_parser import RowParser, nothing_usable
from qabandit.reading.rows import Cells, Row, Skip, TableCells, Unclear

_AS_LOG = ColumnFinder(LOG, LogColumns())
_REJECTIONS = frozenset({"incorrect", "wrong", "dislike", "disliked", "unhelpful", "thumbs down", "👎"})
_ANSWERABLE = frozenset({"answerable", "isanswerable", "hasanswer"})
_IF_NOT_A_LOG = "If a column does hold the right answers, name it with `columns.answer`."
_UNLOCATED = "answer not in the passage, kept for scoring only"


def read_labelled(paths: Sequence[Path], options: LabelledOptions, sheet: str | None = None) -> Split:
    """One file, or the shards of one."""
    parser = _LabelledParser(" + ".join(map(str, paths)), options)
    return parser.split(chain.from_iterable(read_rows(path, parser.finder, parser.audit, sheet) for path in paths))


def labelled_from_rows(source: object, rows: Iterable[Row], options: LabelledOptions) -> Split:
    return _LabelledParser(source, options).split(rows)


class _LabelledParser(RowParser[Example]):
    rated = False

    def __init__(self, source: object, options: LabelledOptions) -> None:
        super().__init__(source, ColumnFinder(LABELLED, options.columns))
        self._options = options
        self._suspect_columns: dict[tuple[str, ...], list[str]] = {}

    def split(self, rows: Iterable[Row]) -> Split:
        examples = self.read(rows)
        if not examples:
            raise nothing_usable(self.source, self.audit)
        return Split(examples, self.audit)

    def record(self, row: Cells, original: Cells) -> Example:
        self._refuse_a_log(original)
        text, context = self.question_and_passage(row)
        gold = self._gold(row, original, context)
        return Example(Question(self.unique_id(row.get("id")), text, context), gold)

    def _refuse_a_log(self, original: Cells) -> None:
        """The answers in a log are a model's, wrong ones included, and must not pass for the right ones."""
        names = tuple(original)
        if names not in self._suspect_columns:
            self._suspect_columns[names] = self._columns_that_may_rate(names)
        for name in self._suspect_columns[names]:
            if isinstance(said := original[name], str) and len(said) < 20 and said.strip().lower() in _REJECTIONS:
                raise Unclear(
                    f"the column '{name}' says {said!r}, so this looks like a feedback log, not labelled data. "
                    f"To read it as a log, set `columns.rating={name}`. {_IF_NOT_A_LOG}"
                )

    def _columns_that_may_rate(self, names: tuple[str, ...]) -> list[str]:
        found = self.finder.find(names)
        # Right answers in a column of their own are safe, whatever else the file holds.
        if self._options.columns.answer or ("answer" in found and not _AS_LOG.knows(found["answer"])):
            return []
        if _AS_LOG.has_feedback(names):
            raise Unclear(f"rated or corrected answers make this a feedback log, not labelled data. {_IF_NOT_A_LOG}")
        return [name for name in names if name not in found.values() and plain(name) != "title"]

    def _is_unanswerable(self, row: Cells, original: Cells, blank: bool) -> bool | None:
        """What the row says outside its answer. None if it says nothing."""
        no_answer, said = self._options.no_answer, row.get("unanswerable")
        try:
            flagged = None if said is None else values.flag(said, "unanswerable")
        except Unclear:
            # Label Studio writes the text of the choice that was ticked, which may be anything.
            if plain(str(said)) in _ANSWERABLE:
                return False
            if blank or (isinstance(said, str) and answers.is_marker(said, no_answer)):
                return True
            raise
        if flagged is not None or not blank:
            return flagged
        for name, value in original.items():
            if plain(name) in _ANSWERABLE and str(value).strip().lower() in ("false", "no", "0"):
                return True
            if isinstance(value, str) and value.strip() and answers.is_marker(value, no_answer):
                return True
        return row.get("start") in (-1, "-1", "-1.0") or None

    def _require_blank_to_be_unanswerable(self, original: Cells) -> None:
        if self._options.blank == "unlabelled":
            raise Skip("not labelled")
        if isinstance(original, TableCells) and not self._options.blank and "" not in (self._options.no_answer or ()):
            raise Unclear(
                "the answer is blank, which may mean that nobody has labelled the row, or that the passage has no "
                "answer. Set `blank=unlabelled` to leave such rows out, or `blank=unanswerable` to keep them."
            )

    def _gold(self, row: Cells, original: Cells, context: str) -> Gold:
        missing = row.get("answer", UNLABELLED) is UNLABELLED
        votes = [] if missing else answers.claims(row, context, self._options.no_answer)
        claims = [Claim(self.mended(claim.text), claim.start) for claim in votes if claim.text]
        blank = not claims and (missing or values.is_blank(row["answer"]))
        unanswerable = self._is_unanswerable(row, original, blank)
        if missing and not unanswerable:
            raise Skip("not labelled")
        if blank and unanswerable is None:
            self._require_blank_to_be_unanswerable(original)
        if unanswerable or not claims or 2 * len(claims) < len(votes):
            if unanswerable is False:
                raise Skip("marked answerable, but has no answer")
            if claims:
                self.repairs.add("answer dropped: marked unanswerable, or most annotations are empty")
            return Gold(())
        texts = [claim.text for claim in claims]
        if "detected" in row:
            # MRQA scores against its own texts, which the passage need not contain.
            spans = [
                span for claim, end in answers.detected(row["detected"]) for span in self._mrqa(claim, end, context)
            ]
            if not spans:
                self.repairs.add(_UNLOCATED)
        else:
            spans = [span for claim in dict.fromkeys(claims) for span in self._spans(claim, context, texts)]
            if not spans:
                raise Skip("answer not in the passage")
        return Gold(tuple(dict.fromkeys(texts)), tuple(dict.fromkeys(spans)))

    def _spans(self, claim: Claim, context: str, texts: list[str]) -> list[Span]:
        """Adds the passage's spelling to `texts` where it would otherwise be scored as wrong."""
        spans, repair = locate(claim.text, claim.start, context)
        self.repairs.add(repair if spans else _UNLOCATED)
        if repair == RESPELLED:
            spellings = (context[start:end] for start, end in spans)
            texts += [spelling for spelling in spellings if not exact_match(spelling, texts)]
        return spans

    def _mrqa(self, claim: Claim, end: int, context: str) -> list[Span]:
        """MRQA found its answers by matching normalised tokens, so a right span need not spell its text."""
        start = claim.start or 0
        there = context[start:end] if 0 <= start < end <= len(context) else ""
        if there and there == there.strip() and (there == claim.text or _letters(there) == _letters(claim.text)):
            return [Span(start, end)]
        spans, repair = locate(claim.text, max(start, 0), context) if claim.text.strip() else ([], None)
        self.repairs.add(repair if spans else "span dropped: it does not hold its answer")
        return spans


def _letters(text: str) -> str:
    return folded("".join(words(text)))
