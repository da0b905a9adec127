import json

import pytest
import torch
from runs_of import labelled, log_of, run_small, weights_of, write_rows
from transformers import AutoModelForQuestionAnswering

from qabandit.api import UserError, f1
from qabandit.engine.material import gather
from qabandit.models.card import TrainedOn
from qabandit.models.opening import open_model
from qabandit.recipe.draft import Draft
from qabandit.registry.blocks import resolve
from qabandit.runs.folder import RunFolder
from qabandit.workbench import run_recipe


@pytest.fixture(scope="module")
def demo():
    dataset = resolve("dataset", "demo").build()
    return {part: dataset.load(part).examples for part in ("train", "dev")}


@pytest.mark.parametrize("learner", ["online", "offline-ips", "likelihood", "supervised"])
def test_each_learner_improves_the_model(tmp_path, learner):
    summary = run_small(tmp_path, learner=learner, interactions=None, evaluation={})
    assert summary.verdict == "better"
    assert summary.final["f1"] > summary.initial["f1"] + 5


def test_the_run_folder_holds_what_happened(tmp_path, demo):
    summary = run_small(tmp_path, "reward={use: noisy-user, flip: 1}", "evaluation.every=32")
    gold = {example.question.id: example.gold.texts for example in demo["train"] + demo["dev"]}
    log = log_of(tmp_path)
    fields = ["id", "question_id", "question", "context", "answer", "start", "end", "rating", "log_prob", "propensity"]
    assert [list(row) for row in log] == [fields] * 96
    assert all(row["context"][row["start"] : row["end"]] == row["answer"] for row in log)
    # Every rating was flipped, so the log shows 1 exactly where regret counts 1.
    assert summary.regret == pytest.approx(sum(row["rating"] for row in log) / 96)
    predictions = json.loads((tmp_path / "predictions.json").read_text())
    assert summary.final["f1"] == pytest.approx(100 * sum(f1(a, gold[key]) for key, a in predictions.items()) / 30)
    curve = list(RunFolder(tmp_path).metrics())
    assert [point["interactions"] for point in curve] == [0, 32, 64, 96]
    assert (curve[0]["f1"], curve[-1]["f1"]) == (summary.initial["f1"], summary.final["f1"])
    assert RunFolder(tmp_path).summary() == summary and summary.synthetic
    assert not (tmp_path / "checkpoint.pt").exists()


def test_the_stored_recipe_has_its_defaults_filled_in_and_repeats_the_run(tmp_path, tiny_bert):
    backbone = {"use": "transformers", "model": str(tiny_bert), "device": "cpu"}
    run_small(tmp_path / "a", "warm_start.examples=4", backbone=backbone, interactions=32)
    stored = RunFolder(tmp_path / "a").recipe()
    assert stored["learner"]["learning_rate"] > 0 and stored["warm_start"]["epochs"] == 10
    assert (stored["backbone"]["window"], stored["backbone"]["abstain"]) == (130, False)
    run_recipe(Draft.read(tmp_path / "a" / "recipe.yaml").validate(), tmp_path / "b")
    assert RunFolder(tmp_path / "b").recipe() == stored
    torch.testing.assert_close(weights_of(tmp_path / "a"), weights_of(tmp_path / "b"), atol=0, rtol=0)
    assert AutoModelForQuestionAnswering.from_pretrained(tmp_path / "a" / "model").dtype == torch.float32


def test_a_run_continues_from_another_runs_model(tmp_path):
    first = run_small(tmp_path / "a", "backbone.max_answer_tokens=2")
    second = run_small(tmp_path / "b", f"backbone.model={tmp_path / 'a'}", seed=1)
    assert second.initial == first.final
    assert open_model(tmp_path / "b").decoding.max_answer_tokens == 2
    assert TrainedOn.of(str(tmp_path / "a")).digests < TrainedOn.of(str(tmp_path / "b")).digests


def test_no_run_overwrites_another_or_a_users_files(tmp_path):
    run_small(tmp_path / "run")
    before = (tmp_path / "run" / "summary.json").read_bytes()
    with pytest.raises(UserError, match="--resume"):
        run_small(tmp_path / "run", seed=1)
    assert (tmp_path / "run" / "summary.json").read_bytes() == before
    with pytest.raises(UserError, match="holds no run"):
        run_recipe(Draft({"dataset": "demo"}).validate(), tmp_path, resume=True)


def material_of(**keys):
    return gather(Draft({"dataset": "demo", **keys}).validate())


def test_warm_starts_of_any_size_leave_the_stream_as_it_is_and_stay_out_of_it():
    small, large = (material_of(warm_start={"examples": count}) for count in (8, 64))
    assert small.examples[: len(large.examples)] == large.examples
    assert len(large.warm_start) == 64 and not set(large.warm_start) & set(large.examples)
    assert material_of(seed=1).evaluation == small.evaluation


def test_a_few_shot_file_is_used_whole_and_kept_out_of_the_stream_and_the_evaluation(tmp_path, demo):
    shots = write_rows(tmp_path / "shots.jsonl", labelled(demo["train"][:10] + demo["dev"][:2]))
    material = material_of(warm_start={"file": shots})
    assert (len(material.warm_start), len(material.examples)) == (10, len(demo["train"]) - 10)
    assert material.audit.skipped == {"warm start: also in the evaluation": 2, "stream: also in the warm start": 10}


def test_a_source_that_leaves_no_stream_is_refused():
    with pytest.raises(UserError, match="No question is left"):
        material_of(warm_start={"dataset": "demo"})


@pytest.mark.parametrize("learner", ["online", "offline-ips", "likelihood", "supervised"])
def test_abstaining_is_learned_saved_and_scored_apart(tmp_path, demo, learner):
    for part, examples in demo.items():
        rows = labelled(examples)
        for row in rows[::3]:
            row |= {"question": f"Which zebra sang {row['id']}?", "answers": []}
        write_rows(tmp_path / f"{part}.jsonl", rows)
    changes = {"dataset": {"use": "files", "path": str(tmp_path)}, "interactions": 800, "evaluation": {}}
    summary = run_small(tmp_path / "run", "learner.choice=sample", "warm_start.examples=6", learner=learner, **changes)
    assert summary.final["unanswerable"]["questions"] == 100
    assert summary.final["unanswerable"]["f1"] > 90 and summary.final["answerable"]["f1"] > 20
    assert any(row["answer"] == "" and row["rating"] == 1 for row in log_of(tmp_path / "run"))
    assert open_model(tmp_path / "run").decoding.abstain


@pytest.mark.parametrize("learner", ["online", "offline-ips", "likelihood"])
def test_a_log_without_offsets_trains_another_model(tmp_path, demo, learner):
    run_small(tmp_path / "deployed", "learner=offline-ips", interactions=None)
    rows = [
        {key: row[key] for key in ("question", "context", "answer", "rating")} for row in log_of(tmp_path / "deployed")
    ]
    leaked, long = demo["dev"][0].question, demo["train"][0].question
    rows.append({"question": leaked.text.upper(), "context": leaked.context, "answer": "Dispatch", "rating": 1})
    rows.append({"question": long.text, "context": long.context, "answer": long.context, "rating": 0})
    log = {"paths": [write_rows(tmp_path / "log.jsonl", rows)]}
    summary = run_small(tmp_path / "learned", log=log, learner=learner, interactions=None, evaluation={})
    assert summary.verdict == "better" and summary.regret is None
    assert summary.counts["skipped"] == {"log: also in the evaluation": 1, "log: the model cannot show this answer": 1}
    assert summary.rated == len(rows) - 2
