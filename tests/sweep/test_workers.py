"""The local launcher, with the pipes and the processes behaving as they do on Windows."""

import os
import signal
import time
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from threading import Event, Thread
from types import SimpleNamespace

from qabandit.sweep import LocalOptions
from qabandit.sweep.local import Local


def test_a_dead_worker_fails_its_cell_though_its_pipe_raises(monkeypatch):
    def broken(*_):
        raise BrokenPipeError

    monkeypatch.setattr(Connection, "poll", broken)
    task = SimpleNamespace(run=lambda: os._exit(3))
    assert list(Local(LocalOptions()).launch([task], 1, Event())) == [(task, "Its process exited with status 3.")]


def test_a_stopped_worker_gets_time_for_a_checkpoint(monkeypatch, tmp_path):
    def run():
        asked = []
        signal.signal(signal.SIGTERM, lambda *_: asked.append(True))
        (tmp_path / "began").touch()
        while not asked:
            time.sleep(0.02)
        return "saved"

    def stop_once_begun():
        while not (tmp_path / "began").exists():
            time.sleep(0.02)
        stop.set()

    monkeypatch.setattr(BaseProcess, "terminate", BaseProcess.kill)
    stop, task = Event(), SimpleNamespace(run=run)
    Thread(target=stop_once_begun, daemon=True).start()
    assert list(Local(LocalOptions()).launch([task], 1, stop)) == [(task, "saved")]
