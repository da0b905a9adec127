"""JSON and JSON Lines. Both are read as a sequence of values, since people use either suffix for either."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from qabandit.core.dataset import Audit
from qabandit.core.errors import UserError
from qabandit.reading import limits
from qabandit.reading.columns import ColumnFinder
from qabandit.reading.rows import Row, is_own_log, numbered
from qabandit.reading.values import brief

_NEXT_VALUE = re.compile(r"[^\s,\ufeff]")
# Joined with `cat`, a log that ends in a torn line has the next log's first line straight after it.
_NEXT_LINE = re.compile(r'\n|\{"id": "[^"]*", "question_id"')


def json_rows(path: Path, blocks: Iterator[str], finder: ColumnFinder, audit: Audit) -> Iterator[Row]:
    values = _values(path, blocks, audit)
    opening = list(islice(values, 2))
    alone = len(opening) == 1
    for line, value in chain(opening, values):
        items = _unwrapped(value, finder) if alone or isinstance(value, list) else None
        if items is None:
            yield _row(path, f"line {line}", value)
        else:
            limits.check_rows(path, len(items))
            for place, item in numbered(items, "" if alone else f"line {line}", "item"):
                yield _row(path, place, item)


def _row(path: Path, place: str, value: Any) -> Row:
    if not isinstance(value, dict | None):
        raise UserError(f"{path}, {place}: expected an object with a question and a passage, not {brief(value)}.")
    return place, value or {}


def _values(path: Path, blocks: Iterator[str], audit: Audit) -> Iterator[tuple[int, Any]]:
    """Each value with its line."""
    decode = json.JSONDecoder(strict=False).raw_decode
    line, first = 1, None
    for text in blocks:
        counted, found = 0, _NEXT_VALUE.search(text)
        while found:
            start = found.start()
            line += text.count("\n", counted, start)
            counted = start
            try:
                value, end = decode(text, start)
            except json.JSONDecodeError as error:
                # A value of many lines may go on in the next block.
                if not is_own_log(first) and (rest := "".join(blocks)):
                    text, rest = text + rest, ""
                    continue
                next_line = _NEXT_LINE.search(text, start + 1)
                found = next_line and _NEXT_VALUE.search(text, next_line.start())
                # A writer that was killed leaves a torn last line, and our own log may go on after it.
                is_last = first is not None and not found and _is_cut_short(error)
                if not (is_last or is_own_log(first) or (first is None and _continues_our_log(text, found))):
                    where = f"line {error.lineno}, column {error.colno}" if first is None else f"line {line}"
                    why = f"{error.msg.removesuffix(' at')} at {text[error.pos : error.pos + 20]!r}"
                    raise UserError(f"{path}, {where}: not valid JSON ({why}).") from None
                audit.skipped["torn line"] += 1
            except (RecursionError, ValueError) as error:
                raise UserError(f"{path}, line {line}: JSON that is too deep or has too long a number.") from error
            else:
                found = _NEXT_VALUE.search(text, end)
                yield line, value
                first = value if first is None else first
        line += text.count("\n", counted)


def _is_cut_short(error: json.JSONDecodeError) -> bool:
    """A line with a slip such as a comma too many still closes after the slip."""
    return error.msg.startswith("Unterminated") or "}" not in error.doc[error.pos :]


def _continues_our_log(text: str, found: re.Match[str] | None) -> bool:
    try:
        return found is not None and is_own_log(json.JSONDecoder().raw_decode(text, found.start())[0])
    except ValueError, RecursionError:
        return False


def _unwrapped(document: Any, finder: ColumnFinder) -> list[Any] | None:
    """The rows of a whole document, wrapped or in any orientation that pandas writes. None if it is itself a row."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else None
    parts = list(document.values())
    texts = [key for key, part in document.items() if isinstance(part, str)]
    if not parts or finder.has(texts, "context") or isinstance(document.get("data"), dict):
        return None
    match document:
        case {"columns": list(names), "data": list(rows)} if all(isinstance(row, list) for row in rows):
            return [dict(zip(map(str, names), row, strict=False)) for row in rows]
        case {"data": list(rows)}:
            return rows
    by_column = finder.has(document, "question", "context")
    if all(isinstance(part, dict) for part in parts):
        if by_column:
            return [{name: column.get(key) for name, column in document.items()} for key in parts[0]]
        return [part if finder.has(part, "id") else {"id": key} | part for key, part in document.items()]
    if by_column and all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(document, row, strict=True)) for row in zip(*parts, strict=True)]
    lists = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
    return lists[0] if len(lists) == 1 else None
