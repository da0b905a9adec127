"""Files that hold what users typed, and locks between processes."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from qabandit.core.errors import UserError
from qabandit.runs.files import OWNER_ONLY, replacing


def open_privately(path: str, flags: int) -> int:
    """An `opener` that leaves no moment at which another account could open a new file."""
    return os.open(path, flags, OWNER_ONLY)


def write_privately(path: Path, lines: Iterable[bytes]) -> None:
    """Replace a file in one step that outlasts a power cut."""
    with replacing(path, private=True) as partial, partial.open("wb") as file:
        file.writelines(lines)
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    """A new file's name is on disk only once its folder is."""
    with suppress(OSError), ExitStack() as stack:  # Windows cannot open a folder, and has no need to.
        descriptor = os.open(folder, os.O_RDONLY)
        stack.callback(os.close, descriptor)
        os.fsync(descriptor)


@contextmanager
def exclusively(lock: Path, refusal: str, seconds: float = 0) -> Iterator[None]:
    """Hold a lock, or refuse if it is not free in time. The system frees it when the process dies."""
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(lock, timeout=seconds))
        except Timeout:
            raise UserError(refusal) from None
        yield
