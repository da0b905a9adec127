"""A class given straight to a recipe, as in a notebook."""

import subprocess
import sys

import cloudpickle
import pytest

from qabandit.api import LearnerOptions, Reward, UserError
from qabandit.recipe.draft import Draft
from qabandit.recipe.errors import validated_block
from qabandit.registry.blocks import class_versions
from qabandit.runs.folder import RunFolder
from qabandit.workbench import run_recipe

CELL = """
from qabandit.api import Feedback, Field, Learner, LearnerOptions, Reward

class PullOptions(LearnerOptions):
    pull: float = Field(0.5, ge=0)
    '''How hard.'''

class Pulling(Learner[PullOptions]):
    def loss(self, batch):
        return -self.options.pull * batch.rating * batch.log_prob

    def metrics(self):
        return {"mark": 1 * self.options.pull}

class Child(Pulling): ...

class Plain(Learner):
    def loss(self, batch):
        return -batch.log_prob

class Content(Reward):
    def rate(self, answer, example, rng):
        return Feedback(1, 1)
"""


def defined(source=CELL):
    """With no file behind them."""
    names = {"__name__": "__main__"}
    exec(source, names)
    return names


def recipe(**blocks):
    small = {"interactions": 16, "evaluation": {"questions": 4}, "report": {"write": False}}
    return Draft({"dataset": "demo", "backbone": "lexical", **small, **blocks}).validate()


def test_a_run_uses_the_latest_definition_and_stores_its_name(tmp_path):
    for factor in (1, 3):
        cell = defined(CELL.replace("1 * self", f"{factor} * self"))
        user = {"use": "noisy-user", "judge": cell["Content"], "flip": 0}
        run_recipe(recipe(learner={"use": cell["Pulling"], "pull": 0.25}, reward=user), tmp_path / str(factor))
        run = RunFolder(tmp_path / str(factor))
        assert {(step["mark"], step["rating"]) for step in run.steps()} == {(0.25 * factor, 1)}
        assert (run.recipe()["learner"]["use"], run.recipe()["reward"]["judge"]["use"]) == ("Pulling", "Content")


def test_options_come_from_the_brackets_or_else_from_the_kind():
    cell = defined()
    assert validated_block("learner", cell["Child"]).options.pull == 0.5
    assert type(validated_block("learner", cell["Plain"]).options) is LearnerOptions
    with pytest.raises(UserError, match="Did you mean 'pull'"):
        validated_block("learner", {"use": cell["Pulling"], "pul": 1})


def test_a_wrong_class_is_told_why():
    with pytest.raises(UserError, match="Content must be a subclass of Learner"):
        validated_block("learner", defined()["Content"])
    with pytest.raises(UserError, match="Reward does not define rate"):
        validated_block("reward", Reward)


def test_the_version_follows_the_code_and_not_its_place():
    def version(source):
        return class_versions(recipe(learner=defined(source)["Child"]))

    assert version(CELL) == version(f"\n\n{CELL}")
    assert version(CELL) != version(CELL.replace("1 * self", "2 * self"))
    assert version(CELL) != version(
        CELL.replace("class Child(Pulling): ...", "class Child(Pulling): rate_multiple = 2.0")
    )
    assert class_versions(recipe()) == {}
    helped = (
        CELL.replace("1 * self", "(lambda: helper())() * self")
        + "SCALES = [1]\ndef helper(): return SCALES[0] or helper()"
    )
    changed = (helped.replace("SCALES = [1]", "SCALES = [2]"), helped.replace("SCALES[0]", "-SCALES[0]"))
    assert version(helped) == version(f"{helped}\nUNUSED = 1") not in map(version, changed)


def test_a_copy_in_another_process_has_the_same_version():
    learner = defined(CELL.replace("1 * self", "super().metrics().get('a', 'b' in {'b', 'c', 'd'}) * self"))["Child"]
    program = (
        "import pickle, sys; from qabandit.registry.classes import entry_of;"
        "print(entry_of('learner', pickle.load(sys.stdin.buffer)).version, end='')"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], input=cloudpickle.dumps(learner))
    assert printed.decode() == validated_block("learner", learner).entry.version
