"""A file's bytes and its text, unpacked and decoded a block at a time, so that a large file is never held whole."""

import gzip
import io
import logging
import re
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from bs4.dammit import UnicodeDammit

from qabandit.core.errors import UserError
from qabandit.reading import limits

BLOCK_BYTES = 2**20
# Where a line of JSON ends: at a line break, or where `cat` put the next log straight after a torn line.
# Each pattern starts with a literal, which makes its search quick.
_ENDS_OUTSIDE_ASCII = re.compile(rb"\n(?<=[\x80-\xff]\n)"), re.compile(rb'\{"id"(?<=[\x80-\xff]\{"id")')
_TORN_CHARACTER = re.compile(rb'(?<![\x80-\xff])[\x80-\xff]++(?=\n|\{"id"|\Z)')


def byte_blocks(path: Path) -> Iterator[bytes]:
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise UserError(f"{path} is not a file that can be read twice. Save it to a file first.")
        limits.check_bytes(path, size, size)
        with path.open("rb") as stored:
            file = gzip.GzipFile(fileobj=stored) if stored.peek(2).startswith(b"\x1f\x8b") else stored
            while block := file.read(BLOCK_BYTES):
                limits.check_bytes(path, file.tell(), stored.tell())
                yield block
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise UserError(f"{path} is a damaged or incomplete gzip file: {error}.") from error
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}.") from error


def text_blocks(path: Path) -> Iterator[str]:
    """Each block ends at the end of a line."""
    is_json = None
    for data in _whole_lines(byte_blocks(path)):
        is_json = data.startswith(b'{"') if is_json is None else is_json
        # A line that was torn inside a character must not make the rest look like Windows text.
        is_torn = is_json and (not data[-1:].isascii() or any(end.search(data) for end in _ENDS_OUTSIDE_ASCII))
        yield _decoded(path, _TORN_CHARACTER.sub(b"", data) if is_torn else data)


def text_lines(path: Path) -> Iterator[str]:
    for block in text_blocks(path):
        yield from io.StringIO(block, newline="")


def _whole_lines(blocks: Iterator[bytes]) -> Iterator[bytes]:
    held: list[bytes] = []
    for block in blocks:
        if b"\0" in block:  # In UTF-16, the byte of a line break can be half of any character.
            held += [block, *blocks]
        elif end := block.rfind(b"\n") + 1:
            yield b"".join([*held, block[:end]])
            held = [block[end:]]
        else:
            held.append(block)
    rest = b"".join(held)
    held.clear()
    if rest:
        yield rest


def _decoded(path: Path, data: bytes) -> str:
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup, decoded.original_encoding or "utf-8"
    if text is None or decoded.contains_replacement_characters or "\0" in text[:4]:
        raise UserError(f"{path} is not UTF-8 text, Parquet or xlsx. Save it as one of those.")
    if not encoding.startswith("utf"):
        _warn_once(f"{path} is not UTF-8, so it was read as {encoding}. If that is wrong, save it as UTF-8.")
    return text


@cache
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)
