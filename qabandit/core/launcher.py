"""The contract of a place to run a sweep's cells."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from threading import Event
from typing import Protocol

from qabandit.core.components import Options


class Task(Protocol):
    """One cell. It can be pickled, and runs in any process that has qabandit and sees the same files."""

    @property
    def name(self) -> str: ...

    def run(self) -> str | None:
        """Returns what went wrong, or None. After a kill, calling it again continues from the checkpoint."""


class Launcher[OptionsT: Options](ABC):
    def __init__(self, options: OptionsT) -> None:
        self.options = options

    @abstractmethod
    def launch(self, tasks: Sequence[Task], jobs: int | None, stop: Event) -> Iterator[tuple[Task, str | None]]:
        """Start the tasks in order, at most `jobs` at a time, and yield each as it ends.

        With each goes what its `run` returned, or why its process died. Once `stop` is set, start no more, have the
        running ones write a checkpoint (SIGTERM to their process does that), and leave no process behind.
        """
