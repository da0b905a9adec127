"""Teach extractive question answering models from right-or-wrong user feedback."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from qabandit.core.errors import UserError
    from qabandit.reader import Citation, Prediction, Reader
    from qabandit.runs.result import RunResult
    from qabandit.sweep.result import SweepResult, load
    from qabandit.sweep.running import run_sweep
    from qabandit.workbench import run

__all__ = ["Citation", "Prediction", "Reader", "RunResult", "SweepResult", "UserError", "load", "run", "run_sweep"]
__version__ = "0.1.0"

# Each loads on first use, which keeps the command line quick to start.
_HOMES = {
    "Citation": "reader",
    "Prediction": "reader",
    "Reader": "reader",
    "RunResult": "runs.result",
    "SweepResult": "sweep.result",
    "UserError": "core.errors",
    "load": "sweep.result",
    "run": "workbench",
    "run_sweep": "sweep.running",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'qabandit' has no attribute '{name}'")
    return getattr(import_module(f"qabandit.{_HOMES[name]}"), name)
