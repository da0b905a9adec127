"""Train a challenger as `qabandit learn` would, in a process of its own."""

import logging
import multiprocessing
import os
import signal
import sys
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

from qabandit.core.errors import Interrupted, RunStopped, UserError
from qabandit.core.memory import keep_freed_memory
from qabandit.datasets.domains import domain_block
from qabandit.models.card import backbone_block
from qabandit.recipe.draft import Draft
from qabandit.recipe.overrides import parse_override
from qabandit.recipe.schema import Recipe
from qabandit.serve.improving.store import Store

_INTERRUPTED = 75
STOPPED_FROM_OUTSIDE = (_INTERRUPTED, -signal.SIGINT, -signal.SIGTERM)
"""Exit codes of a training that was stopped along with the server. It has not failed, and goes on later."""

_EARLIER_TRAINING_SECONDS = 60


@dataclass(frozen=True)
class Course:
    """How every challenger is trained."""

    overrides: tuple[str, ...] = ()
    labelled: str | None = None
    """The data of `--eval`."""

    def recipe(self, model: str, log: Path) -> Recipe:
        overrides = [text for text in self.overrides if parse_override(text) != ("backbone.precision", "int8")]
        registry = Draft().override(overrides).registry()
        flags = [
            ("--log", "log.paths", [str(log)]),
            ("--model", "backbone", backbone_block(model, registry)),
            ("--eval", "dataset", self.labelled and domain_block(self.labelled, registry)),
        ]
        # The live trial is the judge, so as little as possible is held out.
        draft = Draft({"evaluation": {"questions": None, "held_out": 1e-9}, "report": {"write": False}})
        return draft.with_flags(flags).override(overrides).validate()

    def check(self, model: str, log: Path) -> None:
        """Find mistakes when the server starts, and not days later."""
        if dataset := self.recipe(model, log).dataset:
            dataset.build().load("test")


def start_training(
    course: Course, store: Store, name: str, parent: str, threads: int
) -> multiprocessing.context.SpawnProcess:
    """It continues from a checkpoint if there is one, and never outlives the server."""
    context = multiprocessing.get_context("spawn")
    process = context.Process(target=_train, args=(course, store, name, parent, threads), name=f"training {name}")
    process.start()
    return process


def _train(course: Course, store: Store, name: str, parent: str, threads: int) -> None:
    Thread(target=_end_with_the_server, daemon=True).start()
    # Torch reads the first two when it is imported, and the tokenisers the last.
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS"), str(threads)))
    keep_freed_memory()
    try:
        with store.training(_EARLIER_TRAINING_SECONDS):
            from qabandit.workbench import run_recipe

            run_recipe(course.recipe(parent, store.data(name)), store.run(name), resume=True)
    except Interrupted, KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except (UserError, RunStopped, OSError) as error:
        logging.getLogger(__name__).error("Training %s failed: %s", name, error)
        sys.exit(1)


def _end_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(_INTERRUPTED)
