"""A table, apart from any format."""

from collections.abc import Sequence
from dataclasses import dataclass

from qabandit.judging.verdict import Comparison
from qabandit.report.intervals import mean_and_spread
from qabandit.report.text import printable


@dataclass(frozen=True)
class Number:
    """Rounded for reading, with its exact parts for CSV."""

    text: str
    parts: dict[str, float | None]
    """By the suffix of their column's heading."""
    margin: str = ""
    """The spread or the interval, which follows the text."""

    def __str__(self) -> str:
        return f"{self.text} {self.margin}".rstrip()


Cell = str | Number


class Table:
    def __init__(self, name: str, title: str, caption: str, rows: Sequence[dict[str, Cell]]) -> None:
        """`name` is for files. A column that is empty in every row is dropped."""
        self.name, self.title, self.caption = name, title, caption
        columns = [
            key for key in dict.fromkeys(key for row in rows for key in row) if any(row.get(key) for row in rows)
        ]
        self.headings = [printable(key) for key in columns]
        cells = [[row.get(key, "") for key in columns] for row in rows]
        self.rows = [[printable(cell) if isinstance(cell, str) else cell for cell in row] for row in cells]
        self.numeric = [any(isinstance(row.get(key), Number) for row in rows) for key in columns]


def number(value: float | None, form: str = ",") -> Cell:
    return "" if value is None else Number(format(value, form), {"": value})


def averaged(values: Sequence[float | None], digits: int = 1) -> Cell:
    known = [value for value in values if value is not None]
    if not known:
        return ""
    mean, spread = mean_and_spread(known)
    margin = "" if spread is None else f"± {spread:,.{digits}f}"
    return Number(f"{mean:,.{digits}f}", {"": mean, " sd": spread}, margin)


def interval(change: Comparison | None) -> Cell:
    if change is None:
        return ""
    parts: dict[str, float | None] = {"": change.difference, " low": change.low, " high": change.high}
    return Number(f"{change.difference:+.1f}", parts, f"[{change.low:+.1f}, {change.high:+.1f}]")
