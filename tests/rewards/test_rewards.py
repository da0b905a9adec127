from random import Random
from statistics import fmean

import pytest

from qabandit.api import Answer, Example, Feedback, Gold, Question, Span
from qabandit.registry.blocks import resolve

EXAMPLE = Example(Question("q", "Who?", "The old clerk did."), Gold(("old clerk", "clerk"), (Span(4, 13), Span(8, 13))))


def ratings(block, text, count=1):
    user = resolve("reward", block).build()
    return [user.rate(Answer(text), EXAMPLE, Random(seed)) for seed in range(count)]


def response(block, *texts):
    return resolve("reward", block).build().respond([Answer(text) for text in texts], EXAMPLE, Random(0))


@pytest.mark.parametrize(
    ("block", "text", "rating"),
    [
        ("exact-match", "The Clerk.", 1),
        ("exact-match", "clerk did", 0),
        ("graded", "The Clerk.", 1),
        ("graded", "clerk did", 0.5),
        ("graded", "The did", 0),
        ("graded", "", 0),
        ("f1", "old clerk did", 0.8),
        ({"use": "f1", "threshold": 0.8}, "old clerk did", 1),
        ({"use": "f1", "threshold": 0.8}, "clerk did", 0),
    ],
)
def test_a_judge_rates_against_the_best_gold_answer(block, text, rating):
    assert ratings(block, text) == [Feedback(rating, rating)]


@pytest.mark.parametrize(
    ("options", "praised_when_right", "praised_when_wrong"),
    [({"flip": 0.2}, 0.8, 0.2), ({"flip": 0.2, "false_praise": 0}, 0.8, 0), ({"false_blame": 0.4}, 0.6, 0)],
)
def test_noise_has_its_rates_and_leaves_the_clean_rating(options, praised_when_right, praised_when_wrong):
    for text, clean, praised in [("clerk", 1, praised_when_right), ("did", 0, praised_when_wrong)]:
        found = ratings({"use": "noisy-user", "silence": 0.25, **options}, text, 4000)
        spoken = [feedback.observed for feedback in found if feedback.observed is not None]
        assert {feedback.clean for feedback in found} == {clean}
        assert len(spoken) / 4000 == pytest.approx(0.75, abs=0.025)
        assert fmean(spoken) == pytest.approx(praised, abs=0.025)


def test_the_same_positions_are_flipped_whatever_was_answered():
    right, wrong = (ratings({"use": "noisy-user", "flip": 0.3}, text, 200) for text in ("clerk", "did"))
    assert [feedback.observed for feedback in right] == [1 - feedback.observed for feedback in wrong]


def test_a_graded_rating_flips_to_its_complement():
    (feedback,) = ratings({"use": "noisy-user", "flip": 1, "judge": "f1"}, "old clerk did")
    assert (feedback.clean, feedback.observed) == pytest.approx((0.8, 0.2))


@pytest.mark.parametrize(
    ("text", "praised"), [("clerk", 0.97), ("clerk did", 0.79), ("clerk did it all", 0.63), ("did", 0.18), ("", 0.18)]
)
def test_realistic_users_praise_at_the_published_rates(text, praised):
    found = ratings("realistic", text, 4000)
    spoken = [feedback.observed for feedback in found if feedback.observed is not None]
    assert {feedback.clean for feedback in found} == {float(text == "clerk")}
    assert (len(spoken) / 4000, fmean(spoken)) == pytest.approx((0.8, praised), abs=0.025)


@pytest.mark.parametrize(
    ("judge", "shown", "expected"),
    [
        ("exact-match", ("clerk", "old clerk"), Feedback(1, 1, Answer("clerk"))),
        ("exact-match", ("did", "old", "clerk"), Feedback(0, 0, Answer("clerk"))),
        ("graded", ("old", "did"), Feedback(0.5, 0)),
        ("f1", ("did", "clerk did", "old clerk did"), Feedback(0, 0, Answer("old clerk did"))),
        ({"use": "noisy-user", "silence": 1}, ("clerk",), Feedback(1, None)),
    ],
)
def test_a_chooser_picks_the_best_answer_or_none(judge, shown, expected):
    assert response({"use": "chooser", "judge": judge}, *shown) == expected


def test_a_corrector_sometimes_highlights_one_place_and_only_after_a_flawed_answer():
    corrections = [feedback.correction for feedback in ratings("corrector", "did", 2000)]
    assert set(corrections) == {None, Answer("old clerk", Span(4, 13))}
    assert corrections.count(None) / 2000 == pytest.approx(0.75, abs=0.03)
    assert set(ratings("corrector", "clerk", 50)) == {Feedback(1, 1)}


@pytest.mark.parametrize("judge", ["chooser", {"use": "corrector", "chance": 1}])
def test_noise_passes_a_correction_on_unless_it_strikes(judge):
    noisy = {"use": "noisy-user", "judge": judge}
    assert response(noisy, "did", "clerk") == Feedback(0, 0, Answer("clerk"))
    assert response(noisy | {"flip": 1}, "did", "clerk") == Feedback(0, 1)
    assert response(noisy | {"silence": 1}, "did", "clerk") == Feedback(0, None)
