import json
from pathlib import Path

import pytest

from qabandit.api import assert_contract
from qabandit.core.components import KINDS
from qabandit.datasets.demo import Demo
from qabandit.datasets.options import DemoOptions
from qabandit.kit.checks.contract import checks_for, run_check
from qabandit.registry.blocks import resolve
from qabandit.registry.discovery import Registry

BROKEN_FILE = Path(__file__).with_name("broken_plugins.py")
REGISTRY = Registry([BROKEN_FILE], packages=())
BROKEN = [entry for entry in REGISTRY.entries if entry.from_file]
# These need data or a model.
NEED_OPTIONS = {"files", "hub", "mrqa", "phases", "transformers"}
BUILT_IN = [entry for entry in REGISTRY.entries if not entry.from_file and entry.component.name not in NEED_OPTIONS]

CAPPED = """
from qabandit.api import Component, Feedback, Options, Reward, hookimpl

class CappedOptions(Options):
    rating: float = 1

class Capped(Reward):
    def rate(self, answer, example, rng):
        print("rating")
        return Feedback(0, self.options.rating)

@hookimpl
def qabandit_rewards():
    return [Component("capped", "", CappedOptions, Capped)]
"""


def check_of(entry):
    return entry.component.name.partition(":")[0]


@pytest.mark.parametrize("entry", BROKEN, ids=lambda entry: f"{entry.kind} {entry.component.name}")
def test_a_broken_component_fails_its_check(entry):
    outcome = run_check(resolve(entry.kind, entry.component.name, REGISTRY), check_of(entry))
    assert entry.component.summary in outcome.failure


def test_every_check_has_a_broken_component():
    general = checks_for("launcher").keys()
    checks = {(kind, check) for kind in KINDS for check in checks_for(kind).keys() - general}
    assert checks <= {(entry.kind, check_of(entry)) for entry in BROKEN}


def test_every_check_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text()
    assert [check for kind in KINDS for check in checks_for(kind) if f"| {check} |" not in manual] == []


@pytest.mark.parametrize("entry", BUILT_IN, ids=lambda entry: entry.component.name)
def test_a_built_in_keeps_the_contract(entry):
    assert_contract(entry.component.name, kind=entry.kind)


def test_a_dataset_of_files_keeps_the_contract(tmp_path):
    rows = [
        {"question": item.question.text, "context": item.question.context, "answer": item.gold.texts[0]}
        for item in Demo(DemoOptions(train=30)).load("train").examples
    ]
    (tmp_path / "rows.json").write_text(json.dumps(rows))
    assert_contract("files", {"path": tmp_path / "rows.json"})


def test_the_transformers_backbone_keeps_the_contract(tiny_bert):
    assert_contract("transformers", {"model": str(tiny_bert), "device": "cpu", "window": 64})


def test_torch_at_registration_is_traced_to_its_line(command, install):
    install("qabandit-heavy", "import json\nimport torch.nn\n" + CAPPED)
    (failure,) = [line for line in command("plugins", "check", "capped", status=1).out.splitlines() if "FAIL" in line]
    assert "no torch at registration" in failure and "qabandit_heavy.py:2 imports torch" in failure
    assert_contract("exact-match")


def test_a_file_is_checked_with_options(command):
    Path("capped.py").write_text(CAPPED)
    assert json.loads(command("plugins", "check", "capped.py", "--json").out)["passed"]
    found = json.loads(command("plugins", "check", "capped", "rating=5", "--file", "capped.py", "--json", status=1).out)
    assert not found["passed"]
    assert [check["check"] for check in found["checks"] if not check["passed"]] == ["ratings in range"]
    with pytest.raises(AssertionError, match="capped fails 'ratings in range'"):
        assert_contract("capped.py", {"rating": 5})


def test_checks_stop_at_an_implementation_that_does_not_load(command):
    Path("lost.py").write_text(CAPPED.replace("CappedOptions, Capped)", "CappedOptions, 'nowhere:Capped')"))
    (check,) = json.loads(command("plugins", "check", "lost.py", "--json", status=1).out)["checks"]
    assert "No module named 'nowhere'" in check["failure"]


def test_an_error_points_at_the_plugin():
    block = resolve("tracker", "follows a resumed run: CannotResume", REGISTRY)
    assert f"({BROKEN_FILE}:" in run_check(block, "follows a resumed run").failure


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["onlin"], "Did you mean 'online'?"),
        (["online", "--kind", "reward"], "There is no reward or plugin named 'online'"),
        (["f1", "threshhold=0.5"], "Did you mean 'threshold'?"),
        (["files"], "path: This key is required"),
        (["missing.py"], "missing.py does not exist"),
        (["qabandit", "flip=0.1"], "Options are for one component"),
    ],
)
def test_mistakes_in_the_command(command, arguments, message):
    assert message in command("plugins", "check", *arguments, status=2).err
