"""The contract of a source of labelled questions."""

import hashlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from qabandit.core.components import Options
from qabandit.core.gold import Example

Part = Literal["train", "dev", "test"]
"""`train` feeds the stream and `dev` scores it; they share no passage where one file is split in two.
`test` is what to score when nothing trains on this data: `dev` if the source has its own, else all of it."""


@dataclass
class Audit:
    """What reading did to the rows, counted by reason."""

    repaired: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: Audit) -> Audit:
        return Audit(self.repaired + other.repaired, self.skipped + other.skipped)


@dataclass
class Split:
    examples: list[Example]
    audit: Audit = field(default_factory=Audit)

    @property
    def fingerprint(self) -> str:
        """Changes with any question, passage or answer, and with their order."""
        pairs = ((example.question, example.gold) for example in self.examples)
        return fingerprint_of((q.id, q.text, q.context, repr((gold.texts, gold.spans))) for q, gold in pairs)


def fingerprint_of(rows: Iterable[Sequence[str]]) -> str:
    digest = hashlib.sha256()
    for fields in rows:
        digest.update("\0".join((*fields, "")).encode(errors="replace"))
    return digest.hexdigest()[:16]


class Dataset[OptionsT: Options](ABC):
    """Labelled questions. Ids are unique within a part, and every gold span lies inside its passage."""

    synthetic: bool = False
    """Generated data is labelled as such wherever its results show."""

    def __init__(self, options: OptionsT) -> None:
        self.options = options

    @abstractmethod
    def load(self, part: Part) -> Split:
        """The same examples in the same order on every call. Raise `UserError` for what the user can fix."""

    def phases(self) -> list[Phase]:
        """The stretches that the stream runs through, in order. With none, all of `train` is shuffled together."""
        return []


@dataclass(frozen=True)
class Phase:
    """A stretch of the stream whose questions all come from one dataset."""

    name: str
    """Unique among the phases."""
    dataset: Dataset[Any]
    """Its ids occur in no other phase's dataset. A dataset that returns in a later phase is the same object."""
    interactions: int | None = None
    """The length of the stretch. None is all of the dataset's `train` part."""
