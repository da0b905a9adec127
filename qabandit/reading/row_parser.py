"""What reading labelled data and reading logs share: the walk over rows, questions, ids and the counts."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from typing import Any, ClassVar

from qabandit.core.dataset import Audit
from qabandit.core.errors import UserError
from qabandit.reading import limits, values
from qabandit.reading.columns import ColumnFinder
from qabandit.reading.layouts import flatten
from qabandit.reading.rows import Cells, Row, Skip, Unclear

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")
_ROWS_TO_FIND_COLUMNS = 10_000


class RowParser[RecordT](ABC):
    """Turns the rows of one source into records."""

    rated: ClassVar[bool]
    """Whether the rows are feedback, and not labels."""

    def __init__(self, source: object, finder: ColumnFinder) -> None:
        self.source = source
        self.finder = finder
        self.audit = Audit()
        self.repairs: set[str | None] = set()
        """What was done to the current row."""
        self._position = 0
        self._passages: dict[str, str] = {}
        """One copy of each passage, however many rows repeat it."""
        self._ids: Counter[str] = Counter()

    @abstractmethod
    def record(self, row: Cells, original: Cells) -> RecordT:
        """From a row's values by role, and by column. Raises `Skip` or `Unclear`."""

    def read(self, rows: Iterable[Row]) -> list[RecordT]:
        records = []
        for place, original in flatten(self.source, rows, ratings=self.rated):
            if all(map(values.is_blank, original.values())):
                continue
            self._position += 1
            limits.check_rows(self.source, self._position)
            self.repairs.clear()
            try:
                records.append(self.record(self.finder.pick(original), original))
            except Skip as reason:
                self.audit.skipped[str(reason)] += 1
            except Unclear as error:
                raise UserError(f"{self.source}, {place}: {error}") from None
            else:
                self.count_repairs()
            if self._position == _ROWS_TO_FIND_COLUMNS and not records:
                self.finder.require(self.source, ("question", "context"))
        if self._position:
            rating = ["rating"] if self.rated and "correction" not in self.finder.seen else []
            self.finder.require(self.source, ("question", "context", "answer", *rating))
        return records

    def count_repairs(self) -> None:
        while self.repairs:
            if repair := self.repairs.pop():
                self.audit.repaired[repair] += 1

    def question_and_passage(self, row: Cells) -> tuple[str, str]:
        question, context = values.text(row.get("question")), values.text(row.get("context"))
        if not question or question.isspace():
            raise Skip("no question")
        if not context or context.isspace():
            raise Skip("no passage")
        if (longest := max(len(context), len(question))) > limits.PASSAGE_CHARACTERS:
            raise Unclear(f"a text of {longest:,} characters is over the limit of {limits.PASSAGE_CHARACTERS:,}.")
        if (shared := self._passages.get(context)) is None:
            context = self.mended(context)
            shared = self._passages.setdefault(context, context)
        return self.mended(question), shared

    def mended(self, text: str) -> str:
        """Text that was cut in the middle of an emoji can be neither tokenised nor saved."""
        if text.isascii() or not _HALF_A_CHARACTER.search(text):
            return text
        self.repairs.add("broken character replaced")
        return _HALF_A_CHARACTER.sub("\ufffd", text)

    def given_id(self, value: Any) -> str:
        """The file's id, or else the row's position."""
        return self.mended(values.text(value).strip()) or f"row-{self._position}"

    def unique_id(self, value: Any) -> str:
        name = given = self.given_id(value)
        while name in self._ids:
            self.repairs.add("repeated id renamed")
            self._ids[given] += 1
            name = f"{given}#{self._ids[given]}"
        self._ids[name] = 1
        return name


def nothing_usable(source: object, audit: Audit) -> UserError:
    reasons = ", ".join(f"{reason} ({count:,})" for reason, count in audit.skipped.most_common())
    return UserError(f"{source} has no usable row. Skipped: {reasons}." if reasons else f"{source} has no rows.")
