"""A row on its way from a file to a record, and the two ways in which it can fail."""

from collections.abc import Iterable, Iterator
from typing import Any

Cells = dict[str, Any]
Row = tuple[str, Cells]
"""Where a person finds the row, such as "line 7", and its cells by column name."""

OWN_LOG_KEYS = frozenset({"id", "question_id", "question", "context", "answer", "start", "end", "rating"})


class TableCells(dict[str, Any]):
    """The cells of a table's row. Unlike JSON, a table cannot tell an empty text from one that nobody filled in."""


class Skip(Exception):
    """The row cannot be used. The message is the reason under which it is counted."""


class Unclear(Exception):
    """The row could be misread, so reading stops. The caller adds the file and the row to the message."""


def is_own_log(cells: object) -> bool:
    """Whether this is a line of `interactions.jsonl`."""
    return type(cells) is dict and cells.keys() >= OWN_LOG_KEYS


def numbered(items: Iterable[Any], within: str = "", noun: str = "row") -> Iterator[tuple[str, Any]]:
    prefix = f"{within}, {noun}" if within else noun
    return ((f"{prefix} {number}", item) for number, item in enumerate(items, 1))
