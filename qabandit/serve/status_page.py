"""The status as one page that needs no script and no other file. It imports neither torch nor the serve extra."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from qabandit.core.errors import UserError
from qabandit.reading.logs import read_log
from qabandit.reading.options import LogOptions
from qabandit.serve.disk import write_privately
from qabandit.serve.entries import Entry, log_lines
from qabandit.serve.status import Period, Status, status_of
from qabandit.serve.templates import render

_OUR_MARK = b'<meta name="generator" content="qabandit status">'
_MARK_WITHIN = 200


class Point(NamedTuple):
    """In percent of the chart, from its top left."""

    x: float
    y: float
    radius: float
    period: Period


def status_page(status: Status, title: str, questions: bool = True) -> str:
    return render("status.html", status=status, title=title, questions=questions, lines=_lines(status))


def write_log_report(logs: Sequence[Path], out: Path | None, passages: bool) -> tuple[Path, str]:
    """Write the page, for its owner alone. Returns its place and the text to print."""
    page = out or logs[0].with_suffix(".html")
    if page.is_symlink() or (page.exists() and not _is_ours(page)):
        raise UserError(f"{page} exists, and is not a page that qabandit made of a log. Name another with --out.")
    status = status_of(_entries(logs))
    title = ", ".join(log.name for log in logs) if passages else "Feedback"
    page.parent.mkdir(parents=True, exist_ok=True)
    write_privately(page, [status_page(status, title, passages).encode(errors="replace")])
    return page, "\n".join(_summary(status))


def _entries(logs: Sequence[Path]) -> list[Entry]:
    """Of any logs that `learn` reads. Only a server's say which answers were on trial."""
    logged = read_log(LogOptions(paths=list(logs))).interactions
    pairings: dict[str, object] = {}
    for log in logs:
        with suppress(UserError):
            pairings |= {row["id"]: row["trial"] for _, row in log_lines(log) if row and "trial" in row}
    # With several logs, an id starts with its file's number.
    return [Entry.of(one.to_row() | {"trial": pairings.get(one.id.rpartition(":")[2])}) for one in logged]


def _is_ours(page: Path) -> bool:
    if not page.is_file():
        return False
    with page.open("rb") as file:
        return _OUR_MARK in file.read(_MARK_WITHIN)


def _summary(status: Status) -> Iterator[str]:
    for tally in status.models:
        mean = "" if tally.mean_rating is None else f", with a mean of {100 * tally.mean_rating:.1f}"
        yield f"{tally.model}: {tally.answers:,} answers and {tally.ratings:,} ratings{mean}."
    for trial in status.trials:
        yield f"{trial.challenger} against {trial.incumbent}, {trial.outcome}. {trial.comparison}."


def _lines(status: Status) -> dict[str, list[Point]]:
    """Each model's mean ratings over time. A point's area grows with its number of ratings."""
    lines: dict[str, list[Point]] = {tally.model: [] for tally in status.models}
    periods = status.over_time
    most = max((period.ratings for period in periods), default=0)
    for period in periods:
        if period.mean_rating is not None:
            span = periods[-1].start - periods[0].start
            x = 100 * ((period.start - periods[0].start) / span) if span else 50
            radius = 2 + 4 * (period.ratings / most) ** 0.5
            lines[period.model].append(Point(round(x, 1), round(100 - 100 * period.mean_rating, 1), radius, period))
    return lines
