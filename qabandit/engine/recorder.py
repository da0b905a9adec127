"""Where a run's numbers go: its logs, its trackers and whoever is watching."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

from qabandit.core.progress import Progress
from qabandit.core.tracker import Tracker
from qabandit.engine.loop import Step
from qabandit.runs.folder import INTERACTIONS, METRICS, STEPS
from qabandit.runs.writer import RunWriter


@dataclass(frozen=True)
class Recorder:
    writer: RunWriter
    trackers: Sequence[Tracker[Any]]
    progress: Progress
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))

    def batch(self, step: Step) -> None:
        self.writer.append(INTERACTIONS, [interaction.to_row() for interaction in step.fresh])
        self._record(STEPS, int(step.values["step"]), step.values)
        if "rating" in step.values:
            self.progress.rating(step.values["rating"])

    def point(self, step: int, values: dict[str, float]) -> None:
        self._record(METRICS, step, values)
        if "f1" in values:
            self.progress.score(values["f1"])

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started = perf_counter()
        yield
        self.seconds[stage] += perf_counter() - started

    def _record(self, log: str, step: int, values: dict[str, float]) -> None:
        self.writer.append(log, [values])
        for tracker in self.trackers:
            tracker.record(step, values)
