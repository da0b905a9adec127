"""Which ratings count for training and for a trial, so that no one user decides either."""

from collections import Counter
from collections.abc import Hashable, Iterable

from qabandit.judging.trial import Trial
from qabandit.serve.entries import Entry, Pairing

ALWAYS_HEARD = 25
"""Of one user's ratings, this many count even if nobody else rates."""


def voice(entry: Entry, cap_users: bool) -> Hashable:
    """Who a rating is capped as. Ratings with no user pass for different people's, unless they repeat a question."""
    if not cap_users:
        return entry.id
    return entry.user or (entry.question_id,)


def capped(entries: Iterable[Entry], cap_users: bool) -> list[Entry]:
    """The rated entries. The busiest voice keeps only its earliest: twice as many as the next busiest has."""
    rated = [entry for entry in entries if entry.rating is not None]
    voices = [voice(entry, cap_users) for entry in rated]
    runner_up = sum(count for _, count in Counter(voices).most_common(2)[1:])
    most, heard = max(ALWAYS_HEARD, 2 * runner_up), Counter[Hashable]()
    kept = []
    for entry, speaker in zip(rated, voices, strict=True):
        heard[speaker] += 1
        if heard[speaker] <= most:
            kept.append(entry)
    return kept


def trial_of(pairing: Pairing, entries: Iterable[Entry], cap_users: bool) -> Trial:
    trial = Trial()
    for entry in entries:
        if entry.trial == pairing and entry.rating is not None:
            trial.hear(entry.rating, entry.model == pairing.challenger, voice(entry, cap_users))
    return trial
