"""A score is that of the model as it is served, on questions that it has not trained on."""

import json
import shutil
import stat
from pathlib import Path

import pytest
import torch
from runs_of import labelled, log_of, run_small, write_rows

import qabandit
from qabandit.api import UserError, f1
from qabandit.models.opening import open_model
from qabandit.registry.blocks import resolve
from qabandit.runs.folder import RunFolder

DEMO = resolve("dataset", "demo").build()
TRAIN, DEV = (DEMO.load(part).examples for part in ("train", "dev"))


def rated(example, answer=None, rating=1):
    answer = example.gold.texts[0] if answer is None else answer
    return {"question": example.question.text, "context": example.question.context, "answer": answer, "rating": rating}


def with_unanswerable(examples):
    rows = labelled(examples)
    for row in rows[::3]:
        row |= {"question": f"Which zebra sang {row['id']}?", "answers": []}
    return rows


def served_f1(model, rows):
    answers = qabandit.Reader(model).ask_many((row["question"], row["context"]) for row in rows)
    return 100 * sum(f1(best.answer, row["answers"]) for (best,), row in zip(answers, rows, strict=True)) / len(rows)


def learned(out, rows, *overrides, **keys):
    log = {"paths": [write_rows(out.with_suffix(".jsonl"), rows)]}
    return run_small(out, *overrides, log=log, interactions=None, **keys)


def test_test_labels_do_not_switch_abstention_on(command, tmp_path):
    rows = with_unanswerable(DEV[:60])
    scores = json.loads(command("evaluate", write_rows(tmp_path / "a.jsonl", rows), "--model", "lexical", "--json").out)
    assert scores["f1"] == pytest.approx(served_f1("lexical", rows))
    assert scores["unanswerable"]["f1"] == 0 and "backbone.abstain=true" in scores["notes"][0]


@pytest.mark.parametrize("warm_start", [None, {"dataset": "demo", "examples": 64}])
def test_learn_compares_with_the_model_that_it_was_given(tmp_path, warm_start):
    rows = with_unanswerable(DEV[:60])
    log = [rated(example) for example in TRAIN[:40]]
    log += [rated(example, "") | {"question": f"Which zebra sang {n}?"} for n, example in enumerate(TRAIN[:10])]
    test = {"use": "files", "path": write_rows(tmp_path / "test.jsonl", rows)}
    summary = learned(tmp_path / "run", log, dataset=test, evaluation={}, warm_start=warm_start)
    assert summary.initial.f1 == pytest.approx(served_f1("lexical", rows))
    assert summary.final.f1 == pytest.approx(served_f1(tmp_path / "run", rows))
    assert open_model(tmp_path / "run").decoding.abstain
    again = qabandit.run(tmp_path / "run" / "recipe.yaml", out=tmp_path / "again").summary
    assert (again.initial, again.final) == (summary.initial, summary.final)


@pytest.mark.parametrize(
    ("rows", "rating", "changes"), [(1, None, False), (1, 1, False), (20, None, False), (20, 0, False), (20, 1, True)]
)
def test_settings_follow_only_what_enough_users_approve(tmp_path, rows, rating, changes):
    log = [rated(example) for example in TRAIN[:300]]
    log += [rated(example, "", rating) for example in TRAIN[300 : 300 + rows]]
    log += [rated(example, example.question.context, rating) for example in TRAIN[400 : 400 + rows]]
    notes = " ".join(learned(tmp_path / "run", log).notes)
    decoding = open_model(tmp_path / "run").decoding
    assert (decoding.abstain, decoding.max_answer_tokens > 30) == (changes, changes)
    assert ("abstain is now true" in notes, "rose from 30" in notes) == (changes, changes)


def retyped(row):
    return row | {
        "question": f" {row['question'].upper().replace('?', '')}",
        "context": row["context"].replace(".", " ."),
    }


def test_questions_that_a_model_trained_on_are_left_out_and_counted(command, tmp_path):
    learned(tmp_path / "run", [rated(example) for example in TRAIN[:40]])
    test = write_rows(tmp_path / "test.jsonl", map(retyped, labelled(TRAIN[:50])))
    scores = json.loads(command("evaluate", test, "--model", "run", "--json").out)
    assert (scores["questions"], scores["skipped"]) == (10, 40)
    log = write_rows(tmp_path / "more.jsonl", map(rated, TRAIN[100:120]))
    assert "40 questions (the model has trained on it)" in command("learn", log, "--model", "run", "--eval", test).out

    seen = write_rows(tmp_path / "seen.jsonl", labelled(TRAIN[:40]))
    assert "trained on all 40" in command("evaluate", seen, "--model", "run", status=2).err
    assert "40 questions" in command("evaluate", seen, "--model", "run", "evaluation.keep_trained_on=true").out


def test_test_questions_stay_out_of_a_log_however_they_are_typed(tmp_path):
    summary = learned(tmp_path / "run", [retyped(rated(example)) for example in DEV + TRAIN[:20]])
    assert summary.counts["skipped"]["log: also in the evaluation"] == len(DEV)


def test_a_replaced_model_is_not_resumed_as_the_old_one(tmp_path):
    for seed, name in enumerate(("a", "b")):
        run_small(tmp_path / name, seed=seed)
    recipe = {"dataset": "demo", "backbone": {"use": "lexical", "model": str(tmp_path / "a")}, "interactions": 16}
    qabandit.run(recipe, "report.write=false", out=tmp_path / "run")
    (tmp_path / "a/model/README.md").write_text("Notes on this model.")
    qabandit.run(recipe, "report.write=false", out=tmp_path / "run", resume=True)
    shutil.copytree(tmp_path / "b/model", tmp_path / "a/model", dirs_exist_ok=True)
    with pytest.raises(UserError, match="the model has changed"):
        qabandit.run(recipe, out=tmp_path / "run", resume=True)


def test_the_warm_start_counts_what_it_cannot_learn(tmp_path):
    rows = labelled(TRAIN[:20])
    rows[0]["answers"], rows[1]["answers"] = [rows[0]["context"]], []
    summary = run_small(tmp_path / "run", warm_start={"file": write_rows(tmp_path / "shots.jsonl", rows)})
    assert summary.counts["skipped"]["warm start: the model cannot give this answer"] == 2


def test_no_examples_from_a_source_is_no_warm_start(command):
    flags = ["--domain", "demo", "--source", "demo", "--examples", 0, "--model", "lexical", "--interactions", 16]
    command("simulate", *flags, "report.write=false", "--out", "run")
    assert RunFolder(Path("run")).recipe()["warm_start"] is None


def test_weights_are_as_readable_as_any_file_and_users_words_are_not(tmp_path):
    learned(tmp_path / "run", [rated(example) for example in TRAIN[:20]])
    (tmp_path / "plain").touch()
    plain, weights, words = (
        stat.S_IMODE((tmp_path / name).stat().st_mode)
        for name in ("plain", "run/model/lexical.safetensors", "run/interactions.jsonl")
    )
    assert (weights, words) == (plain, 0o600) and len(log_of(tmp_path / "run")) == 20


def test_a_run_leaves_the_callers_generator_alone(tmp_path):
    torch.manual_seed(7)
    state = torch.get_rng_state()
    run_small(tmp_path)
    assert torch.get_rng_state().equal(state)


@pytest.mark.parametrize(
    "error", [torch.OutOfMemoryError("CUDA out of memory."), RuntimeError("MPS backend out of memory"), MemoryError()]
)
def test_running_out_of_memory_names_chunk_tokens(command, monkeypatch, error):
    def score(self, chunk):
        raise error

    monkeypatch.setattr("qabandit.backbones.lexical.LexicalBackbone.score", score)
    for words in (["run", "quick", "warm_start.examples=4"], ["evaluate", "demo", "--model", "lexical"]):
        assert "backbone.chunk_tokens=" in command(*words, status=1).err
