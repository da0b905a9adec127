import json
import subprocess
import sys

import pytest
from qabandit_tensorboard import TensorBoardOptions
from qabandit_tensorboard.tracker import TensorBoard
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

# Listed after `tensorboard`, it kills the run once: at a step that has been recorded but is in no checkpoint.
KILLER = """
import os
from qabandit.api import Component, Options, Tracker, hookimpl

class Killer(Tracker):
    def start(self, folder, recipe, step):
        self.resumed = step > 0

    def record(self, step, values):
        if step == 3 and not self.resumed:
            os._exit(9)

@hookimpl
def qabandit_trackers():
    return [Component("killer", "Kills the run.", Options, Killer)]
"""


def scalars(folder):
    events = EventAccumulator(str(folder)).Reload()
    return {tag: [(event.step, event.value) for event in events.Scalars(tag)] for tag in events.Tags()["scalars"]}


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_killed_and_resumed_run_has_each_number_once(tmp_path):
    (tmp_path / "killer.py").write_text(KILLER)
    changes = ["plugins=[killer.py]", "trackers=[tensorboard, killer]", "interactions=96", "checkpoint.seconds=0"]
    changes.append("learner=online")  # Each of its steps is a fresh batch, and so has a rating.
    command = [sys.executable, "-m", "qabandit", "run", "quick", *changes, "--out", "run", "--resume"]
    run = tmp_path / "run"
    assert subprocess.run(command, cwd=tmp_path).returncode == 9
    assert [step for step, _ in scalars(run / "tensorboard")["batch/rating"]] == [1, 2, 3]
    subprocess.run(command, cwd=tmp_path, check=True)

    found = scalars(run / "tensorboard")
    steps = lines(run / "steps.jsonl")
    assert found["batch/cumulative_regret"] == [
        (step["step"], step["cumulative_regret"]) for step in steps if "cumulative_regret" in step
    ]
    curve = [point["f1"] for point in lines(run / "metrics.jsonl")]
    assert [value for _, value in found["evaluation/f1"]] == pytest.approx(curve)


def test_a_resume_keeps_the_checkpoints_step_and_drops_later_ones(tmp_path):
    for first, last, loss in [(0, 5, 1.0), (2, 4, 2.0)]:
        tracker = TensorBoard(TensorBoardOptions(folder=tmp_path / "boards"))
        tracker.start(tmp_path / "my-run", {"seed": 7}, first)
        for step in range(first + 1, last + 1):
            tracker.record(step, {"step": step, "loss": loss})
        tracker.close()
    assert scalars(tmp_path / "boards/my-run") == {"batch/loss": [(1, 1.0), (2, 1.0), (3, 2.0), (4, 2.0)]}
    (recipe,) = EventAccumulator(str(tmp_path / "boards/my-run")).Reload().Tensors("recipe")
    assert json.loads(recipe.tensor_proto.string_val[0]) == {"seed": 7}


def test_a_run_that_starts_afresh_has_one_first_evaluation(tmp_path):
    for f1 in (10.0, 20.0):
        tracker = TensorBoard(TensorBoardOptions())
        tracker.start(tmp_path, {}, 0)
        tracker.record(0, {"f1": f1})
        tracker.close()
    assert scalars(tmp_path / "tensorboard") == {"evaluation/f1": [(0, 20.0)]}


def test_closing_before_the_start_writes_nothing(tmp_path):
    TensorBoard(TensorBoardOptions(folder=tmp_path)).close()
    assert not list(tmp_path.iterdir())


def test_registration_loads_neither_torch_nor_tensorboard():
    check = "import sys, qabandit_tensorboard; assert not {'torch', 'tensorboard'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
