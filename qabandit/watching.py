"""What a run shows while it works."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from rich import progress as bars
from rich.console import Console

from qabandit.core.progress import Progress

SECONDS_BETWEEN_LINES = 10


class _Status(Progress):
    """Keeps the running rating and the latest F1."""

    running: float | None = None
    f1: float | None = None

    def rating(self, mean: float) -> None:
        self.running = mean if self.running is None else 0.9 * self.running + 0.1 * mean

    def score(self, f1: float) -> None:
        self.f1 = f1

    def status(self) -> str:
        known = {"rating {:.2f}": self.running, "F1 {:.1f}": self.f1}
        return "  ".join(form.format(value) for form, value in known.items() if value is not None)


class _Bars(_Status):
    def __init__(self, display: bars.Progress) -> None:
        self.display = display
        self.tasks = {"loading": display.add_task("loading", total=None, status="")}
        self.current = "loading"

    def stage(self, name: str, done: int, total: int) -> None:
        if name not in self.tasks:
            self.tasks[name] = self.display.add_task(name, status="")
        if name != self.current:
            self.display.update(self.tasks[self.current], visible=False)
            self.display.reset(self.tasks[name], completed=done, visible=True, status="")
            self.current = name
        self.display.update(self.tasks[name], completed=done, total=total, status=self.status())


class _Lines(_Status):
    name = ""
    began = (0.0, 0)
    printed = 0.0

    def stage(self, name: str, done: int, total: int) -> None:
        now = monotonic()
        left = ""
        if name != self.name:
            self.name, self.began = name, (now, done)
        elif now - self.printed < SECONDS_BETWEEN_LINES or done <= self.began[1]:
            return
        else:
            left = f"{(now - self.began[0]) / (done - self.began[1]) * (total - done):.0f} s left"
        self.printed = now
        print("  ".join(filter(None, [f"{name} {done:,}/{total:,}", left, self.status()])), file=sys.stderr, flush=True)


@contextmanager
def watching() -> Iterator[Progress]:
    """A live bar on a terminal, and plain lines elsewhere, as in a notebook. Both go to standard error."""
    errors = Console(stderr=True)
    if errors.is_jupyter or not errors.is_terminal:
        yield _Lines()
        return
    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description:<10}"),
        bars.BarColumn(bar_width=24),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("{task.fields[status]}"),
    )
    with bars.Progress(*columns, console=errors, transient=True, refresh_per_second=4) as display:
        yield _Bars(display)
