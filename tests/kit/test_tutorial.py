"""The code and the commands of docs/plugins.md, as they stand there."""

import json
import re
import runpy
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs" / "plugins.md").read_text(), re.DOTALL | re.MULTILINE)
FILES = {named[1]: text for _, text in BLOCKS if (named := re.match(r"# (\w+\.(?:py|yaml))\n", text))}
# test_scaffold.py covers the lines that run pip and pytest, away from this environment.
COMMANDS = [line for kind, text in BLOCKS if kind == "sh" for line in text.splitlines() if line.startswith("qabandit ")]


@pytest.fixture
def tutorial(command):
    for name, text in FILES.items():
        Path(name).write_text(text)
    return lambda line, status=0: command(*shlex.split(line.partition(" > ")[0])[1:], status=status)


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command_works(tutorial, line):
    if "crowd" in line:
        pytest.importorskip("qabandit_personas")
    assert tutorial(line).out
    if "--out" in line:
        run = json.loads(Path(line.split()[-1], "summary.json").read_text())
        assert run["final"]["f1"] > run["initial"]["f1"]


def test_lost_state_prints_what_the_tutorial_shows(tutorial):
    Path("fading.py").write_text(FILES["fading.py"].replace('self.asked = state["asked"]', ""))
    printed = tutorial(next(line for line in COMMANDS if "check fading" in line), status=1)
    assert ("text", printed.out) in BLOCKS


def test_the_pytest_example_passes(tutorial):
    tests = [function for name, function in runpy.run_path("test_fading.py").items() if name.startswith("test_")]
    assert len(tests) == 2
    for test in tests:
        test()


def test_the_notebook_learns(tutorial):
    runpy.run_path("notebook.py")
    run = json.loads(Path("runs/critic/summary.json").read_text())
    assert run["final"]["f1"] > run["initial"]["f1"]


def test_the_excerpt_is_the_source_of_the_personas():
    (excerpt,) = [text for kind, text in BLOCKS if kind == "python" and text not in FILES.values()]
    assert excerpt in (ROOT / "plugins/qabandit-personas/src/qabandit_personas/population.py").read_text()
