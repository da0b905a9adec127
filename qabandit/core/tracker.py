"""The contract of something that follows a run from outside."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qabandit.core.components import Options


class Tracker[OptionsT: Options](ABC):
    def __init__(self, options: OptionsT) -> None:
        self.options = options

    def start(self, folder: Path, recipe: Mapping[str, Any], step: int) -> None:  # noqa: B027
        """The run begins in `folder`. After a resume, whatever was recorded beyond `step` will come again."""

    @abstractmethod
    def record(self, step: int, values: Mapping[str, float]) -> None:
        """The numbers of one batch (a line of `steps.jsonl`) or one evaluation (a line of `metrics.jsonl`)."""

    def close(self) -> None:  # noqa: B027
        """The run has finished, stopped or failed."""
