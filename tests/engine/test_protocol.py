"""Corrections, asking, late feedback, phases and further test sets."""

from typing import ClassVar

import pytest
import torch
from runs_of import labelled, log_of, run_small, weights_of, write_rows

from qabandit.api import Learner, LearnerOptions, UserError
from qabandit.registry.blocks import resolve
from qabandit.runs.result import RunResult

DEMO = resolve("dataset", "demo").build()


class Listening(Learner[LearnerOptions]):
    batches: ClassVar[list] = []

    def loss(self, batch):
        return -batch.rating * batch.log_prob

    def observe(self, fresh):
        self.batches.append([int(interaction.id) for interaction in fresh])


def updates_of(run):
    steps = RunResult(run).steps()
    return steps.dropna(subset="learning_rate")


@pytest.mark.parametrize("delay", [5, 40, 1000])
def test_late_feedback_all_arrives_in_order_and_on_the_same_schedule(tmp_path, delay):
    run_small(tmp_path / "prompt", learner=Listening)
    Listening.batches.clear()
    run_small(tmp_path / "late", learner=Listening, delay=delay)
    assert Listening.batches == [list(range(first, first + 16)) for first in range(0, 96, 16)]
    prompt, late = (updates_of(tmp_path / name) for name in ("prompt", "late"))
    assert list(late.learning_rate) == list(prompt.learning_rate)
    assert list(late.interactions) == [min(answered + delay, 96) for answered in prompt.interactions]
    assert [row["id"] for row in log_of(tmp_path / "late")] == [str(position) for position in range(96)]


def test_answers_come_from_the_starting_model_until_the_first_feedback_arrives(tmp_path):
    run_small(tmp_path / "late", delay=48)
    run_small(tmp_path / "still", learner="offline-ips")
    late, still = ([row["log_prob"] for row in log_of(tmp_path / name)] for name in ("late", "still"))
    assert late[:64] == pytest.approx(still[:64]) and late[64:80] != pytest.approx(still[64:80])


def test_a_delay_changes_nothing_for_a_learner_that_waits_for_the_whole_log(tmp_path):
    for delay in (0, 21):
        run_small(tmp_path / str(delay), learner="offline-ips", delay=delay)
    torch.testing.assert_close(weights_of(tmp_path / "0"), weights_of(tmp_path / "21"))


def test_asking_keeps_to_its_share_and_regret_counts_every_question(tmp_path):
    everyone = run_small(tmp_path / "all", learner="offline-ips", interactions=400)
    some = run_small(tmp_path / "some", learner={"use": "offline-ips", "ask": 0.25}, interactions=400)
    assert 90 <= some.effort["asked"] == some.rated <= 100 and everyone.effort["asked"] == 400
    assert some.regret == everyone.regret


def test_picks_are_logged_and_counted(tmp_path):
    summary = run_small(tmp_path, "learner.show=3", reward="chooser")
    picks = [row for row in log_of(tmp_path) if "correction" in row]
    assert {(row["correction"] in row["alternatives"], row["rating"]) for row in picks} == {(True, 0), (False, 1)}
    assert (summary.effort["picks"], summary.effort["answers_read"]) == (len(picks), 3 * 96)


@pytest.mark.parametrize("learner", ["likelihood", "supervised"])
def test_a_tables_corrections_teach_what_its_ratings_cannot(tmp_path, learner):
    rows = [
        {"question": e.question.text, "context": e.question.context, "answer": e.question.context[:8], "rating": 0}
        | {"correction": e.gold.texts[0]}
        for e in DEMO.load("train").examples[:200]
    ]
    log = {"paths": [write_rows(tmp_path / "log.jsonl", rows)]}
    summary = run_small(tmp_path / "run", log=log, learner=learner, interactions=None, evaluation={})
    assert summary.comparison.low > 20 and summary.effort["corrections"] == 200
    assert not any("mistaken" in note or "no signal" in note for note in summary.notes)


def test_the_papers_learners_read_only_the_rating(tmp_path):
    for reward in ("exact-match", {"use": "corrector", "judge": "exact-match", "chance": 1}):
        summary = run_small(tmp_path / str(reward == "exact-match"), reward=reward)
    assert summary.effort["corrections"] > 0
    torch.testing.assert_close(weights_of(tmp_path / "True"), weights_of(tmp_path / "False"), atol=0, rtol=0)


@pytest.fixture
def contrary(tmp_path):
    """The demo's questions, but the right answer is always the first word."""
    (tmp_path / "contrary").mkdir()
    for part, size in {"train": 400, "dev": 60}.items():
        rows = labelled(DEMO.load(part).examples[:size])
        rows = [row | {"context": f"Memo {row['context']}", "answers": ["Memo"]} for row in rows]
        write_rows(tmp_path / "contrary" / f"{part}.jsonl", rows)
    return {"use": "files", "path": str(tmp_path / "contrary")}


def test_phases_run_in_order_and_each_has_its_regret(tmp_path, contrary):
    phases = [("demo", 50), (contrary, 30), ("demo", 100)]
    dataset = {"use": "phases", "phases": [{"dataset": name, "interactions": count} for name, count in phases]}
    summary = run_small(tmp_path / "run", dataset=dataset, interactions=120, warm_start={"examples": 8})
    log = log_of(tmp_path / "run")
    assert [row["context"].startswith("Memo") for row in log] == [False] * 50 + [True] * 30 + [False] * 40
    assert len({row["question_id"] for row in log}) == 120
    assert [(phase.start, phase.interactions) for phase in summary.phases] == [(0, 50), (50, 30), (80, 40)]
    for phase in summary.phases:
        rows = log[phase.start : phase.start + phase.interactions]
        assert phase.regret == pytest.approx(1 - sum(row["rating"] for row in rows) / len(rows))
    assert {50, 80} < set(RunResult(tmp_path / "run").curve().interactions)


def test_a_fall_on_a_further_test_set_makes_the_verdict_mixed(tmp_path, contrary):
    mapping = {"dataset": contrary, "learner": "supervised", "interactions": 400}
    summary = run_small(tmp_path / "run", evaluation={"also": {"home": "demo"}, "questions": 100}, **mapping)
    assert summary.comparison.low > 0 and summary.verdict == "mixed" and "fall in home" in str(summary.comparison)
    assert not summary.synthetic
    curve = RunResult(tmp_path / "run").curve().groupby("dataset").f1.last()
    assert dict(curve) == {"main": summary.final.f1, "home": summary.final.also["home"].f1}


def test_a_further_test_set_is_kept_out_of_the_stream(tmp_path):
    rows = labelled(DEMO.load("train").examples[:30])
    (tmp_path / "more").mkdir()
    for part in ("train", "dev"):
        write_rows(tmp_path / "more" / f"{part}.jsonl", rows)
    summary = run_small(
        tmp_path / "run", evaluation={"also": {"more": {"use": "files", "path": str(tmp_path / "more")}}}
    )
    assert summary.counts["skipped"]["stream: also in the evaluation"] == 30


def test_a_real_log_cannot_be_asked(tmp_path):
    run_small(tmp_path / "run")
    with pytest.raises(UserError, match="for simulated users"):
        run_small(tmp_path / "again", "learner.ask=0.5", log={"paths": [str(tmp_path / "run")]})
