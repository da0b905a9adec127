import json
import os
import socket
import subprocess
import sys

import pytest

from qabandit import __version__
from qabandit.recipe.shipped import shipped_recipes
from qabandit.runs.folder import RunFolder

SMALL = ["--interactions", "32", "evaluation.questions=20", "report.write=false"]


@pytest.mark.parametrize("arguments", [["--help"], ["validate", "demo"], ["plugins"], ["recipes"]])
def test_light_commands_import_no_torch(arguments):
    line = [sys.executable, "-X", "importtime", "-m", "qabandit", *arguments]
    timings = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in timings.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "transformers", "datasets", "numpy", "matplotlib"}


def test_version(command):
    assert command("--version")[:2] == (0, f"qabandit {__version__}\n")


def test_simulate_builds_its_recipe_from_flags_and_then_overrides(command, tmp_path):
    flags = [
        "--model",
        "lexical",
        "--examples",
        8,
        "--reward",
        "f1",
        "--noise",
        0.1,
        "--learner",
        "online",
        "--seed",
        3,
    ]
    status, out, progress = command("simulate", "--domain", "demo", *flags, "seed=4", *SMALL)
    (folder,) = (tmp_path / "runs").iterdir()
    recipe = RunFolder(folder).recipe()
    assert (status, recipe["seed"], recipe["warm_start"]["examples"], recipe["learner"]["use"]) == (0, 4, 8, "online")
    assert (recipe["reward"]["flip"], recipe["reward"]["judge"]["use"]) == (0.1, "f1")
    assert all(text in out for text in ("synthetic", "before", "after", "Regret", folder.name))
    assert "feedback 0/32" in progress and "\x1b" not in progress


def test_two_runs_in_one_second_get_two_folders(command, tmp_path):
    for _ in range(2):
        command("simulate", "--domain", "demo", "--model", "lexical", *SMALL)
    assert len(list((tmp_path / "runs").glob("*/summary.json"))) == 2


def test_evaluate_repeats_a_runs_final_score(command, tmp_path):
    command("simulate", "--domain", "demo", "--model", "lexical", "--out", "run", *SMALL)
    status, out, _ = command("evaluate", "demo", "--model", "run", "--limit", 20, "--json", "--predictions", "p.json")
    assert status == 0 and json.loads(out).items() >= RunFolder(tmp_path / "run").summary().final.model_dump().items()
    assert (tmp_path / "p.json").read_text() == (tmp_path / "run" / "predictions.json").read_text()


@pytest.mark.parametrize("name", ["data/dev.csv", "data/../data/train.csv", "feedback.jsonl", "others.json", "link"])
def test_predictions_replace_no_file_that_the_command_did_not_write(command, tmp_path, name):
    (tmp_path / "data").mkdir()
    for file in ("data/dev.csv", "data/train.csv", "feedback.jsonl"):
        (tmp_path / file).write_text("id,question,context,answer\n1,Who?,Ann did.,Ann\n")
    (tmp_path / "others.json").write_text('{"1": "Bob"}')
    (tmp_path / "link").symlink_to("others.json")
    before = (tmp_path / name).read_bytes()
    assert "did not write" in command("evaluate", "data", "--model", "lexical", "--predictions", name, status=2).err
    assert (tmp_path / name).read_bytes() == before


def test_predictions_replace_their_own_earlier_file_unless_it_was_edited(command, tmp_path):
    for limit in (2, 3):
        command("evaluate", "demo", "--model", "lexical", "--limit", limit, "--predictions", "p.json")
    assert len(json.loads((tmp_path / "p.json").read_text())) == 3
    (tmp_path / "p.json").write_text("{}")
    command("evaluate", "demo", "--model", "lexical", "--predictions", "p.json", status=2)


def test_learn_reads_a_runs_log_and_gives_a_verdict(command):
    command("simulate", "--domain", "demo", "--model", "lexical", "--learner", "offline-ips", "--out", "run")
    status, out, _ = command("learn", "run/interactions.jsonl", "--model", "lexical", "--eval", "demo", "seed=1")
    assert status == 0 and "95% interval" in out and ": better." in out


def test_recipes_are_listed_shown_and_copied_without_overwriting(command, tmp_path):
    assert [line.split()[0] for line in command("recipes")[1].splitlines()] == list(shipped_recipes())
    command("recipes", "copy", "quick")
    assert command("recipes", "show", "quick")[1] == (tmp_path / "quick.yaml").read_text()
    command("recipes", "copy", "quick", status=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "quik"], "Did you mean 'quick'?"),
        (["run", "quick", "seed"], "key=value"),
        (["run", "quick", "--resume"], "--resume needs --out"),
        (["simulate", "--domain", "missing.json"], "missing.json"),
        (["simulate", "--domain", "demo", "--noise", "1.5"], "in --noise: reward.flip"),
        (["simulate", "--domain", "demo", "--model", "./no/such/folder"], "neither a folder nor a name"),
        (["simulate", "--domain", "demo", "--model", "lexical", "--examples", "99999"], "needs 99,999 examples"),
        (["evaluate", "demo", "--model", "."], "Cannot open the model"),
        (["learn", "missing.csv", "--model", "lexical"], "missing.csv"),
        (["evaluate", "demo", "--model", "lexical", "--model=other"], "--model is given 2 times"),
        (["data", "check", "demo", "--model", "a", "--model", "b"], "--model is given 2 times"),
    ],
)
def test_a_users_mistake_is_one_message_and_status_2(command, tmp_path, arguments, message):
    status, out, error = command(*arguments, status=2)
    assert (status, out) == (2, "")
    assert message in error and error.count("\n") == 1
    assert not list(tmp_path.glob("runs/*"))


def test_an_unreachable_hub_is_one_message(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "HF_HOME": str(tmp_path)}
        line = [sys.executable, "-m", "qabandit", "evaluate", "demo", "--model", "some/reader"]
        result = subprocess.run(line, capture_output=True, text=True, env=os.environ | hub)
    assert result.returncode == 2
    assert "cannot be reached" in result.stderr and result.stderr.count("\n") == 1
