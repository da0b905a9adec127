from random import Random

import pytest
from runs_of import run_small

from qabandit.api import NO_ANSWER, Interaction, Question, Setting
from qabandit.learners.error_rate import error_rate
from qabandit.registry.blocks import resolve


def ratings(flip, count=2000, seed=0, sharpen=1):
    """Answers that are right from 8% to 92% of the time, whose stated confidence need not be calibrated."""
    rng = Random(seed)
    confidences = [rng.betavariate(0.4, 0.4) for _ in range(count)]
    return [(p**sharpen, float((rng.random() < 0.08 + 0.84 * p) != (rng.random() < flip))) for p in confidences]


@pytest.mark.parametrize("flip", [0, 0.08, 0.2, 0.3])
def test_the_error_rate_is_recovered_whatever_the_calibration(flip):
    found = [error_rate(ratings(flip, seed=seed)) for seed in range(9)]
    assert sorted(found)[4] == pytest.approx(flip, abs=0.04)
    assert error_rate(ratings(flip, sharpen=5)) == found[0]


def test_coin_tosses_and_contrary_users_are_no_signal():
    assert sum(error_rate(ratings(0.5, seed=seed)) is not None for seed in range(100)) <= 2
    assert error_rate(ratings(0.9)) is error_rate([]) is None


def test_it_learns_from_a_model_that_is_always_wrong():
    assert error_rate([(confidence, 0.0) for confidence in range(100)]) == 0


def run_with(tmp_path, **user):
    reward = {"use": "noisy-user", **user}
    return run_small(tmp_path, learner="likelihood", reward=reward, interactions=None, evaluation={"every": 9999})


def test_a_run_on_coin_tosses_does_no_harm_and_says_so(tmp_path):
    summary = run_with(tmp_path, flip=0.5)
    assert summary.final["f1"] > summary.initial["f1"] - 1.5
    assert "carry no signal" in summary.notes[0]


@pytest.mark.parametrize("user", [{"flip": 0.08}, {"flip": 0.2}, {"silence": 0.9}])
def test_noise_and_silence_do_no_harm(tmp_path, user):
    summary = run_with(tmp_path, **user)
    assert summary.final["f1"] > summary.initial["f1"]


@pytest.mark.parametrize(
    ("given", "error", "share"),
    [
        pytest.param([0, 1], 0, 1, id="clean"),
        pytest.param([0, 1], 0.25, 0.5, id="noisy"),
        pytest.param([0, 1, *[None] * 6], 0, 0.5, id="silent"),
        pytest.param([0, *[1] * 5], 0, 0.125, id="already good"),
        pytest.param([0, 1, 1], 0.25, 0.5 * 0.125, id="as good, behind noise"),
        pytest.param([1, 1], 0.25, 0, id="less blame than the noise alone would give"),
    ],
)
def test_steps_shrink_where_there_is_less_to_learn(given, error, share):
    block = resolve("learner", {"use": "likelihood", "error_rate": error, "schedule": "constant"})
    learner = block.build(Setting(100, recorded=False))
    learner.observe([Interaction("0", Question("q", "?", "a"), NO_ANSWER, rating, -1.0) for rating in given])
    assert learner.step_size(0, replaying=False) == pytest.approx(share)


def test_the_linear_schedule_rises_and_then_falls():
    learner = resolve("learner", {"use": "likelihood", "error_rate": 0}).build(Setting(100, recorded=True))
    sizes = [learner.step_size(progress, replaying=True) for progress in (0, 0.05, 0.5, 1)]
    assert sizes == pytest.approx([0.1, 0.95, 0.5, 0])


def test_a_run_with_no_interactions_says_nothing_of_ratings():
    assert resolve("learner", "likelihood").build(Setting(0, recorded=False)).notes() == []
