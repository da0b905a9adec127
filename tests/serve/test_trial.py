from random import Random

import pytest

from qabandit.judging.trial import Trial
from qabandit.serve.entries import Entry
from qabandit.serve.weighing import ALWAYS_HEARD, capped, voice


def played(seed, incumbent, challenger, ratings, users=30, stop=True):
    """A trial of two chances of praise, looked at after every rating."""
    rng, trial = Random(seed), Trial()
    while trial.ratings < ratings and not (stop and trial.verdict != "cannot tell"):
        shown = rng.random() < 0.5
        trial.hear(float(rng.random() < (challenger if shown else incumbent)), shown, rng.randrange(users))
    return trial


def test_looking_after_every_rating_seldom_promotes_an_equal_model():
    assert sum(played(seed, 0.4, 0.4, 300).verdict == "better" for seed in range(100)) <= 5


@pytest.mark.parametrize(("incumbent", "challenger", "verdict"), [(0.3, 0.6, "better"), (0.6, 0.3, "worse")])
def test_a_real_difference_is_found(incumbent, challenger, verdict):
    trials = [played(seed, incumbent, challenger, 500) for seed in range(20)]
    assert {(trial.verdict, trial.comparison().verdict) for trial in trials} == {(verdict, verdict)}


def test_the_interval_holds_the_difference_and_narrows():
    empty, short, long = (played(0, 0.3, 0.5, ratings, stop=False).comparison() for ratings in (0, 200, 2000))
    assert empty.low < short.low < long.low < 20 < long.high < short.high < empty.high
    assert (empty.verdict, long.difference) == ("cannot tell", pytest.approx(20, abs=6))


def test_partly_right_counts_between_right_and_wrong():
    trial = Trial()
    for number in range(100):
        trial.hear(0.8, True, number)
        trial.hear(0.5, False, number)
    assert (trial.verdict, trial.comparison().difference) == ("better", pytest.approx(30))


@pytest.mark.parametrize("rating", [0.0, 1.0])
@pytest.mark.parametrize("honest", [0, 300])
def test_a_flood_from_one_user_decides_nothing(honest, rating):
    trial = played(1, 0.4, 0.4, honest, stop=False)
    for _ in range(2000):
        trial.hear(rating, True, "flood")
    assert trial.verdict == trial.comparison().verdict == "cannot tell"


def test_two_users_are_enough():
    assert played(0, 0.3, 0.6, 500, users=2).verdict == "better"


def entries(count, user=None, question=None):
    return [
        Entry(f"{user}{question}{n}", question or str(n), "", 1.0, False, None, None, user, None) for n in range(count)
    ]


def test_training_takes_only_so_much_from_one_user_or_one_repeated_question():
    assert len(capped(entries(500, "flood") + entries(40, "ann") + entries(100), True)) == 80 + 40 + 100
    assert len(capped(entries(500, question="same"), True)) == ALWAYS_HEARD
    assert len(capped(entries(500), True)) == len(capped(entries(500, "alone"), False)) == 500
    assert len({voice(entry, True) for entry in entries(500)}) == 500
