"""What the release of format 1 stored opens whole. make_format_1.py says how each thing was made."""

import json
import tarfile
from pathlib import Path

import pytest
import torch
from runs_of import log_of, weights_of

import qabandit
from qabandit.reading.logs import read_log
from qabandit.reading.options import LogOptions
from qabandit.runs.folder import RunFolder


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("format-1.tar.xz")) as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["run", "unbroken-log"])
def test_a_run_opens_with_all_that_its_summary_held(command, name):
    written = json.loads(Path(name, "summary.json").read_text())
    result = qabandit.load(name)
    assert result.summary.model_dump(mode="json").items() >= written.items()
    assert len(result.interactions()) == written["interactions"] and len(result.curve()) >= 2
    assert f"{written['comparison']['difference']:+.1f}" in command("report", name).out


@pytest.mark.parametrize("name", ["run", "unbroken-log"])
def test_a_stored_recipe_runs_again(command, name):
    command("run", f"{name}/recipe.yaml", "--out", "again")
    assert [row["question"] for row in log_of(Path("again"))] == [row["question"] for row in log_of(Path(name))]


def test_a_model_gives_the_answers_that_it_gave():
    reader, rows = qabandit.Reader("run"), list(RunFolder(Path("run")).answers())
    answers = reader.ask_many((row["question"], row["context"]) for row in rows)
    assert [best.answer for (best,) in answers] == [row["final"]["answer"] for row in rows]
    assert reader.model.decoding.max_answer_tokens == 5


@pytest.mark.parametrize("retyped", [str, str.upper, lambda text: text.replace("?", "")])
def test_what_a_model_trained_on_stays_out_of_its_scores(command, retyped):
    Path("typed.csv").write_text(retyped(Path("labelled.csv").read_text()))
    command("run", "small.yaml", "backbone.model=run", "interactions=0", "warm_start=null", "--out", "child")
    for model in ("run", "child"):
        scores = json.loads(command("evaluate", "typed.csv", "--model", model, "--json").out)
        assert scores["questions"] == 120 - 8 - 64


@pytest.mark.parametrize(("name", "twin"), [("online", "online"), ("warm-start", "online"), ("log", "log")])
def test_an_interrupted_run_ends_as_the_unbroken_one_did(command, name, twin):
    stopped, unbroken = Path(f"stopped-{name}"), Path(f"unbroken-{twin}")
    recipe = "small.yaml" if twin == "online" else stopped / "recipe.yaml"
    command("run", recipe, "--out", stopped, "--resume")
    assert [row["answer"] for row in log_of(stopped)] == [row["answer"] for row in log_of(unbroken)]
    torch.testing.assert_close(weights_of(stopped), weights_of(unbroken), atol=1e-4, rtol=0)
    ended, expected = RunFolder(stopped).summary(), RunFolder(unbroken).summary()
    assert (ended.initial, ended.final, ended.format) == (expected.initial, expected.final, 2)


def test_an_interrupted_run_of_the_default_learner_goes_on_where_it_stopped(command):
    out = Path("stopped-transformer")
    begun = log_of(out)
    command(
        "run", "small.yaml", "backbone={use: transformers, model: bert}", "learner=likelihood", "--out", out, "--resume"
    )
    assert len(begun) == 32 and log_of(out)[:32] == begun and len(log_of(out)) == 64


def test_a_sweep_is_reported_and_its_finished_cells_do_not_run_again(command):
    assert len(qabandit.load("sweep").summary) == 2
    printed = command("sweep", "small.yaml", "sweep.learner=[online,likelihood]", "--out", "sweep")
    assert "0 to run and 2 finished" in printed.err


def test_a_servers_log_keeps_every_rating():
    log = read_log(LogOptions(paths=["served.jsonl"])).interactions
    assert (len(log), sum(interaction.rating is not None for interaction in log)) == (60, 50)
