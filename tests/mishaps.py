"""Run the command line in this process, and have something befall it at an exact point."""

import os
import resource
import signal
import sys
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from qabandit import workbench
from qabandit.cli import main
from qabandit.core.progress import Progress

FULL_DISK = "full disk"
HOLD = "hold"


@dataclass
class Mishap(Progress):
    where: str
    """A stage, or the name of a file that is about to be put in its place."""
    time: int = 1
    """Which of the visits there."""
    what: int | str = signal.SIGKILL
    """A signal, `FULL_DISK`, or `HOLD`, which waits at the named pipe `gate`."""
    gate: Path | None = None

    def stage(self, name, done, total):
        self.visit(name)

    def audit(self, event, arguments):
        if event == "os.rename":
            self.visit(Path(arguments[1]).name)

    def visit(self, place):
        if place != self.where:
            return
        self.time -= 1
        if self.time != 0:
            return
        if self.what == FULL_DISK:  # Room for the logs, and not for a checkpoint.
            resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
        elif self.what == HOLD:
            self.gate.read_bytes()
        else:
            os.kill(os.getpid(), self.what)


def run_command(arguments, log, mishap):
    sys.argv = ["qabandit", *arguments]
    sys.stdout = sys.stderr = log.open("w", buffering=1)
    if mishap:
        workbench.watching = lambda: nullcontext(mishap)
        sys.addaudithook(mishap.audit)
    main()
