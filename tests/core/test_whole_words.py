import re

import pytest
import torch

from qabandit.api import Answer, Encoded, Example, Gold, Question, Span, SpanDistribution, build_component, exact_match
from qabandit.core.randomness import generator
from qabandit.core.records import PASSAGE_BREAK


def tied(context, width=20):
    """Every character is a token, and every span has the same score."""
    starts = [found.start() for found in re.finditer(r"\S", context)]
    encoded = Encoded(Question("", "?", context), starts, [start + 1 for start in starts], len(starts))
    return SpanDistribution.from_scores([encoded], torch.zeros(1, len(starts), width), None)


def possible(spans):
    return {spans.answer(0, action).text for action, _ in spans.top(1000)[0]}


@pytest.mark.parametrize("words", ["Marta Okonkwo", "Nguyễn Trãi", "हिन्दी भाषा", "Rene\u0301e 1901", "თბილისი Київ"])
def test_an_answer_is_whole_words(words):
    assert possible(tied(words)) == {words, *words.split()}


def test_in_a_script_without_spaces_an_answer_may_end_anywhere():
    assert possible(tied("北京Ab")) == {"北", "京", "Ab", "北京", "京Ab", "北京Ab"}


def test_a_logged_piece_of_a_word_stands_for_the_word():
    spans = tied("Marta Okonkwo")
    (action,) = spans.actions(0, Answer("ta Okonk", Span(3, 11)))
    assert spans.answer(0, action).text == "Marta Okonkwo"


def test_a_passage_that_is_one_overlong_word_has_no_answer():
    assert tied("Okonkwo", width=3).top(5) == [[(0, 1.0)]]


def test_no_answer_crosses_from_one_retrieved_passage_into_the_next():
    context = f"a b{PASSAGE_BREAK}c"
    assert possible(tied(context)) == {"a", "b", "a b", "c"}
    assert tied(context).actions(0, Answer(context, Span(0, len(context)))) == []


def test_tied_answers_rank_the_same_for_every_top_k():
    spans = tied("one two three four five six seven eight nine ten")
    ranking = spans.top(30)[0]
    assert all(spans.top(k)[0] == ranking[:k] for k in range(1, 30)) and spans.best() == [ranking[0][0]]


@pytest.mark.parametrize("reward", ["exact-match", "f1", "graded"])
@pytest.mark.parametrize(("shown", "rating"), [(".", 0), ("the", 0), ("a.", 1)])
def test_a_user_tells_the_answer_a_from_other_small_words_though_the_official_scorer_does_not(reward, shown, rating):
    example = Example(Question("", "Which vitamin?", "It is A, the first."), Gold(("A",)))
    assert build_component("reward", reward).rate(Answer(shown), example, generator(0, "user")).observed == rating
    assert exact_match(shown, ["A"]) == 1
