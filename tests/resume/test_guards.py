"""What stops a run, and what a run refuses, without harm to the work so far."""

import json
import os

import pytest
from mishaps import FULL_DISK, HOLD, Mishap

from qabandit.runs.folder import RunFolder

POISON = """
from qabandit.api import Component, Learner, LearnerOptions, hookimpl

class Poisoned(Learner):
    seen = 0

    def observe(self, fresh):
        self.seen += len(fresh)

    def loss(self, batch):
        loss = -batch.rating * batch.log_prob
        return loss if self.seen < 32 else {poisoned}

@hookimpl
def qabandit_learners():
    return [Component("poisoned", "", LearnerOptions, Poisoned)]
"""


def files_of(out):
    return {path.name: path.read_bytes() for path in out.iterdir() if path.is_file() and path.name != ".lock"}


def test_a_full_disk_keeps_the_previous_checkpoint(run, finishes_as_unbroken, tmp_path):
    run(tmp_path, "learner=online", mishap=Mishap("feedback", 2))
    before = files_of(tmp_path)
    status, output = run(tmp_path, "learner=online", mishap=Mishap("feedback", 1, FULL_DISK))
    assert status == 1 and "File too large" in output and "checkpoint.pt" in output and "Traceback" not in output
    after = files_of(tmp_path)
    assert after.keys() == before.keys() and after["checkpoint.pt"] == before["checkpoint.pt"]
    assert RunFolder(tmp_path).summary().status == "failed"
    finishes_as_unbroken(tmp_path, "learner=online")


def test_a_full_disk_names_the_model_that_was_being_saved(run, tmp_path):
    status, output = run(tmp_path, "checkpoint.seconds=3600", mishap=Mishap("feedback", 1, FULL_DISK))
    assert status == 1 and str(tmp_path / "model") in output and "Traceback" not in output


def test_a_second_writer_is_refused(start, run, finishes_as_unbroken, tmp_path):
    gate, out = tmp_path / "gate", tmp_path / "run"
    os.mkfifo(gate)
    first = start(out, "learner=online", mishap=Mishap("feedback", 2, HOLD, gate))
    with gate.open("w"):  # It opens once the first run waits there, and closing it lets that run go on.
        before = files_of(out)
        status, output = run(out, "learner=online")
        assert status == 2 and "Another process is writing" in output
        assert files_of(out) == before
    assert first.wait()[0] == 0
    finishes_as_unbroken(out, "learner=online")


def test_a_changed_recipe_is_refused(run, tmp_path):
    run(tmp_path, mishap=Mishap("feedback", 2))
    before = files_of(tmp_path)
    status, output = run(tmp_path, "reward.flip=0.3")
    assert status == 2 and "reward.flip was 0.1 and is now 0.3" in output
    status, output = run(tmp_path, resume=False)
    assert status == 2 and "Add --resume" in output
    assert files_of(tmp_path) == before


def test_changed_data_is_refused(run, tmp_path):
    def write(city):
        for part, numbers in {"train": range(90), "dev": range(90, 100)}.items():
            rows = [
                {"question": f"Where is lot {n}?", "context": f"Lot {n} is in {city}.", "answer": city} for n in numbers
            ]
            (tmp_path / f"{part}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))

    out, dataset = tmp_path / "run", f"dataset={{use: files, path: {tmp_path}}}"
    write("Leeds")
    run(out, dataset, mishap=Mishap("feedback", 2))
    before = files_of(out)
    write("Derby")
    status, output = run(out, dataset)
    assert status == 2 and "the stream has changed" in output
    assert files_of(out) == before
    write("Leeds")
    assert run(out, dataset)[0] == 0


@pytest.mark.parametrize("poisoned", ["loss * float('nan')", "(loss * 0).sqrt()"], ids=["loss", "gradient"])
def test_a_nan_stops_the_run_before_the_step(run, tmp_path, poisoned):
    import torch

    plugin, out = tmp_path / "poison.py", tmp_path / "run"
    plugin.write_text(POISON.format(poisoned=poisoned))
    status, output = run(out, f"plugins=[{plugin}]", "learner=poisoned")
    assert status == 1 and "NaN" in output and "Traceback" not in output
    assert RunFolder(out).summary().status == "failed" and not (out / "model").exists()
    assert [step["updates"] for step in RunFolder(out).steps()] == [1, 2]
    weights = torch.load(out / "checkpoint.pt")["weights"]
    assert all(weight.isfinite().all() for weight in weights.values())
