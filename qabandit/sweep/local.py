"""The `local` launcher: workers that each import torch once, and then run one cell after another."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from threading import Event, Thread
from time import sleep
from types import ModuleType

import cloudpickle

from qabandit.core.launcher import Launcher, Task
from qabandit.core.memory import keep_freed_memory
from qabandit.sweep import LocalOptions

POLL_SECONDS = 0.2
# Torch reads the first two, and the tokenisers the last.
THREAD_SETTINGS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")


class Local(Launcher[LocalOptions]):
    def launch(self, tasks: Sequence[Task], jobs: int | None, stop: Event) -> Iterator[tuple[Task, str | None]]:
        slots = min(jobs or 1, len(tasks))
        waiting, workers = deque(tasks), [_Worker(slot, slots) for slot in range(slots)]
        try:
            while True:
                for worker in workers:
                    if worker.task is None and waiting and not stop.is_set():
                        worker.begin(waiting.popleft())
                    elif worker.task is None or stop.is_set():
                        worker.dismiss()
                busy = [worker for worker in workers if worker.task]
                if not busy:
                    return
                wait([worker.connection for worker in busy], POLL_SECONDS)
                yield from (worker.end() for worker in busy if worker.has_ended())
        finally:
            for worker in workers:
                worker.close()


def take_share(slot: int, slots: int) -> None:
    """Keep this process to its part of the cores and to one GPU. Call it before torch is imported."""
    if slots == 1:
        return
    cores, limit = os.process_cpu_count() or 1, os.environ.get("OMP_NUM_THREADS", "")
    # The same for every worker, so that a cell's rounding does not depend on which one runs it.
    threads = max(min(cores // slots, int(limit) if limit.isdecimal() else cores), 1)
    os.environ.update(dict.fromkeys(THREAD_SETTINGS, str(threads)))

    import torch

    if gpus := torch.cuda.device_count():
        torch.cuda.set_device(slot % gpus)


class _Worker:
    """A process of its own, where a pool would lose every running cell to the crash of one."""

    connection: Connection
    lifeline: Connection
    """Nothing is sent on it. The worker stops when it closes, as it does if the sweep is killed outright."""

    def __init__(self, slot: int, slots: int) -> None:
        self.slot, self.slots = slot, slots
        self.process: multiprocessing.process.BaseProcess | None = None
        self.task: Task | None = None

    def begin(self, task: Task) -> None:
        if self.process is None:
            context = multiprocessing.get_context("spawn")  # Neither CUDA nor OpenMP survives a fork.
            (self.connection, tasks), (lifeline, self.lifeline) = context.Pipe(), context.Pipe(duplex=False)
            self.process = context.Process(target=_serve, args=(tasks, lifeline, self.slot, self.slots))
            with tasks, lifeline, _main_module_hidden():
                self.process.start()
        self.task = task
        with suppress(OSError):  # `end` reports a process that has died.
            self.connection.send_bytes(cloudpickle.dumps(task))  # With the code of classes from a script or a notebook.

    def has_ended(self) -> bool:
        # On Windows, `poll` raises once the worker is dead.
        return bool(wait([self.connection], 0)) or not (self.process and self.process.is_alive())

    def end(self) -> tuple[Task, str | None]:
        task, process, self.task = self.task, self.process, None
        assert task and process
        try:
            if not self.connection.poll():  # It is dead, and a child of its own keeps the pipe open.
                raise EOFError
            error: str | None = self.connection.recv()
        except EOFError, OSError:
            process.join()
            error = _cause_of_death(process.exitcode or 0)
        if error is not None:
            self.close()  # An error such as CUDA's would fail every later cell of this process.
        return task, error

    def dismiss(self) -> None:
        """A running cell writes a checkpoint, for which `terminate` would leave no time on Windows."""
        if self.process:
            self.lifeline.close()

    def close(self) -> None:
        if self.process:
            self.connection.close()
            self.dismiss()
            self.process.join()
            self.process = None


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """A spawned process would run the caller's script again, and with it the call that started the sweep."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _serve(connection: Connection, lifeline: Connection, slot: int, slots: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C reaches every worker, and none should print a traceback.
    Thread(target=_stop_when_closed, args=(lifeline,), daemon=True).start()
    keep_freed_memory()
    take_share(slot, slots)
    with suppress(EOFError, ConnectionError):
        while True:
            connection.send(connection.recv().run())


def _stop_when_closed(lifeline: Connection) -> None:
    """A running cell takes the signal as a request for a checkpoint. At any other time it ends the process."""
    wait([lifeline])
    while True:
        signal.raise_signal(signal.SIGTERM)
        sleep(POLL_SECONDS)


def _cause_of_death(status: int) -> str:
    if status >= 0:
        return f"Its process exited with status {status}."
    hint = " If memory ran out, lower --jobs." if status == -9 else ""
    return f"Its process was ended by signal {-status} ({signal.strsignal(-status)}).{hint}"
