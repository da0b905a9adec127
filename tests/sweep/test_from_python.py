"""`run_sweep`, and the result that it returns."""

import subprocess
import sys

import pytest

from qabandit import UserError, load, run_sweep

SMALL = {"dataset": {"use": "demo", "train": 32, "dev": 10}, "backbone": "lexical", "report": {"write": False}}
# With no guard around the call, and classes that no worker can import.
SCRIPT = """
import qabandit.sweep.running
from qabandit.api import Feedback, Learner, Options, Reward

qabandit.sweep.running.write_report = lambda *_, **__: ""

class KindOptions(Options):
    rating: float = 1

class Kind(Reward[KindOptions]):
    def rate(self, *given):
        return Feedback(self.options.rating, self.options.rating)

class Mine(Learner):
    weight = WEIGHT

    def loss(self, batch):
        return -self.weight * batch.log_prob

    def another(self):
        pass

grid = {"learner": ["online", Mine]}
result = qabandit.run_sweep(SMALL | {"reward": {"use": Kind, "rating": 0.75}, "sweep": grid}, out="out")
print(result.summary[["learner", "status", "regret"]].values.tolist())
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """Cells run in this process, and draw no report."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("qabandit.sweep.local.Local.launch", lambda _, tasks, *__: ((t, t.run()) for t in tasks))
    monkeypatch.setattr("qabandit.sweep.running.write_report", lambda *_, **__: "")


def test_a_mapping_gives_tables_that_open_again(capsys):
    grid = {"seed": range(2), "change": {"some": {"interactions": 16}, "none": {"warm_start.examples": 99}}}
    result = run_sweep(SMALL | {"sweep": grid}, "learner=online", "evaluation.also.home=demo", progress=False)
    summary = result.summary
    assert summary[["sweep.change", "status"]].values.tolist() == [["some", "complete"], ["none", "failed"]] * 2
    assert "needs 99 examples" in summary.error[1] and capsys.readouterr().err.count("needs 99 examples") == 2
    first = result.runs[summary.cell[0]]
    assert (summary.final_f1[0], summary.regret[0]) == (first.summary.final.f1, first.summary.regret)

    last = result.curve().query("seed == 0 and interactions == 16").set_index("dataset").f1
    assert last.to_dict() == {"main": first.summary.final.f1, "home": first.summary.final.also["home"].f1}
    assert result.interactions().groupby("seed").size().to_dict() == {0: 16, 1: 16}
    assert load(result.path).summary.equals(summary) and load(first.path) == first


def test_the_same_call_continues_and_another_gets_its_own_folder(capsys):
    paths = [run_sweep(SMALL | {"sweep": {"seed": [seed]}}).path for seed in (0, 0, 1)]
    assert paths[0] == paths[1] != paths[2] and capsys.readouterr().err.count("0 to run and 1 finished") == 1


@pytest.mark.parametrize(("grid", "options"), [({"seed": range(10**9)}, {}), ({"seed": [0]}, {"jobs": 0})])
def test_a_mistake_is_raised(grid, options):
    with pytest.raises(UserError):
        run_sweep(SMALL | {"sweep": grid}, **options)


def test_a_script_sweeps_its_own_classes_and_a_changed_class_runs_again(tmp_path):
    for weight, left in [(1, "2 to run"), (1, "0 to run"), (2, "1 to run")]:
        (tmp_path / "mine.py").write_text(SCRIPT.replace("SMALL", repr(SMALL)).replace("WEIGHT", str(weight)))
        done = subprocess.run([sys.executable, "mine.py"], capture_output=True, text=True)
        assert left in done.stderr, done.stderr
        assert done.stdout.splitlines()[-1] == "[['online', 'complete', 0.25], ['Mine', 'complete', 0.25]]", done.stderr
