"""The one process that may write to a run folder."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from qabandit.core.errors import UserError
from qabandit.runs.files import OWNER_ONLY, PARTIAL, json_line, naming
from qabandit.runs.folder import INTERACTIONS, METRICS, STEPS, RunFolder

LOCK = ".lock"
LOGS = (INTERACTIONS, METRICS, STEPS)


class RunWriter:
    def __init__(self, path: Path, logs: Mapping[str, BinaryIO]) -> None:
        self.path = path
        self.logs = logs

    def append(self, log: str, rows: Iterable[object]) -> None:
        with naming(self.path / log):
            lines = b"".join(map(json_line, rows))
            while lines:  # A write that fills the disk ends early, and the next one says why.
                lines = lines[self.logs[log].write(lines) :]

    def lengths(self) -> dict[str, int]:
        """The size of each log, once that much is surely on disk."""
        for name, file in self.logs.items():
            with naming(self.path / name):
                os.fsync(file.fileno())
        return {name: (self.path / name).stat().st_size for name in self.logs}

    def cut_back(self, lengths: Mapping[str, int]) -> None:
        for name, file in self.logs.items():
            if (self.path / name).stat().st_size < lengths.get(name, 0):
                raise UserError(f"Cannot resume: {self.path / name} is shorter than it was at the checkpoint.")
            file.truncate(lengths.get(name, 0))


def check_usable(path: Path, resume: bool) -> None:
    """Refuse a folder where a run would overwrite something."""
    if path.exists() and not path.is_dir():
        raise UserError(f"{path} is a file. Give a folder as --out.")
    if not path.is_dir() or all(entry.name == LOCK or entry.suffix == PARTIAL for entry in path.iterdir()):
        return
    if not RunFolder(path).exists:
        raise UserError(f"{path} is not empty and holds no run to --resume. Choose another --out.")
    if not resume:
        raise UserError(f"{path} already holds a run. Add --resume to continue it, or choose another --out.")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Be the only writer of a folder. The system frees the lock when the process dies."""
    lock = FileLock(path / LOCK, blocking=False)
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise UserError(f"Another process is writing to {path}. Wait for it, or choose another --out.") from None
    except (PermissionError, NotADirectoryError) as error:
        raise UserError(f"Cannot write to {path}: {error.strerror}.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def writing(path: Path, private: bool) -> Iterator[RunWriter]:
    """With `private`, the interactions are real users'."""
    if private:
        (path / INTERACTIONS).touch(OWNER_ONLY)
    with ExitStack() as stack:
        yield RunWriter(path, {name: stack.enter_context((path / name).open("ab", buffering=0)) for name in LOGS})


def new_folder(parent: Path, label: str) -> Path:
    """Make a folder named after the time that no other run has, even one started in the same second."""
    stem = f"{datetime.now():%Y%m%d-%H%M%S}-{label}"
    for attempt in count(1):
        path = parent / (stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            path.mkdir(parents=True)
            break
        except FileExistsError:
            continue
    return path
