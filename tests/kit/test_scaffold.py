import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from qabandit.kit.scaffold import new_package
from qabandit.registry.discovery import installed

NAMES = {
    "dataset": "new-data",
    "reward": "new_user",
    "learner": "new2",
    "backbone": "new-net",
    "retriever": "new-search",
}
UNTRAINED_F1 = 35  # Above what the lexical model gets on the demo before any training.
SMALL = ["evaluation.questions=20", "report.write=false"]


def python(folder, *arguments):
    """With the scratch packages importable."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder / "site"), str(Path(__file__).parents[2])])}
    return subprocess.run(
        [sys.executable, "-m", *arguments], cwd=folder, env=environment, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    """A new package of each kind, which pip has installed into `site`."""
    folder = tmp_path_factory.mktemp("scaffold")
    packages = [new_package(name, kind, folder / kind)[0] for kind, name in NAMES.items()]
    pip = python(folder, "pip", "install", "--no-index", "--no-build-isolation", "--target", "site", *packages)
    assert pip.returncode == 0, pip.stderr
    return folder


@pytest.fixture(scope="module")
def own_tests(scratch):
    """One pytest for them all, since each process loads torch."""
    done = python(scratch, "pytest", "--rootdir=.", "--junitxml=results.xml", *NAMES)
    return list(ElementTree.parse(scratch / "results.xml").iter("testcase")), done.stdout


@pytest.fixture
def site(scratch, monkeypatch):
    monkeypatch.syspath_prepend(scratch / "site")
    installed.cache_clear()
    yield
    installed.cache_clear()


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text())


@pytest.mark.parametrize("kind", NAMES)
def test_a_new_package_passes_its_own_tests(own_tests, kind):
    cases, output = own_tests
    passed = {case.get("name"): len(case) == 0 for case in cases if case.get("classname").startswith(f"{kind}.")}
    assert "test_contract" in passed and all(passed.values()), output


def test_a_new_retriever_finds_its_own_readme(command, scratch, site, monkeypatch):
    monkeypatch.chdir(scratch / "retriever")
    (line,) = [line for line in Path("README.md").read_text().splitlines() if line.startswith("qabandit ")]
    assert "README.md, qabandit-new-search" in command(*shlex.split(line)[1:]).out


@pytest.mark.parametrize("kind", [kind for kind in NAMES if kind != "retriever"])
def test_a_new_package_is_listed_and_learns_by_its_readme(command, scratch, site, kind):
    components = json.loads(command("plugins", "--kind", kind, "--json").out)["components"]
    assert {found["name"]: found["package"] for found in components}[NAMES[kind]].startswith("qabandit-new")
    (line,) = [line for line in (scratch / kind / "README.md").read_text().splitlines() if line.startswith("qabandit ")]
    command(
        *shlex.split(line)[1:], "interactions=480", "evaluation.questions=100", "report.write=false", "--out", "run"
    )
    assert summary("run")["initial"]["f1"] != summary("run")["final"]["f1"] > UNTRAINED_F1
    assert NAMES[kind] in Path("run/recipe.yaml").read_text()


def test_new_packages_are_formatted_and_lint_clean(scratch):
    for tool in (["format", "--check"], ["check"]):
        done = python(scratch, "ruff", *tool, *NAMES)
        assert done.returncode == 0, done.stdout


def test_a_dataset_plugin_works_wherever_data_is_accepted(command, site):
    name, model = NAMES["dataset"], ["--model", "lexical"]
    train, dev = 72, 24
    assert json.loads(command("data", "check", name, "--json").out)["questions"] == train + dev
    assert json.loads(command("evaluate", name, *model, "--json").out)["questions"] == train + dev

    command("run", "quick", f"dataset={name}", "dataset.dev_share=0.5", *SMALL, "--out", "run")
    assert summary("run")["interactions"] == (train + dev) / 2
    command("simulate", "--domain", name, *model, *SMALL, "--out", "domain")
    assert summary("domain")["interactions"] == train
    command("simulate", "--domain", "demo", "--source", name, *model, "interactions=32", *SMALL, "--out", "source")
    assert f"examples: {train}" in Path("source/recipe.yaml").read_text()
    command("learn", "source", *model, "--eval", name, "report.write=false", "--out", "learn")
    assert summary("learn")["final"]["questions"] == train + dev


def test_the_command_writes_a_folder_and_never_overwrites_it(command):
    assert "pip install -e ./qabandit-mine" in command("plugins", "new", "qabandit-mine", "--kind", "reward").out
    source = Path("qabandit-mine/src/qabandit_mine/__init__.py")
    source.write_text("my work")
    assert "already exists" in command("plugins", "new", "mine", "--kind", "learner", status=2).err
    assert "already exists" in command("plugins", "new", "other", "--kind", "learner", "--out", source, status=2).err
    assert source.read_text() == "my work"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        *((odd, "cannot name a plugin") for odd in ("", "My Data", "../up", "2x", "a--b", "a-", "é", "a\n", "a" * 41)),
        ("null", "would not read it as text"),
        ("demo", "qabandit already has a dataset named 'demo'"),
        ("squad", "qabandit already has a dataset named 'squad'"),
        ("new-net", "A package named qabandit-new-net is installed"),
    ],
)
def test_an_unusable_name_is_refused(command, site, name, message):
    assert message in command("plugins", "new", name, "--kind", "dataset", status=2).err
    assert list(Path().iterdir()) == []
