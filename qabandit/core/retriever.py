"""The contract of a retriever, which finds the passages that are likely to answer a question."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from qabandit.core.components import Options


class RetrieverOptions(Options):
    passages: int = Field(3, ge=1, le=20)
    """How many passages the model reads for each question."""


class Retriever[OptionsT: RetrieverOptions](ABC):
    """An instance serves one collection of passages. When the documents change, a new instance takes over."""

    def __init__(self, options: OptionsT) -> None:
        self.options = options

    @abstractmethod
    def index(self, passages: Sequence[str]) -> None:
        """Prepare to search these passages. There is at least one."""

    @abstractmethod
    def search(self, question: str, count: int) -> list[int]:
        """The positions of up to `count` passages, the best first. Several threads may search at once."""

    def save(self, folder: Path) -> None:  # noqa: B027
        """Write the index into an empty folder. Override this and `restore` if indexing is slow."""

    def restore(self, folder: Path, passages: Sequence[str]) -> None:
        """Called in place of `index`, with the folder that `save` wrote for the same passages."""
        self.index(passages)
