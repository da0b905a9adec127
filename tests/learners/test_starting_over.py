"""A live run that has harmed its model goes back to the one that it began with."""

from random import Random

import pytest
import torch
from runs_of import run_small, weights_of

import qabandit
from qabandit.api import NO_ANSWER, Interaction, Question, Setting
from qabandit.engine.loop import Loop
from qabandit.learners.likelihood import replays
from qabandit.learners.likelihood.decline import has_declined
from qabandit.learners.likelihood.learner import Likelihood
from qabandit.registry.blocks import resolve

RUN = {
    "dataset": "demo",
    "backbone": "lexical",
    "warm_start": {"examples": 8},
    "learner": {"use": "likelihood", "error_rate": 0},
    "interactions": 400,
    "evaluation": {"questions": 30, "every": 160},
    "checkpoint": {"seconds": 0},
    "report": {"write": False},
}


def ratings(first, later, seed=0, count=3200):
    rng = Random(seed)
    return [float(rng.random() < (first if at < 160 else later)) for at in range(count)]


def share_that_decline(first, later):
    runs = [ratings(first, later, seed) for seed in range(200)]
    return sum(any(has_declined(run[:end]) for end in range(160, len(run), 160)) for run in runs) / len(runs)


def test_a_collapse_is_found_and_luck_is_seldom_taken_for_one():
    assert share_that_decline(0.4, 0.2) > 0.95
    assert share_that_decline(0.4, 0.4) < 0.03
    assert share_that_decline(0.4, 0.6) == share_that_decline(1, 1) == 0


def restarts(later_question="Who?", falls_at=160, **options):
    learner = resolve("learner", {"use": "likelihood", "error_rate": 0} | options).build(Setting(9999, recorded=False))
    log, found = [], []
    while len(log) < falls_at + 640:
        text, rating = ("Who?", 1.0) if len(log) < falls_at else (later_question, 0.0)
        log += [Interaction("0", Question("0", text, "a"), NO_ANSWER, rating, -1.0)] * 160
        learner.observe(log[-160:])
        plan = learner.replay(log, Random(0))
        found += [sorted(plan)] if learner.starts_over() else []
    return found


def test_it_starts_over_once_and_on_every_rating():
    assert restarts() == [list(range(320))]


@pytest.mark.parametrize("case", [{"later_question": "When?"}, {"ask": 0.5}, {"falls_at": 4000}])
def test_not_after_a_drift_nor_on_chosen_questions_nor_where_ratings_would_be_lost(case):
    assert restarts(**case) == []


@pytest.fixture
def declining(monkeypatch):
    monkeypatch.setattr(replays, "has_declined", lambda heard: len(heard) >= 320)


def same_weights(one, other):
    return all(torch.equal(weight, weights_of(other)[name]) for name, weight in weights_of(one).items())


@pytest.mark.usefixtures("declining")
def test_it_goes_back_to_the_warm_start_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(Likelihood, "step_size", lambda learner, *_, **__: float(learner.seen < 320))
    summary = run_small(tmp_path / "run", **RUN)
    run_small(tmp_path / "start", "interactions=0", **RUN)
    curve = qabandit.load(tmp_path / "run").curve().f1
    assert curve.iloc[0] == curve.iloc[-1] != curve.iloc[1]
    assert same_weights(tmp_path / "run", tmp_path / "start")
    assert any("After 320 questions" in note for note in summary.notes)


@pytest.mark.usefixtures("declining")
@pytest.mark.parametrize(("ask", "expected"), [(1, [True] * 19 + [False]), (0.5, [False] * 20)])
def test_the_starting_weights_are_kept_only_while_they_can_be_used(tmp_path, monkeypatch, ask, expected):
    kept, step = [], Loop.step

    def watched(loop):
        record = step(loop)
        if record.fresh:
            kept.append(bool(loop.trainer.first_weights))
        return record

    monkeypatch.setattr(Loop, "step", watched)
    run_small(tmp_path, f"learner.ask={ask}", **RUN)
    assert kept == expected + [False] * 5


def test_a_checkpoint_of_format_1_has_no_weights_to_go_back_to():
    learner = resolve("learner", "likelihood").build(Setting(9999, recorded=False))
    assert learner.may_start_over()
    learner.load_state_dict({"recent": [], "tallies": (0, 0, 0.0, None)})
    assert not learner.may_start_over()


@pytest.mark.usefixtures("declining")
@pytest.mark.parametrize("steps", [10, 25])
def test_a_resumed_run_starts_over_from_the_same_weights(tmp_path, monkeypatch, steps):
    qabandit.run(RUN, out=tmp_path / "whole")
    step = Loop.step

    def failing(loop):
        if isinstance(loop.learner, Likelihood) and loop.steps == steps:
            raise ZeroDivisionError
        return step(loop)

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Loop, "step", failing)
        qabandit.run(RUN, out=tmp_path / "resumed")
    qabandit.run(RUN, out=tmp_path / "resumed", resume=True)
    assert same_weights(tmp_path / "whole", tmp_path / "resumed")
