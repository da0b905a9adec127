"""Remove one user's rows from a log and from the copies that `--improve` made of them."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize

from qabandit.core.errors import UserError
from qabandit.runs.files import json_line
from qabandit.serve.disk import write_privately
from qabandit.serve.entries import log_lines, parsed
from qabandit.serve.feedback_log import checked_log_path, write_lock
from qabandit.serve.improving.store import Store

STOPPING_SECONDS = 120


@dataclass
class Forgotten:
    interactions: int = 0
    copies: int = 0
    """Of those, in the data of models."""
    learned: list[str] = field(default_factory=list)
    """Promoted models that learned from the user, or whose ancestors did."""
    dropped: str | None = None
    """A challenger that had not been promoted yet."""
    untouched: str | None = None
    """If the serving model learned from the user, its nearest ancestor that did not and is still there."""


def forget(user: str, log: Path, store: Store | None) -> Forgotten:
    if not log.is_file():
        raise UserError(f"There is no log {log}.")
    log, done = checked_log_path(log), Forgotten()
    # The server takes these two locks in the same order, and copies rows only while it holds the first.
    with store.editing() if store else nullcontext() as history:
        with write_lock(log):
            for _ in log_lines(log):  # It refuses a foreign file.
                pass
            done.interactions = _remove(user, log)
        if not (store and history):
            return done
        taught = {version.name for version in history.versions if _ids(user, store.roll(version.name))}
        if history.challenger and history.challenger.name in taught:
            done.dropped = history.challenger.name
            history.challenger.reach("dropped", "It had learned from a user who was then forgotten.")
    if done.dropped:
        with store.training(wait=STOPPING_SECONDS):  # The server ends a training that is called off.
            pass
    # The rolls go last, so that a `forget` that was killed still finds the models when it is repeated.
    with store.editing() as history:
        done.copies = sum(_remove(user, store.data(version.name)) for version in history.versions)
        store.tidy(history)
        for version in history.versions:
            _remove(user, store.roll(version.name))
    served = [version.name for version in history.versions if version.has_served]
    done.learned = [name for name in served if taught.intersection(history.lineage(name))]
    if history.serving in done.learned:
        ancestors = history.lineage(history.serving)
        done.untouched = next(name for name in ancestors if name not in done.learned and store.is_kept(name))
    return done


def _remove(user: str, path: Path) -> int:
    """Returns the number of interactions. Every other line stays as it is."""
    if ids := _ids(user, path):
        write_privately(path, (line for line in _lines(path) if not _is_theirs(user, line)))
    return len(ids)


def _ids(user: str, path: Path) -> set[str]:
    return {(parsed(line) or {}).get("id", "") for line in _lines(path) if _is_theirs(user, line)}


def _is_theirs(user: str, line: bytes) -> bool:
    """A line that a killed server tore off may be anyone's. Its request was never acknowledged."""
    if isinstance(row := parsed(line), dict):
        return row.get("user") is not None and normalize("NFC", str(row["user"])) == normalize("NFC", user)
    return not line.endswith(b"\n") or json_line({"user": user})[1:-2] in line


def _lines(path: Path) -> Iterator[bytes]:
    if path.exists():
        with path.open("rb") as lines:
            yield from lines
