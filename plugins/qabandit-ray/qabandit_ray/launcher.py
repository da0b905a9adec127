"""One Ray task for each cell. Ray runs a lost task again, and a cell that runs again resumes."""

import logging
import os
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Event
from typing import Any

import ray
from ray.exceptions import RayError

from qabandit.api import Launcher, Task, UserError
from qabandit_ray import RayOptions

POLL_SECONDS = 0.5


class RayLauncher(Launcher[RayOptions]):
    def launch(self, tasks: Sequence[Task], jobs: int | None, stop: Event) -> Iterator[tuple[Task, str | None]]:
        options = self.options
        # A CUDA error fails every later cell of its process, so with a GPU each cell gets a new one. 0 is no limit.
        calls = 1 if options.gpus else 0
        remote = ray.remote(num_cpus=options.cpus, num_gpus=options.gpus, max_retries=options.retries, max_calls=calls)
        submit = remote(_run).remote
        waiting = deque(tasks)
        running: dict[Any, Task] = {}
        cancelled = False
        with _connected(options.address):
            while running or (waiting and not stop.is_set()):
                while waiting and not stop.is_set() and len(running) < (jobs or len(tasks)):
                    task = waiting.popleft()
                    running[submit(task, options.gpus)] = task
                if stop.is_set() and not cancelled:
                    cancelled = True
                    for reference in running:
                        ray.cancel(reference)  # A running cell takes it as Ctrl-C, and writes a checkpoint.
                ended, _ = ray.wait(list(running), timeout=POLL_SECONDS)
                yield from ((running.pop(reference), _error_of(reference)) for reference in ended)


def _run(task: Task, gpus: float) -> str | None:
    if not gpus:  # Ray leaves all of a node's GPUs visible to a task that asks for none.
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    return task.run()


def _error_of(reference: Any) -> str | None:
    try:
        error: str | None = ray.get(reference)
    except RayError as lost:
        return f"{type(lost).__name__}: {lost}"
    return error


@contextmanager
def _connected(address: str) -> Iterator[None]:
    on_terminate = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address=address, logging_level=logging.WARNING)
    except (ConnectionError, ValueError) as error:
        raise UserError(
            f"No Ray cluster answers at '{address}'. Start one with `ray start --head`, or set launcher.address. "
            f"Ray says: {error}"
        ) from None
    signal.signal(signal.SIGTERM, on_terminate)  # Ray's own handler would exit before any cell had saved its work.
    try:
        yield
    finally:
        ray.shutdown()
