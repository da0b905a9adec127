"""The folder of `--improve`. The server, `rollback` and `forget` change it in turn, and any of them may be killed."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from pathlib import Path

from filelock import FileLock

from qabandit.core.errors import UserError
from qabandit.models.card import model_fingerprint
from qabandit.runs.files import json_line, read_lines, write_json
from qabandit.runs.folder import MODEL
from qabandit.serve.disk import exclusively, sync_folder, write_privately
from qabandit.serve.entries import Row, now
from qabandit.serve.improving.history import FIRST, FORMAT, History, Version

HISTORY = "improve.json"
PRIVATE = "learned-from"
"""The one subfolder that holds what users typed."""


@dataclass(frozen=True)
class Store:
    path: Path

    def model(self, history: History, name: str) -> str:
        """What to give `open_model`."""
        return history.origin if name == FIRST else str(self.path / name)

    def is_kept(self, name: str) -> bool:
        return name == FIRST or (self.path / name).is_dir()

    def data(self, name: str) -> Path:
        """The log that a model learned from."""
        return self.path / PRIVATE / f"{name}.jsonl"

    def roll(self, name: str) -> Path:
        """The `id` and `user` of each row of that log. It stays when the disk budget takes the rest."""
        return self.path / PRIVATE / f"{name}.ids.jsonl"

    def run(self, name: str) -> Path:
        """The run folder of a challenger, while it trains."""
        return self.path / PRIVATE / f"{name}.run"

    def ids(self, *names: str) -> set[str]:
        rolls = [roll for roll in map(self.roll, names) if roll.exists()]
        return set().union(*(_ids_in(roll, roll.stat().st_mtime_ns) for roll in rolls))

    def read(self) -> History:
        try:
            history = History.model_validate_json((self.path / HISTORY).read_bytes())
        except FileNotFoundError, NotADirectoryError:
            raise UserError(f"{self.path} is not a folder of `serve --improve`: it has no {HISTORY}.") from None
        except ValueError:
            raise UserError(f"{self.path / HISTORY} is damaged, or is not qabandit's. Name another folder.") from None
        if history.format > FORMAT:
            raise UserError(f"{self.path} was written by a newer qabandit (format {history.format}). Upgrade.")
        return history

    @contextmanager
    def editing(self) -> Iterator[History]:
        """The history, to be changed in one step. Files that it no longer needs go afterwards."""
        self.read()  # A wrong folder gets no lock file.
        with FileLock(self.path / ".history.lock"):
            history = self.read()
            before = history.model_dump_json()
            yield history
            if history.model_dump_json() != before:
                self._write(history)
                self.tidy(history)

    def has_a_server(self) -> bool:
        with suppress(UserError), self._serving(wait=0):
            return False
        return True

    def training(self, wait: float) -> AbstractContextManager[None]:
        """Held by the process that trains, for all its life."""
        return exclusively(self.path / ".training.lock", f"A challenger is still training in {self.path}.", wait)

    @contextmanager
    def taken_up(self, model: str, disk_gb: float) -> Iterator[None]:
        """Be the only server of a new folder, or of one that began with this model."""
        origin = str(Path(model).resolve()) if Path(model).exists() else model
        fingerprint = model_fingerprint(origin)
        if origin == str(self.path):
            raise UserError(f"{model} is the model itself. Give --improve a folder of its own.")
        if (self.path / PRIVATE).exists() and not (self.path / HISTORY).exists():
            raise UserError(f"{self.path} has a {PRIVATE} but no {HISTORY}. Name another folder.")
        self.path.mkdir(parents=True, exist_ok=True)
        with self._serving(wait=1):
            if not (self.path / HISTORY).exists():
                first = Version(name=FIRST, stage="first", since=now())
                self._write(History(origin=origin, fingerprint=fingerprint, disk_gb=disk_gb, versions=[first]))
            with self.editing() as history:
                if (fingerprint or origin) == (history.fingerprint or history.origin):
                    history.origin = origin  # It may have moved.
                elif origin not in [self.model(history, version.name) for version in history.versions[1:]]:
                    raise UserError(
                        f"{self.path} began with {history.origin} as it was on {history[FIRST].since[:10]}, and "
                        f"{model} is another model. To improve this one, name a new folder."
                    )
                (self.path / PRIVATE).mkdir(mode=0o700, exist_ok=True)
                self.tidy(history)
                history.disk_gb = disk_gb
            yield

    def enrol(self, history: History, rows: Sequence[Row]) -> Version:
        """Add a challenger that is to learn from these rows."""
        names = (f"v{number}" for number in count(int(history.versions[-1].name[1:]) + 1))
        name = next(name for name in names if not (self.path / name).exists())
        write_privately(self.data(name), map(json_line, rows))
        write_privately(self.roll(name), (json_line({"id": row["id"], "user": row.get("user")}) for row in rows))
        version = Version(name=name, parent=history.serving, stage="training", since=now(), ratings=len(rows))
        history.versions.append(version)
        return version

    def keep(self, name: str) -> None:
        """Give a trained model its place. It is there whole or not at all."""
        if not self.is_kept(name):
            (self.run(name) / MODEL).rename(self.path / name)
            sync_folder(self.path)

    def tidy(self, history: History) -> None:
        """Delete dropped challengers, the oldest models beyond the budget, and whatever a killed process left."""
        kept = self._within_budget(history)
        for version in history.versions[1:]:
            if version.name not in kept and self.is_kept(version.name):
                # Out of sight first, so that half a model is never there to roll back to.
                (self.path / version.name).rename(self.path / PRIVATE / f"{version.name}.deleted")
        needed = {*map(self.data, kept), *map(self.roll, history.remembered)}
        if history.challenger and history.challenger.stage == "training":
            needed.add(self.run(history.challenger.name))
        for path in set((self.path / PRIVATE).glob("*")) - needed:
            if path.is_dir():
                with suppress(UserError), self.training(wait=0):  # Otherwise it is tidied once training has stopped.
                    shutil.rmtree(path)
            else:
                path.unlink()

    def _serving(self, wait: float) -> AbstractContextManager[None]:
        return exclusively(self.path / ".server.lock", f"Another server is improving {self.path}.", wait)

    def _within_budget(self, history: History) -> set[str]:
        """The models in use, whatever their size. Then the one to roll back to, and the newest others that fit."""
        kept = {history.serving, *([history.challenger.name] if history.challenger else [])}
        spare = [version.name for version in reversed(history.versions) if version.stage == "promoted"]
        room = history.disk_gb * 1e9 - sum(map(self._size, kept))
        for name in sorted(spare, key=lambda name: name != history[history.serving].parent):
            if name not in kept and (room := room - self._size(name)) >= 0:
                kept.add(name)
        return kept

    def _size(self, name: str) -> int:
        return sum(path.stat().st_size for path in [*(self.path / name).rglob("*"), self.data(name)] if path.is_file())

    def _write(self, history: History) -> None:
        write_json(self.path / HISTORY, history.model_dump(mode="json"))
        sync_folder(self.path)


@lru_cache(maxsize=1024)
def _ids_in(roll: Path, modified: int) -> frozenset[str]:
    """Cached until the file changes, since every new rating is checked against all the rolls."""
    return frozenset(row["id"] for row in read_lines(roll))
