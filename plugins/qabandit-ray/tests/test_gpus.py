"""What the launcher asks of Ray, with no cluster: a task runs where it is submitted."""

import os
from threading import Event
from types import SimpleNamespace

import pytest

ray = pytest.importorskip("ray")

from qabandit_ray import RayOptions  # noqa: E402
from qabandit_ray.launcher import RayLauncher  # noqa: E402


@pytest.mark.parametrize(("gpus", "visible", "calls"), [(0, "", 0), (0.25, "3", 1), (1, "3", 1)])
def test_a_cell_sees_only_the_gpus_that_it_asked_for_and_leaves_no_used_process(monkeypatch, gpus, visible, calls):
    asked = {}

    def remote(**options):
        asked.update(options)
        return lambda function: SimpleNamespace(remote=function)

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    monkeypatch.setattr(ray, "init", lambda **_: None)
    monkeypatch.setattr(ray, "shutdown", lambda: None)
    monkeypatch.setattr(ray, "remote", remote)
    monkeypatch.setattr(ray, "wait", lambda results, timeout: (results, []))
    monkeypatch.setattr(ray, "get", lambda result: result)
    task = SimpleNamespace(run=lambda: os.environ["CUDA_VISIBLE_DEVICES"])
    assert list(RayLauncher(RayOptions(gpus=gpus)).launch([task], None, Event())) == [(task, visible)]
    assert asked["max_calls"] == calls
