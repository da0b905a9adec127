"""The log that `serve` appends to. A rating repeats its answer's whole line, and the last line with an id counts."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from pathlib import Path
from threading import Lock
from typing import Any

from filelock import FileLock, Timeout

from qabandit.core.errors import UserError
from qabandit.core.records import Interaction
from qabandit.reading.formats import SUFFIXES
from qabandit.reading.rows import is_own_log
from qabandit.runs.files import json_line
from qabandit.runs.folder import INTERACTIONS, RunFolder

_OTHER_FORMATS = {".gz", *(suffix for suffix in SUFFIXES if "json" not in suffix)}
_OPENING = b'{"id": "'
_SECOND_KEY, _SECOND_KEY_WITHIN = b'"question_id"', 64


class FeedbackLog:
    """Safe to share among threads. Memory holds only where each id's latest line is."""

    def __init__(self, path: Path, file: FileIO) -> None:
        self._file = file
        self._turn = Lock()
        self._lines: dict[str, tuple[int, int]] = {}
        self._take_up(path)

    def record(self, interaction: Interaction) -> None:
        """It outlives the process at once, and a power cut once any later rating has been synced."""
        with self._turn:
            self._append(interaction.to_row())

    def rate(self, name: str, rating: float | None) -> bool:
        """Returns once the rating is on disk. False if no answer has this id."""
        with self._turn:
            if name not in self._lines:
                return False
            start, length = self._lines[name]
            self._file.seek(start)
            row = json.loads(self._file.read(length))
            if row["rating"] != rating:
                self._append(row | {"rating": rating})
        os.fsync(self._file.fileno())  # Also for a repeat, whose first request may not have got this far.
        return True

    def _append(self, row: dict[str, Any]) -> None:
        line, status = json_line(row), os.fstat(self._file.fileno())
        if not status.st_nlink:
            raise OSError("the log was deleted or replaced; restart the server")
        if self._file.write(line) != len(line):
            self._file.truncate(status.st_size)  # Half a line would spoil the next one.
            raise OSError("the disk is full")
        self._lines[row["id"]] = (status.st_size, len(line))

    def _take_up(self, path: Path) -> None:
        """Index the lines and mend the end. Nothing changes until the whole file has proved to be such a log."""
        end, line, row = 0, b"\n", None
        with path.open("rb") as lines:
            for number, line in enumerate(lines, 1):
                row = _parsed(line)
                if is_own_log(row):
                    self._lines[str(row["id"])] = (end, len(line))
                elif line.strip() and not (row is None and (self._lines or _is_torn_first_line(line))):
                    raise UserError(f"{path}, line {number}: This is not a log that qabandit wrote. Name a new file.")
                end += len(line)
        if line.endswith(b"\n"):
            return
        if row is None:
            self._file.truncate(end - len(line))  # Its request was never acknowledged.
        else:
            self._file.write(b"\n")


@contextmanager
def open_log(path: Path) -> Iterator[FeedbackLog]:
    """Be the only writer of a new or an existing log. The system frees the lock when the process dies."""
    if path.suffix.lower() in _OTHER_FORMATS or (path.exists() and not path.is_file()):
        raise UserError(f"The log is a JSON Lines file, which {path} cannot be. Name one such as feedback.jsonl.")
    path = path.resolve()
    if path.name == INTERACTIONS and RunFolder(path.parent).exists:
        raise UserError(f"{path} is the record of a run. Name a new file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(f"{path}.lock", blocking=False))
        except Timeout:
            raise UserError(f"Another server is writing to {path}. Give each a log of its own.") from None
        file = stack.enter_context(path.open("ab+", buffering=0))
        _sync_folder(path.parent)
        yield FeedbackLog(path, file)


def _parsed(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError, RecursionError:
        return None


def _is_torn_first_line(line: bytes) -> bool:
    head = line[:_SECOND_KEY_WITHIN]
    opens_as_ours = _OPENING.startswith(head[: len(_OPENING)]) and (_SECOND_KEY in head or head == line)
    return opens_as_ours and not line.endswith(b"\n")


def _sync_folder(folder: Path) -> None:
    """A new file's name is on disk only once its folder is."""
    with suppress(OSError), ExitStack() as stack:  # Windows cannot open a folder, and has no need to.
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        os.fsync(descriptor)
