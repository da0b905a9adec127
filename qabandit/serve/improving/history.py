"""`improve.json`: each model that the server has had or tried, and which one it serves."""

from collections.abc import Iterator
from typing import Literal

from pydantic import BaseModel

from qabandit.judging.verdict import Comparison
from qabandit.serve.entries import now

FORMAT = 1
FIRST = "v0"


class Version(BaseModel):
    """One model. This record holds nothing that a user typed."""

    name: str
    parent: str | None = None
    stage: Literal["first", "training", "on trial", "promoted", "dropped"]
    since: str
    """When it reached this stage."""
    ratings: int = 0
    """How many it learned from, beyond those of its parent."""
    labelled: Comparison | None = None
    """Against its parent, on the questions of `--eval`."""
    trial: Comparison | None = None
    """Against its parent, when its trial ended."""
    reason: str | None = None
    """Why it was dropped."""
    rolled_back: str | None = None
    """When `rollback` took it out of service."""

    def reach(self, stage: Literal["on trial", "promoted", "dropped"], reason: str | None = None) -> None:
        self.stage, self.since, self.reason = stage, now(), reason

    @property
    def has_served(self) -> bool:
        return self.stage in ("first", "promoted")


class History(BaseModel):
    format: int = FORMAT
    origin: str
    """The `--model` that is `v0`. It is not copied."""
    fingerprint: str | None
    """Of its files, if it is a folder."""
    disk_gb: float
    serving: str = FIRST
    loaded: str = FIRST
    """What the server last had ready. It follows `serving`."""
    versions: list[Version]

    def __getitem__(self, name: str) -> Version:
        return next(version for version in self.versions if version.name == name)

    @property
    def challenger(self) -> Version | None:
        """There is at most one, and its parent is serving."""
        latest = self.versions[-1]
        return latest if latest.stage in ("training", "on trial") else None

    @property
    def remembered(self) -> list[str]:
        """The models of which it is known what they learned from: those that have served, and the latest."""
        return [version.name for version in self.versions if version.has_served or version is self.versions[-1]]

    def lineage(self, name: str | None) -> Iterator[str]:
        """A model's name, and then those of its ancestors."""
        while name:
            yield name
            name = self[name].parent
