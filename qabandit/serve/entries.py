"""The lines of a server's log, and the little that is kept of each in memory."""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

from qabandit.core.errors import UserError
from qabandit.reading.rows import is_own_log

type Row = dict[str, Any]

QUESTION_CHARACTERS = 200
_OPENING = b'{"id": "'
_SECOND_KEY, _SECOND_KEY_WITHIN = b'"question_id"', 64


class Pairing(NamedTuple):
    """The two models of a live trial."""

    challenger: str
    incumbent: str


@dataclass(frozen=True, slots=True)
class Entry:
    """An interaction without its passage and its answer."""

    id: str
    question_id: str
    question: str
    """The start of a rated question's text."""
    rating: float | None
    corrected: bool
    time: str | None
    model: str | None
    user: str | None
    trial: Pairing | None
    """Set where two models disagreed, and a coin chose `model`."""

    @classmethod
    def of(cls, row: Row) -> Self:
        rating = None
        with suppress(TypeError, ValueError):
            rating = float(row["rating"])
        question = "" if rating is None else str(row["question"])[:QUESTION_CHARACTERS]
        model, user = (row.get(key) and sys.intern(str(row[key])) for key in ("model", "user"))
        trial = None
        match row.get("trial"):
            case {"challenger": str(challenger), "incumbent": str(incumbent)}:
                trial = Pairing(challenger, incumbent)
        corrected = bool(row.get("correction"))
        ids = str(row["id"]), str(row["question_id"])
        return cls(*ids, question, rating, corrected, row.get("time"), model, user, trial)


def now() -> str:
    """A `time`. These sort as text."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def log_lines(path: Path) -> Iterator[tuple[bytes, Row | None]]:
    """Each line with its row, or with None if it is blank or torn. Any other kind of file is refused."""
    proven = False
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            row = parsed(line)
            if is_own_log(row):
                proven = True
            elif line.strip() and not (row is None and (proven or _is_torn_first_line(line))):
                raise UserError(f"{path}, line {number}: This is not a log that qabandit wrote. Name another file.")
            yield line, row


def parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError, RecursionError:
        return None


def _is_torn_first_line(line: bytes) -> bool:
    head = line[:_SECOND_KEY_WITHIN]
    opens_as_ours = _OPENING.startswith(head[: len(_OPENING)]) and (_SECOND_KEY in head or head == line)
    # With old Mac line ends, a whole log is one unfinished line.
    return opens_as_ours and not line.endswith(b"\n") and b"\r" not in line
