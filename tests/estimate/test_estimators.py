import json
from dataclasses import asdict, replace

import numpy as np
import pytest
from estimators.bandits import ips, snips
from scipy.stats import binomtest

from qabandit.core.gold import Example, Gold
from qabandit.core.records import NO_ANSWER, Answer, Interaction, Question, Span
from qabandit.judging.difference import difference
from qabandit.judging.estimate import estimate
from qabandit.judging.evidence import Evidence
from qabandit.judging.intervals import independent_units, lower_limit
from qabandit.judging.labelled import LabelledJudge
from qabandit.judging.logged import LogJudge

SOFTMAX = 0.7 ** np.arange(40)
QUESTION = Question("q", "Where?", "In Paris, not in the Rome of old, but Paris.")
PARIS, SECOND_PARIS = Answer("Paris", Span(3, 8)), Answer("Paris", Span(38, 43))
ROME, THE_ROME = Answer("Rome", Span(21, 25)), Answer("the Rome", Span(17, 25))


def drawn(world, target, size=2000):
    rng = np.random.default_rng(0)
    return world.log(rng, size), world.answers(rng, size, target)


def logged(answer, rating=1.0, propensity=None):
    return Interaction("i", QUESTION, answer, rating, None, propensity)


def test_ips_and_snips_equal_those_of_vw_estimators(world):
    log, answers = drawn(world(SOFTMAX), [3, 2, 1])
    log = [replace(row, rating=row.rating * 0.5) if int(row.id) % 3 else row for row in log]
    found = estimate(Evidence.weigh(log, answers))
    for ours, oracle in [(found.ips, ips.Estimator()), (found.snips, snips.Estimator())]:
        for row, answer in zip(log, answers, strict=True):
            oracle.add_example(row.propensity, row.rating, float(row.answer == answer))
        assert ours.value == pytest.approx(oracle.get())
        assert ours.low < ours.value < ours.high < ours.low + 0.2


def test_the_limit_of_binary_values_is_clopper_pearsons():
    exact = binomtest(21, 30).proportion_ci().low
    assert lower_limit(np.repeat([1.0, 0.0], [21, 9]), np.arange(30)) == pytest.approx(exact, abs=0.015)


def test_repeating_the_same_passages_does_not_narrow_the_interval():
    values = np.tile([1.0, 0.0], 15)
    repeated = lower_limit(np.tile(values, 50), independent_units(list(range(30)) * 50))
    assert repeated == pytest.approx(lower_limit(values, np.arange(30)))


@pytest.mark.parametrize(
    ("shown", "propensity", "answer", "weight"),
    [
        (PARIS, 0.25, PARIS, 4),
        (PARIS, 0.25, SECOND_PARIS, 0),
        (THE_ROME, 0.25, ROME, 0),
        (THE_ROME, 1, ROME, 1),
        (PARIS, 1, SECOND_PARIS, 0),
        (Answer("Paris"), None, SECOND_PARIS, 1),
        (Answer("Paris"), 0.25, SECOND_PARIS, 2),
        (Answer("Par", Span(3, 6)), 0.25, PARIS, 0),
        (NO_ANSWER, 0.5, NO_ANSWER, 2),
        (NO_ANSWER, 0.5, PARIS, 0),
        (PARIS, 0.5, NO_ANSWER, 0),
        (NO_ANSWER, None, NO_ANSWER, 1),
        (NO_ANSWER, None, Answer(",", Span(8, 9)), 0),
    ],
)
def test_the_weight_of_one_rating(shown, propensity, answer, weight):
    assert Evidence.weigh([logged(shown, 1, propensity)], [answer]).weights.tolist() == [weight]


def test_bounds_count_unrated_answers_as_wrong_and_as_right():
    log = [logged(PARIS, 1), logged(PARIS, 0.5), logged(ROME, 0), logged(ROME, 1)]
    found = estimate(Evidence.weigh(log, [PARIS] * 4), silent=6)
    assert (found.method, found.ips, found.snips) == ("bounds", None, None)
    assert (found.bounds.low, found.bounds.high) == (0.375, 0.875)
    assert (found.coverage, found.agreement, found.effective_sample_size) == (0.5, 0.625, 2)
    assert (found.interactions, found.rated) == (10, 4)
    assert "4 of 4 rated answers have no propensity" in found.reason
    assert "6 unrated" in found.notes[0]


@pytest.mark.parametrize(
    ("logging", "target", "reason"),
    [
        ([1], [99, 1], "propensity 1"),
        ([8, 1, 1], [1, 1, 1, 3], "weights average"),
        ([8, 1, 1], [1, 6, 6, 1], "only a few answers"),
        ([1, 1, *[1e-7] * 38], [1, 1, 1], "weights average"),
    ],
)
def test_a_log_without_support_gives_no_point(world, logging, target, reason):
    found = estimate(Evidence.weigh(*drawn(world(logging), target)))
    assert found.snips is None
    assert reason in found.reason


@pytest.mark.parametrize(("answer", "reason"), [(NO_ANSWER, "no answer"), (Answer("w00 w01", Span(0, 7)), "longer")])
def test_answers_of_a_kind_that_the_log_never_shows_give_no_point(world, answer, reason):
    log, answers = drawn(world(SOFTMAX), [1])
    assert reason in estimate(Evidence.weigh(log, [answer] * 40 + answers[40:])).reason


def test_one_huge_weight_neither_gives_a_point_nor_closes_the_bounds(world):
    log, answers = drawn(world([1, *[1e-5] * 39]), [1, 1])
    log[0] = replace(log[0], answer=answers[0], propensity=1e-5, rating=1.0)
    found = estimate(Evidence.weigh(log, answers))
    assert "outweigh" in found.reason
    assert found.bounds.high - found.bounds.low > 0.4


@pytest.mark.parametrize("logging", [[1], [18, 1, 1]])
def test_the_logging_model_itself_gets_a_point(world, logging):
    found = estimate(Evidence.weigh(*drawn(world(logging), [1])))
    assert found.snips.value == pytest.approx(0.15, abs=0.03)


def test_a_confidence_logged_as_a_propensity_is_overruled(world):
    log, answers = drawn(world([1]), [9, 1])
    found = estimate(Evidence.weigh([replace(row, propensity=0.6) for row in log], answers))
    assert "confidence" in found.reason
    assert found.bounds == estimate(Evidence.weigh(log, answers)).bounds


def test_alike_answers_cancel_whatever_their_weights(world):
    evidence = Evidence.weigh(*drawn(world(SOFTMAX), np.ones(40)))
    found = difference(evidence, evidence)
    assert (found.value, found.changed) == (0, 0)
    assert -0.003 < found.interval.low < 0 < found.interval.high < 0.003


def test_avoiding_wrong_answers_in_an_argmax_log_proves_nothing():
    log = [logged(ROME, 0, 1)] * 50 + [logged(PARIS, 1, 1)] * 50
    found = difference(Evidence.weigh(log, [row.answer for row in log]), Evidence.weigh(log, [PARIS] * 100))
    assert found.interval.low < found.value == 0 < 0.5 < found.interval.high


def test_an_exploring_log_tells_better_from_worse(world):
    place = world([8, 1, 1])
    (log, poor), (_, good) = drawn(place, [1]), drawn(place, [1, 1])
    poor, good = Evidence.weigh(log, poor), Evidence.weigh(log, good)
    assert difference(poor, good).interval.low > 0 > difference(good, poor).interval.high


def test_with_only_bounds_the_change_shown_is_the_least_that_they_allow(world):
    place, rng = world([1, *[1e-3] * 39], [0.25, 0.7]), np.random.default_rng(0)
    log, old, new = place.log(rng, 300), place.answers(rng, 300, [1]), place.answers(rng, 300, [3, 7])
    lucky = next(row for row, answer in enumerate(new) if answer != old[row])
    log[lucky] = replace(log[lucky], answer=new[lucky], propensity=1e-3, rating=1.0)
    judge = LogJudge(log, ())
    before, after, change = judge.score(old), judge.score(new), judge.compare(old, new)
    assert change.difference == pytest.approx(max(after.rating_at_least - before.rating_at_most, 0))
    assert change.low <= change.difference <= change.high
    assert "least they allow" in " ".join(judge.notes(old, new))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1, 50])
def test_a_tiny_propensity_gives_numbers(size):
    judge = LogJudge([logged(PARIS, 1, 1e-320), *[logged(ROME, 0, 0.5)] * size], ())
    answers = [PARIS] * (size + 1)
    found = judge.estimate(answers)
    json.dumps([asdict(found), judge.compare([ROME] * (size + 1), answers).model_dump()], allow_nan=False)
    assert found.method == "bounds"


@pytest.mark.parametrize(("propensity", "advised"), [(1, True), (0.9, False)])
def test_exploring_is_advised_only_for_a_log_that_did_not(propensity, advised):
    notes = LogJudge([logged(ROME, 0, propensity)] * 50, ()).notes([ROME] * 50, [PARIS] * 50)
    assert "--eval" in notes[-1] and ("--explore" in notes[-1]) == advised


def test_a_clear_fall_in_one_part_is_a_mixed_verdict():
    questions = [Question(str(number), "Where?", f"Paris {number}") for number in range(200)]
    judge = LabelledJudge([Example(asked, Gold(("Paris",) if int(asked.id) < 100 else ())) for asked in questions])
    change = judge.compare([PARIS] * 200, [PARIS] * 70 + [NO_ANSWER] * 130)
    assert change.low > 0 and (change.verdict, change.fallen) == ("mixed", ["answerable"])
    assert judge.compare([PARIS] * 200, [PARIS] * 99 + [NO_ANSWER] * 101).verdict == "better"
