"""How workers divide a machine."""

import os

import pytest

from qabandit.sweep.local import THREAD_SETTINGS, take_share


@pytest.fixture
def machine(monkeypatch):
    """Sixteen cores. Gives the GPU and the threads that each worker takes."""
    import torch

    def shares(jobs, gpus, **environment):
        devices, threads = [], []
        monkeypatch.setattr(os, "process_cpu_count", lambda: 16)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
        monkeypatch.setattr(torch.cuda, "set_device", devices.append)
        for slot in range(jobs):
            monkeypatch.setattr(os, "environ", dict(environment))
            take_share(slot, jobs)
            threads += [os.environ[name] for name in THREAD_SETTINGS]
        return devices, set(threads)

    return shares


def test_jobs_split_the_cores(machine):
    assert machine(jobs=4, gpus=0) == ([], {"4"})
    assert machine(jobs=20, gpus=0) == ([], {"1"})


def test_the_users_own_limit_only_lowers_the_share(machine):
    assert machine(jobs=2, gpus=0, OMP_NUM_THREADS="3")[1] == {"3"}
    assert machine(jobs=2, gpus=0, OMP_NUM_THREADS="16")[1] == {"8"}


def test_jobs_take_the_gpus_in_turn(machine):
    assert machine(jobs=5, gpus=2)[0] == [0, 1, 0, 1, 0]
    assert machine(jobs=12, gpus=1) == ([0] * 12, {"1"})
