"""A learner with a trained baseline, in one plugin file."""

import signal

from mishaps import Mishap

from qabandit.runs.folder import RunFolder

BASELINE = """
from qabandit.api import Component, Learner, LearnerOptions, hookimpl

class WithBaseline(Learner):
    def __init__(self, options, setting):
        from torch import nn

        super().__init__(options, setting)
        self.value = nn.Linear(1, 1)

    def loss(self, batch):
        advantage = batch.rating - self.value(batch.log_prob.detach().exp()[:, None])[:, 0]
        return advantage**2 - advantage.detach() * batch.log_prob

    def metrics(self):
        return {"bias": self.value.bias.item()}

@hookimpl
def qabandit_learners():
    return [Component("baseline", "", LearnerOptions, WithBaseline)]
"""


def test_its_weights_train_and_resume_exactly(run, finishes_as_unbroken, tmp_path):
    (tmp_path / "baseline.py").write_text(BASELINE)
    out, overrides = tmp_path / "run", [f"plugins=[{tmp_path / 'baseline.py'}]", "learner=baseline"]
    for _ in range(2):
        assert run(out, *overrides, mishap=Mishap("feedback", 2))[0] == -signal.SIGKILL
    finishes_as_unbroken(out, *overrides)
    assert len({step["bias"] for step in RunFolder(out).steps()}) == 4


def test_the_checks_pass_it_and_fail_weights_that_nothing_would_train(command, tmp_path):
    (tmp_path / "baseline.py").write_text(BASELINE)
    command("plugins", "check", "baseline.py")
    hidden = "import types; self.hidden = types.SimpleNamespace(value=nn.Linear(1, 1))"
    (tmp_path / "hidden.py").write_text(
        BASELINE.replace("self.value = nn.Linear(1, 1)", hidden).replace("self.value", "self.hidden.value")
    )
    assert "never be trained" in command("plugins", "check", "hidden.py", status=1).out
