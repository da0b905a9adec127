"""What the default learner concludes about its users, on made-up ratings whose truth is known."""

import numpy as np
import pytest

from qabandit.learners.likelihood.guard import Guard

# The chance of "wrong", "partly" and "right", for an answer that is exact, overlaps or is apart.
EXACT_MATCH = [[0, 0, 1], [1, 0, 0], [1, 0, 0]]
GRADED = [[0, 0, 1], [0, 1, 0], [1, 0, 0]]
FLIPPING = [[0.2, 0, 0.8], [0.8, 0, 0.2], [0.8, 0, 0.2]]
LENIENT = [[0.03, 0, 0.97], [0.3, 0, 0.7], [0.8, 0, 0.2]]
HARSH = [[0.2, 0, 0.8], [1, 0, 0], [1, 0, 0]]
WEAK, STRONG, HOPELESS = (0.5, 0.5, 0.5), (2, 0.3, 0.1), (0.05, 1, 1)


def guard_of(user, model=WEAK, count=3000, seed=0, sharpen=1, error_rate=None, own=1, corrected=0):
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(model, count)
    ratings = rng.multinomial(1, np.array(user)[rng.multinomial(1, chances).argmax(1)]).argmax(1) / 2
    forecasts = chances**sharpen / (chances**sharpen).sum(1, keepdims=True)
    flags = [np.full(count, own), np.full(count, 10), rng.random(count) < corrected]
    return Guard(np.column_stack([forecasts, ratings, *flags]), error_rate)


@pytest.mark.parametrize("user", [EXACT_MATCH, GRADED, FLIPPING, LENIENT, HARSH])
def test_each_kind_of_user_is_recovered_and_trusted(user):
    guard = guard_of(user)
    assert guard.table == pytest.approx(np.array(user), abs=0.1)
    assert guard.step > 0.7


def test_an_overconfident_model_does_not_put_its_mistakes_down_to_the_users():
    guard = guard_of(EXACT_MATCH, sharpen=2)
    assert max(guard.false_praise, guard.false_blame) < 0.1


@pytest.mark.parametrize("model", [WEAK, STRONG])
@pytest.mark.parametrize("praise", [0, 0.5, 0.8, 1])
def test_ratings_that_ignore_the_answer_earn_no_step(model, praise):
    user = [[1 - praise, 0, praise]] * 3
    guards = [guard_of(user, model, count=800, seed=seed) for seed in range(10)]
    assert max(guard.support * guard.room for guard in guards) < 0.05
    assert not any(guard.step for guard in guards)


def test_a_few_coin_tosses_seldom_earn_a_step():
    coin = [[0.5, 0, 0.5]] * 3
    steps = [guard_of(coin, count=count, seed=seed).step for count in (16, 32, 64, 128) for seed in range(25)]
    assert sum(step > 0 for step in steps) <= 3


@pytest.mark.parametrize("honest", [True, False])
def test_where_the_models_confidence_is_worthless_the_lengths_of_answers_prove_the_ratings(honest):
    rng = np.random.default_rng(0)
    lengths = rng.integers(5, 300, 300)
    overlaps = rng.random(300) < (lengths / 300 if honest else 0.5)
    heard = [rng.dirichlet(WEAK, 300), overlaps / 2, np.ones(300), lengths, np.zeros(300)]
    signal = Guard(np.column_stack(heard), None).signal
    assert signal > 0.99 if honest else signal < 0.3


def test_a_model_that_is_hardly_ever_praised_takes_no_step_at_all():
    guard = guard_of(EXACT_MATCH, HOPELESS, sharpen=3)
    assert guard.step == 0 < guard.trust


def test_contrary_users_earn_no_step():
    guard = guard_of([row[::-1] for row in EXACT_MATCH])
    assert guard.support * guard.room < 0.01
    assert guard.step == 0


def test_a_strong_model_takes_small_steps_unless_another_models_answers_are_praised():
    assert guard_of(EXACT_MATCH, STRONG).step < 0.2
    assert guard_of(EXACT_MATCH, STRONG, own=0).step > 0.9


def test_corrections_earn_full_steps_without_proven_ratings():
    assert guard_of([[1, 0, 0]] * 3, count=40, corrected=0.3).step == 1


def test_a_given_error_rate_needs_no_proof():
    guard = guard_of([[0.5, 0, 0.5]] * 3, error_rate=0.1)
    assert (guard.false_praise, guard.false_blame, guard.trust) == pytest.approx((0.1, 0.1, 0.8))


def test_lengths_are_held_only_where_exact_answers_are_rare():
    assert guard_of(GRADED).loose_ends == guard_of(GRADED, HOPELESS, corrected=0.3).loose_ends == 0
    assert guard_of(GRADED, HOPELESS).loose_ends > 0.7
