"""The log that `serve` appends to. A rating repeats its answer's whole line, and the last line with an id counts."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from io import FileIO
from pathlib import Path
from threading import Lock

from filelock import FileLock

from qabandit.core.errors import UserError
from qabandit.reading.formats import SUFFIXES
from qabandit.reading.rows import is_own_log
from qabandit.runs.files import OWNER_ONLY, json_line
from qabandit.runs.folder import INTERACTIONS, RunFolder
from qabandit.serve.disk import exclusively, open_privately, sync_folder
from qabandit.serve.entries import Entry, Row, log_lines, parsed

_OTHER_FORMATS = {".gz", *(suffix for suffix in SUFFIXES if "json" not in suffix)}


class FeedbackLog:
    """Safe to share among threads. It follows the file at its path, which may be emptied, rotated or rewritten."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._threads, self._processes = Lock(), write_lock(path)
        self._revision = 0
        with self._processes:
            self._file = self._take_up()

    def record(self, row: Row) -> None:
        """It outlives the process at once, and a power cut once any later rating has been synced."""
        with self._turn():
            self._append(row)

    def revise(self, name: str, change: Callable[[Row], Row]) -> Row | None:
        """Append an answer's row as changed, and return it once it is on disk. None if no answer has this id."""
        with ExitStack() as stack:
            with self._turn():
                if (old := self._read(name)) is None:
                    return None
                if (new := change(old)) != old:
                    self._append(new)
                    self._revision += 1
                descriptor = os.dup(self._file.fileno())  # So that nothing else has to wait for the disk.
                stack.callback(os.close, descriptor)
            os.fsync(descriptor)  # Also for a repeat, whose first request may not have got this far.
        return new

    def row(self, name: str) -> Row | None:
        with self._turn():
            return self._read(name)

    def entries(self) -> list[Entry]:
        """In the order of the answers."""
        with self._turn():
            return list(self._entries.values())

    def revision(self) -> int:
        """A number that changes whenever a rating may have."""
        with self._turn():
            return self._revision

    def close(self) -> None:
        self._file.close()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._threads, self._processes:
            if not self._is_as_we_left_it():
                try:
                    stale, self._file = self._file, self._take_up()
                except UserError as error:  # The request is not at fault.
                    raise OSError(str(error)) from None
                stale.close()
            yield

    def _is_as_we_left_it(self) -> bool:
        with suppress(FileNotFoundError):
            found = self.path.stat()
            return os.path.samestat(found, os.fstat(self._file.fileno())) and found.st_size == self._size
        return False

    def _read(self, name: str) -> Row | None:
        if name not in self._places:
            return None
        start, length = self._places[name]
        self._file.seek(start)
        row: Row = parsed(self._file.read(length))
        if is_own_log(row) and str(row["id"]) == name:
            return row
        self._size = -1  # The next turn reads the file anew.
        raise OSError("the log was changed by another program")

    def _append(self, row: Row) -> None:
        line = json_line(row)
        if (written := self._file.write(line)) != len(line):
            self._file.truncate(self._file.tell() - written)  # Half a line would spoil the next one.
            raise OSError("the disk is full")
        self._index(row, len(line))

    def _index(self, row: Row | None, length: int) -> None:
        if row:
            entry = Entry.of(row)
            self._entries[entry.id], self._places[entry.id] = entry, (self._size, length)
        self._size += length

    def _take_up(self) -> FileIO:
        """Index the lines and mend the end. Nothing changes until the whole file has proved to be such a log."""
        self._entries: dict[str, Entry] = {}
        self._places: dict[str, tuple[int, int]] = {}
        self._size, self._revision = 0, self._revision + 1
        with ExitStack() as on_failure:
            file = on_failure.enter_context(FileIO(self.path, "a+", opener=open_privately))
            line, row = b"\n", None
            for line, row in log_lines(self.path):
                self._index(row, len(line))
            if not line.endswith(b"\n"):
                # A torn line's request was never acknowledged.
                self._size = self._size + file.write(b"\n") if row else file.truncate(self._size - len(line))
            if self.path.stat().st_mode & 0o077:
                self.path.chmod(OWNER_ONLY)
            sync_folder(self.path.parent)
            on_failure.pop_all()
        return file


def write_lock(path: Path) -> FileLock:
    """Held for each change to a log, by the server and by `forget`."""
    return FileLock(f"{path}.write.lock")


def checked_log_path(path: Path) -> Path:
    """The one name of a file that may be a server's log."""
    if path.suffix.lower() in _OTHER_FORMATS or (path.exists() and not path.is_file()):
        raise UserError(f"The log is a JSON Lines file, which {path} cannot be. Name one such as feedback.jsonl.")
    path = path.resolve()
    if path.name == INTERACTIONS and RunFolder(path.parent).exists:
        raise UserError(f"{path} is the record of a run. Name another file.")
    return path


@contextmanager
def open_log(path: Path) -> Iterator[FeedbackLog]:
    """Be the only server of a new or an existing log."""
    path = checked_log_path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    refusal = f"Another server is writing to {path}. Give each a log of its own."
    with exclusively(Path(f"{path}.lock"), refusal), closing(FeedbackLog(path)) as log:
        yield log
