"""The default learner's loss and its gradient, against the formula worked out over every span of a tiny passage."""

import numpy as np
import pytest
import torch

from qabandit.api import NO_ANSWER, Encoded, Interaction, Question, Rated, Setting, SpanDistribution
from qabandit.learners.likelihood.evidence import beliefs, consensus_loss, expected_f1
from qabandit.registry.blocks import resolve

QUESTION = Question("q", "?", "aa bb cc aa")
ENCODED = Encoded(QUESTION, [0, 3, 6, 9], [2, 5, 8, 11], 4)
SPANS = {1: "aa", 2: "aa bb", 3: "bb", 4: "bb cc", 5: "cc", 6: "cc aa", 7: "aa"}
SCORES = [1.2, 0.1, -0.4, 0.7, 0.5, -1.0, 0.3, 0.0]
TABLE = np.array([[0.05, 0.1, 0.85], [0.2, 0.5, 0.3], [0.7, 0.2, 0.1]])


def distribution(scores, no_answer=None):
    return SpanDistribution.from_scores([ENCODED], scores.view(1, 4, 2), no_answer)


def learner_with(recorded=False, **guard):
    learner = resolve("learner", "likelihood").build(Setting(100, recorded=recorded))
    vars(learner.guard).update({"table": TABLE} | guard)
    return learner


def loss_and_gradient(shown, rating, correction=None, alternatives=(), **guard):
    scores = torch.tensor(SCORES, requires_grad=True)
    spans = distribution(scores)
    item = Interaction(
        "0",
        QUESTION,
        spans.answer(0, shown) if shown else NO_ANSWER,
        rating,
        alternatives=tuple(spans.answer(0, action) for action in alternatives),
        correction=correction and spans.answer(0, correction),
    )
    actions = [[shown] if shown else []]
    batch = Rated([item], spans, actions, torch.tensor([rating]), spans.log_prob(actions), torch.zeros(1))
    loss = learner_with(**guard).loss(batch)
    loss.backward()
    return [loss.item(), *scores.grad[:7].tolist()]


def expected(likelihoods, weight=1):
    prior = np.exp(SCORES[:7]) / np.exp(SCORES[:7]).sum()
    joint = prior * likelihoods
    return pytest.approx(weight * np.array([-np.log(joint.sum()), *(prior - joint / joint.sum())]), abs=1e-5)


@pytest.mark.parametrize(("rating", "column"), [(0.0, 0), (0.5, 1), (1.0, 2)])
@pytest.mark.parametrize(("shown", "rows"), [(1, [0, 1, 2, 2, 2, 2, 0]), (4, [2, 1, 1, 0, 1, 1, 2])])
def test_a_rating_weighs_each_span_by_its_relation_to_the_shown_one(rating, column, shown, rows):
    assert loss_and_gradient(shown, rating) == expected(TABLE[rows, column])


def test_a_rating_between_two_levels_is_a_part_of_each():
    assert loss_and_gradient(3, 0.75) == expected(np.sqrt(TABLE[:, 1] * TABLE[:, 2])[[2, 1, 0, 1, 2, 2, 2]])


def test_blame_rejects_the_other_answers_shown_and_praise_does_not_approve_them():
    assert loss_and_gradient(3, 0.0, alternatives=[5]) == expected(TABLE[[2, 1, 0, 1, 0, 2, 2], 0])
    assert loss_and_gradient(3, 1.0, alternatives=[5]) == loss_and_gradient(3, 1.0)


@pytest.mark.parametrize("shown", [3, None])
def test_a_correction_is_a_label_however_little_the_ratings_are_trusted(shown):
    found = loss_and_gradient(shown, 0.0, correction=6, trust=0.01, support=1.0)
    assert found == expected([action == 6 for action in SPANS])


def test_doubted_ratings_do_not_ride_on_the_steps_that_corrections_earn():
    assert loss_and_gradient(3, 1.0, trust=0.1, support=0.5) == expected(TABLE[[2, 1, 0, 1, 2, 2, 2], 2], weight=0.2)


def test_a_rating_that_says_nothing_has_no_gradient():
    assert loss_and_gradient(3, 1.0, table=np.full((3, 3), 1 / 3))[1:] == pytest.approx([0] * 7, abs=1e-6)


def test_an_answer_that_another_model_chose_is_believed_though_this_one_doubts_it():
    usual = np.array([0.6, 0.1, 0.3])
    posterior = usual * TABLE[:, 2] / (usual @ TABLE[:, 2])
    prior = np.exp(SCORES[5]) / np.exp(SCORES[:7]).sum()
    assert loss_and_gradient(6, 1.0, foreign=1.0, usual=usual)[6] == pytest.approx(prior - posterior[0], abs=1e-5)


@pytest.mark.parametrize("blank", [0.5, 1.19, 1.21, 3.0])
def test_the_model_abstains_when_the_odds_of_no_answer_beat_the_root_of_the_best_spans_chance(blank):
    spans = distribution(torch.tensor(SCORES), torch.tensor([blank]))
    believed = beliefs(spans).log_probs.exp()[0]
    assert (believed[0] / (1 - believed[0]) > (believed[1] / (1 - believed[0])).sqrt()) == (spans.best() == [0])
    assert believed[1:] / (1 - believed[0]) == pytest.approx(distribution(torch.tensor(SCORES)).log_probs.exp()[0, 1:])


@pytest.mark.parametrize(
    ("recorded", "leniency", "hedges"), [(False, 0.9, True), (False, 0.1, False), (True, 0.1, True)]
)
def test_a_live_run_hedges_the_ends_of_answers_only_for_lenient_users(recorded, leniency, hedges):
    plain, loose = (loss_and_gradient(4, 0.5, recorded=recorded, leniency=leniency, loose_ends=at) for at in (0, 1))
    assert (loose != plain) == hedges


def test_the_consensus_term_raises_the_span_with_the_best_expected_f1():
    spans = distribution(torch.tensor(SCORES))
    posterior = torch.tensor([[0, 0.3, 0, 0.2, 0.25, 0.25, 0, 0, 0]])
    gain = 0.25 + (0.2 + 0.25) * 2 / 3 - 0.3
    assert consensus_loss(spans, posterior).item() == pytest.approx(-gain * spans.log_probs[0, 4].item())
    assert consensus_loss(spans, torch.eye(9)[3:4]).item() == 0


@pytest.mark.parametrize(("tokens", "width"), [(1, 1), (5, 5), (40, 7)])
def test_expected_f1_counts_every_span_however_unlikely(tokens, width):
    spans = [set(range(first, first + extra + 1)) for first in range(tokens) for extra in range(width)]
    inside = torch.tensor([max(span) < tokens for span in spans])
    chances = torch.rand(2, len(spans), generator=torch.Generator().manual_seed(0)) * inside
    chances /= chances.sum(1, keepdim=True)
    f1 = torch.tensor([[2 * len(one & other) / (len(one) + len(other)) for one in spans] for other in spans])
    assert torch.allclose(expected_f1(chances, width)[:, inside], (chances @ f1)[:, inside], atol=1e-6)


def test_it_asks_where_a_rating_is_hardest_to_foresee_once_ratings_are_proven():
    scores = torch.tensor([[9.0, *[0] * 7], [0, 0, 2, 0, 0, 0, 0, 0]]).view(2, 4, 2)
    spans = SpanDistribution.from_scores([ENCODED] * 2, scores, None)
    sure, unsure = learner_with(signal=1.0).worth_asking(spans)
    assert sure < 0.01 < 0.2 < unsure


def test_until_then_it_asks_about_its_surest_and_least_sure_answers():
    scores = torch.tensor([[0, 0, peak, 0, 0, 0, 0, 0] for peak in (9.0, 2.0, 0.1)]).view(3, 4, 2)
    spans = SpanDistribution.from_scores([ENCODED] * 3, scores, None)
    surest, usual, least_sure = learner_with(signal=0.5, stake=0.65).worth_asking(spans)
    assert usual < 0.1 < 0.2 < min(surest, least_sure)
