"""What a log says of how the service is doing. The server and `qabandit report LOG` show the same."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from qabandit.core.scoring import plain_words
from qabandit.judging.verdict import Comparison
from qabandit.serve.entries import Entry, Pairing
from qabandit.serve.improving.history import Version
from qabandit.serve.improving.options import ImproveOptions
from qabandit.serve.weighing import trial_of

UNNAMED = "unnamed"
MOST_PERIODS = 30
QUESTIONS_LISTED = 10
_DAY = 24 * 60
_PERIOD_MINUTES = {"minute": 1, "10 minutes": 10, "hour": 60, "6 hours": 360, "day": _DAY, "week": 7 * _DAY}


class Tally(BaseModel):
    model: str
    answers: int
    ratings: int
    corrections: int
    mean_rating: float | None


class Period(Tally):
    start: datetime


class WrongQuestion(BaseModel):
    question: str
    wrong: int
    """Ratings below 0.5."""
    ratings: int


class LoggedTrial(BaseModel):
    """A trial as the log now has it, with the ratings that came after its end."""

    challenger: str
    incumbent: str
    outcome: Literal["promoted", "dropped", "not promoted so far"]
    differing: int
    comparison: Comparison


class Improving(BaseModel):
    """What only a running server knows."""

    options: ImproveOptions
    history: list[Version]
    deleted: list[str]
    """Models that the disk budget has taken."""
    challenger: Version | None
    trouble: str | None
    ratings: int = 0
    """Toward `trial_length` during a trial, and else toward `options.every`."""
    trial_length: int | None = None
    over_the_cap: int = 0
    differing: int = 0
    """The running trial's ratings of answers on which the two models differed."""
    comparison: Comparison | None = None


class Documents(BaseModel):
    files: int
    passages: int
    problems: dict[str, str]


class Status(BaseModel):
    model: str | None = None
    """The one that is serving."""
    answers: int
    ratings: int
    models: list[Tally]
    over_time: list[Period]
    period: str
    most_wrong: list[WrongQuestion] | None
    trials: list[LoggedTrial]
    improving: Improving | None = None
    documents: Documents | None = None


def status_of(entries: Sequence[Entry], cap_users: bool = True) -> Status:
    period, periods = _over_time(entries)
    return Status(
        answers=len(entries),
        ratings=sum(entry.rating is not None for entry in entries),
        models=[_tally(group) for group in _grouped(entries, lambda entry: entry.model).values()],
        over_time=periods,
        period=period,
        most_wrong=_most_wrong(entries),
        trials=_trials(entries, cap_users),
    )


def _grouped[Key: Hashable](entries: Iterable[Entry], key: Callable[[Entry], Key]) -> dict[Key, list[Entry]]:
    groups = defaultdict(list)
    for entry in entries:
        groups[key(entry)].append(entry)
    return groups


def _tally(entries: Sequence[Entry]) -> Tally:
    """Of one model's entries."""
    ratings = [entry.rating for entry in entries if entry.rating is not None]
    return Tally(
        model=entries[0].model or UNNAMED,
        answers=len(entries),
        ratings=len(ratings),
        corrections=sum(entry.corrected for entry in entries),
        mean_rating=fmean(ratings) if ratings else None,
    )


def _over_time(entries: Sequence[Entry]) -> tuple[str, list[Period]]:
    """By the shortest round period of which there are not too many. Entries with no time are left out."""
    minutes = {entry.time: minute for entry in entries if entry.time and (minute := _minute(entry.time)) is not None}
    span = max(minutes.values(), default=0) - min(minutes.values(), default=0)
    name = next((name for name, length in _PERIOD_MINUTES.items() if span < length * MOST_PERIODS), "week")
    length = _PERIOD_MINUTES[name]
    timed = (entry for entry in entries if entry.time in minutes)
    groups = _grouped(timed, lambda entry: (minutes[entry.time or ""] // length * length, entry.model or ""))
    epoch = datetime.fromtimestamp(0, UTC)
    return name, [
        Period(start=epoch + timedelta(minutes=start), **dict(_tally(group)))
        for (start, _), group in sorted(groups.items())
    ]


def _minute(time: str) -> int | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(time)
        return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() // 60)
    return None


def _most_wrong(entries: Sequence[Entry]) -> list[WrongQuestion]:
    rated = (entry for entry in entries if entry.rating is not None)
    groups = _grouped(rated, lambda entry: tuple(plain_words(entry.question))).values()
    counted = [(sum((entry.rating or 0) < 0.5 for entry in group), group) for group in reversed(groups)]
    worst = sorted(counted, key=lambda pair: -pair[0])[:QUESTIONS_LISTED]  # Among equals, the newest come first.
    return [
        WrongQuestion(question=group[-1].question, wrong=wrong, ratings=len(group)) for wrong, group in worst if wrong
    ]


def _trials(entries: Sequence[Entry], cap_users: bool) -> list[LoggedTrial]:
    groups = _grouped((entry for entry in entries if entry.trial), lambda entry: entry.trial or Pairing("", ""))
    # A challenger answers without a coin, or meets a challenger of its own, only once it has been promoted.
    served = {entry.trial.incumbent if entry.trial else entry.model for entry in entries}
    trials = []
    for number, (pairing, group) in enumerate(groups.items(), 1):
        trial = trial_of(pairing, group, cap_users)
        lost: Literal["dropped", "not promoted so far"] = "dropped" if number < len(groups) else "not promoted so far"
        trials.append(
            LoggedTrial(
                challenger=pairing.challenger,
                incumbent=pairing.incumbent,
                outcome="promoted" if pairing.challenger in served else lost,
                differing=trial.ratings,
                comparison=trial.comparison(),
            )
        )
    return trials
