"""A tracker that times a run as the yardstick times itself: from the end of the first batch."""

from collections.abc import Mapping
from pathlib import Path
from time import perf_counter
from typing import Any

from qabandit.api import Component, Options, Tracker, hookimpl


class Clock(Tracker[Options]):
    def start(self, folder: Path, recipe: Mapping[str, Any], step: int) -> None:
        self.file = folder / "rate.txt"
        self.batches: list[tuple[float, float]] = []

    def record(self, step: int, values: Mapping[str, float]) -> None:
        if "step" in values:
            self.batches.append((values["interactions"], perf_counter()))

    def close(self) -> None:
        (first, began), *_, (last, ended) = self.batches
        self.file.write_text(str((last - first) / (ended - began)))


@hookimpl
def qabandit_trackers() -> list[Component]:
    return [Component("clock", "Writes the questions a second after the first batch.", Options, Clock)]
