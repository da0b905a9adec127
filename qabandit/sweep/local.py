"""The `local` launcher: workers that each import torch once, and then run one cell after another."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from threading import Event, Thread

from qabandit.core.launcher import Launcher, Task
from qabandit.sweep import LocalOptions
from qabandit.sweep.hardware import take_share

POLL_SECONDS = 0.2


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


class _Worker:
    """A process of its own, where a pool would lose every running cell to the crash of one."""

    connection: Connection

    def __init__(self, slot: int, slots: int) -> None:
        self.slot, self.slots = slot, slots
        self.process: multiprocessing.process.BaseProcess | None = None
        self.task: Task | None = None

    def begin(self, task: Task) -> None:
        if self.process is None:
            context = multiprocessing.get_context("spawn")  # Neither CUDA nor OpenMP survives a fork.
            self.connection, theirs = context.Pipe()
            self.process = context.Process(target=_serve, args=(theirs, self.slot, self.slots))
            self.process.start()
            theirs.close()
        self.task = task
        with suppress(OSError):  # `end` reports a process that has died.
            self.connection.send(task)

    def has_ended(self) -> bool:
        return self.connection.poll() or not (self.process and self.process.is_alive())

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
        """A running cell writes a checkpoint. Otherwise there is nothing to lose, and the process ends at once."""
        if self.process:
            self.process.terminate()

    def close(self) -> None:
        if self.process:
            self.connection.close()
            self.dismiss()
            self.process.join()
            self.process = None


def _serve(connection: Connection, slot: int, slots: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C reaches every worker, and none should print a traceback.
    Thread(target=_stop_with_the_sweep, daemon=True).start()
    take_share(slot, slots)
    with suppress(EOFError, ConnectionError):
        while True:
            connection.send(connection.recv().run())


def _stop_with_the_sweep() -> None:
    """Even a sweep that was killed outright leaves no worker behind."""
    sweep = multiprocessing.parent_process()
    assert sweep
    sweep.join()
    os.kill(os.getpid(), signal.SIGTERM)


def _cause_of_death(status: int) -> str:
    if status >= 0:
        return f"Its process exited with status {status}."
    hint = " If memory ran out, lower --jobs." if status == -9 else ""
    return f"Its process was ended by signal {-status} ({signal.strsignal(-status)}).{hint}"
