"""Writes that leave either the old content or the new, whenever the process dies."""

import errno
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PARTIAL = ".partial"
OWNER_ONLY = 0o600


@contextmanager
def replacing(target: Path, private: bool = False) -> Iterator[Path]:
    """Yield a path at which to write a file or a folder. It becomes `target` once it is whole and on disk.

    A `private` file is for its owner alone, as all that holds what users typed should be.
    """
    partial = target.with_name(f".{target.name}{PARTIAL}")
    _remove(partial)
    try:
        with naming(target):
            if private:
                partial.touch(OWNER_ONLY)
            yield partial
            for path in partial.rglob("*") if partial.is_dir() else [partial]:
                if path.is_file():
                    with path.open("rb+") as file:
                        os.fsync(file.fileno())
                    if path != partial:  # safetensors makes its files private, whatever the umask.
                        path.chmod(partial.stat().st_mode & 0o666)
        if partial.is_dir():
            _remove(target)
        partial.replace(target)
    finally:
        _remove(partial)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Say which file a failed write was for, as the system's error for a full disk does not."""
    try:
        yield
    except OSError as error:
        if error.filename is not None:
            raise
        raise OSError(error.errno or errno.EIO, error.strerror or str(error), str(path)) from error


def write_text(target: Path, text: str, private: bool = False) -> None:
    with replacing(target, private) as partial:
        partial.write_bytes(_utf8(text))


def write_lines(target: Path, rows: Iterable[object], private: bool = False) -> None:
    with replacing(target, private) as partial, partial.open("wb") as file:
        file.writelines(map(json_line, rows))


def write_json(target: Path, value: object) -> None:
    write_text(target, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def json_line(row: object) -> bytes:
    return _utf8(json.dumps(row, ensure_ascii=False) + "\n")


def read_lines(path: Path) -> Iterator[dict[str, Any]]:
    """The whole lines of a JSON Lines file that may be missing or still being written."""
    if path.exists():
        with path.open("rb") as lines:
            yield from (json.loads(line) for line in lines if line.endswith(b"\n"))


def _utf8(text: str) -> bytes:
    return text.encode(errors="backslashreplace")  # In JSON, that is a lone surrogate's own escape.


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
