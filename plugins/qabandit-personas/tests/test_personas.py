import ast
from pathlib import Path
from random import Random

import pytest
import qabandit_personas

from qabandit.api import Answer, Example, Feedback, Gold, Question, assert_contract, build_component

QUESTION = Question("1", "Where does it dock?", "The old ferry docks at North Quay on most days.")
RIGHT, WRONG = "North Quay", "most days"


def ratings(block, text, count=2000):
    user = build_component("reward", block)
    feedback = [user.rate(Answer(text), Example(QUESTION, Gold((RIGHT,))), Random(seed)) for seed in range(count)]
    assert {item.clean for item in feedback} == {float(text == RIGHT)}
    return [item.observed for item in feedback]


def share(given, rating):
    return pytest.approx(given.count(rating) / len(given), abs=0.04)


def test_every_persona_keeps_the_contract():
    assert_contract("qabandit-personas")


@pytest.mark.parametrize("name", ["complainer", "tiring"])
def test_the_state_of_a_judge_survives_a_resume(name):
    assert_contract(name, {"judge": "population"})


def test_imports_only_the_public_api():
    trees = [ast.parse(path.read_text()) for path in Path(qabandit_personas.__file__).parent.glob("*.py")]
    modules = {node.module for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    assert {module for module in modules if module.split(".")[0] == "qabandit"} == {"qabandit.api"}


@pytest.mark.parametrize(
    ("shown", "gold", "expected"),
    [
        ("north quay.", (RIGHT,), Feedback(1, 1)),
        ("docks at North Quay on", (RIGHT,), Feedback(0, 1)),
        ("docks at North Quay on most", (RIGHT,), Feedback(0, 0)),
        ("North Quay on", ("the pier", RIGHT), Feedback(0, 1)),
        ("Quay", (RIGHT,), Feedback(0, 0)),
        ("North of Quay", (RIGHT,), Feedback(0, 0)),
        ("ferry", ("The",), Feedback(0, 0)),
        ("", (RIGHT,), Feedback(0, 0)),
        ("", (), Feedback(1, 1)),
        ("ferry", (), Feedback(0, 0)),
    ],
)
def test_forgiving_accepts_only_the_whole_answer_with_few_extra_words(shown, gold, expected):
    user = build_component("reward", "forgiving")
    assert user.rate(Answer(shown), Example(QUESTION, Gold(gold)), Random(0)) == expected


def test_complainer_rates_mostly_when_unhappy_and_never_lies():
    unhappy, happy = ratings("complainer", WRONG), ratings("complainer", RIGHT)
    assert (share(unhappy, 0), share(happy, 1)) == (0.8, 0.1)
    assert 1 not in unhappy and 0 not in happy


def test_complainer_is_happy_with_what_its_judge_forgives():
    block = {"use": "complainer", "judge": "forgiving", "when_happy": 1, "when_unhappy": 0}
    assert set(ratings(block, "at North Quay", 20)) == {1}


def test_attention_halves_and_returns_after_a_rest():
    given = ratings({"use": "tiring", "half_life": 2, "sitting": 5, "careless": 0}, RIGHT, 5000)
    assert [share(given[position::5], 1) for position in (0, 2, 4)] == [1, 0.5, 0.25]


def test_an_exhausted_user_is_silent_or_clicks_at_random():
    given = ratings({"use": "tiring", "half_life": 1, "sitting": None, "careless": 0.4}, RIGHT)
    assert [share(given, rating) for rating in (None, 0, 1)] == [0.6, 0.2, 0.2]


def test_population_follows_its_shares():
    members = [{"user": "forgiving", "share": 3}, {"user": "exact-match"}]
    assert share(ratings({"use": "population", "members": members}, "at North Quay"), 1) == 0.75


@pytest.mark.parametrize(
    "block",
    [
        {"use": "complainer", "judge": "chooser", "when_happy": 1},
        {"use": "tiring", "judge": "chooser"},
        {"use": "population", "members": [{"user": "chooser"}]},
    ],
)
def test_a_persona_passes_its_judges_pick_on(block):
    shown = [Answer(RIGHT), Answer(WRONG)]
    feedback = build_component("reward", block).respond(shown, Example(QUESTION, Gold((RIGHT,))), Random(0))
    assert feedback.correction == Answer(RIGHT)
