"""`qabandit sweep`, with real worker processes."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from runs_of import log_of

from qabandit.cli import main
from qabandit.runs.folder import RunFolder

PATIENCE_SECONDS = 300
RECIPE = """
plugins: [witness.py]
dataset: {use: files, path: data}
backbone: lexical
warm_start: {examples: 8, epochs: 1}
learner: {use: online, batch_size: 8}
report: {write: false}
trackers: [witness]
sweep:
  seed: [0, 1]
  learner: [online, offline-ips]
"""
PLUGIN = """
import json, os, signal, time
from pathlib import Path
from qabandit.api import Component, Launcher, Options, Tracker, hookimpl

class Witness(Tracker):
    '''Notes each start of a cell. In the second step, a file named after the cell's label says what befalls it.'''

    def start(self, folder, recipe, step):
        self.fate = Path(folder.name.rpartition("-")[0])
        with open("starts", "a") as starts:
            seen = {"step": step, "pid": os.getpid(), "threads": os.environ.get("RAYON_NUM_THREADS")}
            print(json.dumps({"cell": self.fate.name, **seen}), file=starts)

    def record(self, step, values):
        fate = self.fate.read_text() if step == 2 and self.fate.exists() else None
        if fate == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        if fate == "bug":
            raise KeyError("a bug")
        if fate == "wait":
            stopping = []
            handler = signal.getsignal(signal.SIGTERM)
            signal.signal(signal.SIGTERM, lambda *given: stopping.append(handler(*given)))
            print("waiting", flush=True)
            while not stopping:
                time.sleep(0.02)

class Here(Launcher):
    def launch(self, tasks, jobs, stop):
        return ((task, task.run()) for task in tasks)

@hookimpl
def qabandit_trackers():
    return [Component("witness", "", Options, Witness)]

@hookimpl
def qabandit_launchers():
    return [Component("here", "", Options, Here)]
"""
HUGE = ["seed", "interactions", "learner.batch_size", "warm_start.epochs"]
LABELS = ["seed0_online", "seed0_offline-ips", "seed1_online", "seed1_offline-ips"]


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "grid.yaml").write_text(RECIPE)
    (tmp_path / "witness.py").write_text(PLUGIN)
    (tmp_path / "data").mkdir()
    for part, numbers in {"train": range(40), "dev": range(40, 50)}.items():
        rows = [{"question": f"Where is lot {n}?", "context": f"Lot {n} is in Ely.", "answer": "Ely"} for n in numbers]
        (tmp_path / "data" / f"{part}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path


@pytest.fixture
def sweep(monkeypatch, capsys):
    def sweep(*arguments, report=False):
        """The exit status, standard output and standard error."""
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr(sys, "argv", ["qabandit", "sweep", "grid.yaml", *arguments])
            if not report:  # Drawing its figures takes longer than the cells do.
                patch.setattr("qabandit.sweep.running.write_report", lambda _, out, *__, **___: out.touch())
            main()
        return ended.value.code, *capsys.readouterr()

    return sweep


def listed(work):
    out = work / "sweeps" / "grid"
    return [RunFolder(out / cell["folder"]) for cell in json.loads((out / "sweep.json").read_text())["cells"]]


def statuses(work):
    return [cell.summary().status if cell.exists else "pending" for cell in listed(work)]


def starts(work):
    return [json.loads(line) for line in (work / "starts").read_text().splitlines()]


def test_a_sweep_runs_each_cell_once_and_each_warm_start_once(sweep, work):
    status, printed, _ = sweep("--jobs", "2", report=True)
    out = work / "sweeps" / "grid"
    assert status == 0 and "offline-ips" in printed and "offline-ips" in (out / "report.html").read_text()
    manifest = json.loads((out / "sweep.json").read_text())
    assert (manifest["format"], manifest["axes"]) == (1, ["seed", "learner"])
    assert manifest["cells"][1]["settings"] == {"seed": 0, "learner": "offline-ips"}
    assert [cell.path.name.rpartition("-")[0] for cell in listed(work)] == LABELS
    assert statuses(work) == ["complete"] * 4
    assert len({start["pid"] for start in starts(work)}) <= 2 and all(start["threads"] for start in starts(work))
    assert sum("warm_start" in cell.summary().seconds for cell in listed(work)) == 2

    borrower = next(cell.path for cell in listed(work) if "warm_start" not in cell.summary().seconds)
    alone = [sys.executable, "-m", "qabandit", "run", borrower / "recipe.yaml", "trackers=[]", "--out", "alone"]
    subprocess.run(alone, env=os.environ | {"OMP_NUM_THREADS": starts(work)[0]["threads"]}, check=True)
    assert log_of(work / "alone") == log_of(borrower)
    for name in ("metrics.jsonl", "answers.jsonl"):
        assert (work / "alone" / name).read_text() == (borrower / name).read_text()

    status, _, said = sweep()
    assert status == 0 and "0 to run and 4 finished" in said and len(starts(work)) == 4


def test_cells_share_their_initial_scores_only_if_they_ask_the_same_questions(sweep, work):
    sweep("seed=0", "sweep.evaluation.questions=[2,3]", "--launcher", "here")
    assert [cell.summary().initial["questions"] for cell in listed(work)] == [2, 3, 2, 3]
    assert [len(list(work.glob(f"sweeps/grid/warm-starts/*/*.{kind}"))) for kind in ("pt", "answers")] == [1, 2]


def test_a_failed_cell_stops_no_other_and_continues_next_time(sweep, work):
    (work / "seed0_online").write_text("crash")
    (work / "seed1_online").write_text("bug")
    status, _, said = sweep("checkpoint.seconds=0")
    assert status == 1 and "2 of 4 cells failed" in said
    assert statuses(work) == ["failed", "complete", "failed", "complete"]
    assert "signal 9" in listed(work)[0].summary().error and "KeyError: 'a bug'" in listed(work)[2].summary().error

    (work / "seed0_online").unlink()
    (work / "seed1_online").unlink()
    assert sweep("--launcher", "here")[0] == 0 and statuses(work) == ["complete"] * 4
    assert [(start["cell"], start["step"]) for start in starts(work)[4:]] == [("seed0_online", 1), ("seed1_online", 1)]


def test_a_cell_that_fails_before_it_has_a_folder_shows_as_failed(sweep, work):
    arguments = ["seed=0", "learner=online", "sweep.warm_start.examples=[999,8]", "--launcher", "here"]
    status, _, said = sweep(*arguments)
    assert status == 1 and statuses(work) == ["failed", "complete"] and "failed: The warm start needs" in said
    assert "needs 999 examples" in listed(work)[0].summary().error


def test_the_jobs_of_an_array_share_one_folder_and_the_last_reports(sweep, work):
    report = work / "sweeps" / "grid" / "report.html"
    for index in (3, 0, 2):
        assert sweep("--index", str(index), "--launcher", "here")[0] == 0
    lines = [line.split("\t") for line in sweep("--list")[1].splitlines()]
    assert [line[:2] for line in lines] == [["0", "complete"], ["1", "pending"], ["2", "complete"], ["3", "complete"]]
    assert not report.exists()
    assert sweep("--index", "1", "--launcher", "here")[0] == 0 and report.exists()


def test_a_wider_grid_keeps_the_finished_cells(sweep, work):
    sweep("seed=0", "sweep.learner=null", "--launcher", "here")
    assert "1 to run and 1 finished" in sweep("seed=0", "--launcher", "here")[2]
    assert statuses(work) == ["complete"] * 2 and len(starts(work)) == 2


def test_a_finished_cell_whose_data_has_changed_is_not_reused(sweep, work):
    sweep("--index", "0", "--launcher", "here")
    train = work / "data" / "train.jsonl"
    train.write_text(train.read_text().replace("Ely", "Rye"))
    status, _, said = sweep("--launcher", "here")
    assert status == 2 and "The data of the stream has changed" in said and len(starts(work)) == 1


def test_a_finished_cell_whose_model_was_replaced_is_not_reused(sweep, work):
    arguments = ["seed=0", "learner=online", "--launcher", "here"]
    sweep(*arguments, "sweep.interactions=[8,16]")
    for name, cell in zip("ab", listed(work), strict=True):
        shutil.copytree(cell.path / "model", work / name)
    arguments += ["sweep.backbone.model=[a,b]"]
    assert sweep(*arguments)[0] == 0
    shutil.copytree(work / "a", work / "b", dirs_exist_ok=True)
    status, printed, said = sweep(*arguments)
    assert status == 2 and not printed and re.search("The model has changed since .*online_b-", said)


def test_a_page_that_is_in_the_way_stays_and_the_sweep_is_still_complete(sweep, work):
    sweep("--index", "0", "--launcher", "here")
    (page := work / "sweeps/grid/report.html").write_text("mine")
    status, _, said = sweep("seed=0", "learner=online", report=True)
    assert status == 0 and "No report was written" in said and page.read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--index", "4"], "from 0 to 3"),
        (["--launcher", "locl"], "Did you mean 'local'"),
        (["launcher.gpus=1"], "Unknown key"),
        (["sweep=null"], "has no grid"),
        (["sweep.seed=[0,-1]"], "in sweep.seed=[0,-1]: seed:"),
        ([f"sweep.{key}={list(range(1, 101))}" for key in HUGE], "The grid has 200,000,000 cells"),
        (["--out", "data"], "holds no sweep"),
        (["--out", "grid.yaml"], "grid.yaml"),
    ],
)
def test_a_mistake_runs_nothing(sweep, work, arguments, message):
    status, _, said = sweep(*arguments)
    assert status == 2 and message in said and not (work / "sweeps").exists()


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGUSR1", "SIGKILL"])
def test_a_signal_checkpoints_the_running_cell_and_leaves_no_process(sweep, work, name):
    (work / "seed0_online").write_text("wait")
    command = [sys.executable, "-m", "qabandit", "sweep", "grid.yaml"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, start_new_session=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "waiting\n"
            # A terminal's Ctrl-C goes to the whole group.
            (os.killpg if name == "SIGINT" else os.kill)(process.pid, getattr(signal, name))
            _, said = process.communicate(timeout=PATIENCE_SECONDS)  # The pipes close when the last worker is gone.
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    assert "Traceback" not in said
    assert name == "SIGKILL" or (process.returncode == 1 and "run the same command again" in said)
    assert statuses(work) == ["interrupted", "pending", "pending", "pending"]

    (work / "seed0_online").unlink()
    assert sweep("--index", "0", "--launcher", "here")[0] == 0 and starts(work)[-1]["step"] == 2
