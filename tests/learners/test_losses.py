"""Each loss and its gradient, against the formula worked out over every action of a tiny passage."""

import math

import pytest
import torch

from qabandit.api import Encoded, Example, Gold, Interaction, Question, Rated, Setting, Span, SpanDistribution
from qabandit.registry.blocks import resolve

QUESTION = Question("q", "?", "aa bb aa")
ENCODED = Encoded(QUESTION, [0, 3, 6], [2, 5, 8], 3)
SCORES = [0.3, 1.2, -0.4, 0.5]  # "No answer", then each word.
P = [math.exp(score) / sum(map(math.exp, SCORES)) for score in SCORES]


def learner_of(name, **options):
    return resolve("learner", {"use": name, **options}).build(Setting(100, recorded=False))


def loss_and_gradient(learner, shown, rating, logged=1.0, correction=None):
    scores = torch.tensor([SCORES], requires_grad=True)
    spans = SpanDistribution.from_scores([ENCODED], scores[:, 1:, None], scores[:, 0])
    interaction = Interaction("0", QUESTION, spans.answer(0, shown[0]), rating, math.log(logged), correction=correction)
    tensors = torch.tensor([rating]), spans.log_prob([shown]), torch.tensor([math.log(logged)])
    loss = learner.loss(Rated([interaction], spans, [shown], *tensors))
    loss.sum().backward()
    return [loss.item(), *scores.grad[0].tolist()]


def expected(loss, slope, actions):
    """A loss, and its gradient in each score, given its slope in log p(actions)."""
    p = sum(P[action] for action in actions)
    gradient = [slope * (P[action] / p * (action in actions) - P[action]) for action in range(4)]
    return pytest.approx([loss, *gradient], abs=1e-5)


@pytest.mark.parametrize("shown", [[0], [2], [1, 3]])
@pytest.mark.parametrize(("rating", "reward"), [(1.0, 1.0), (0.0, -0.1), (0.5, 0.45)])
class TestThePapersLearners:
    def test_online(self, shown, rating, reward):
        log_p = math.log(sum(P[action] for action in shown))
        assert loss_and_gradient(learner_of("online"), shown, rating) == expected(-reward * log_p, -reward, shown)

    @pytest.mark.parametrize("logged", [0.01, 0.9])
    def test_offline_clips_its_weight_and_takes_no_gradient_through_it(self, shown, rating, reward, logged):
        p = sum(P[action] for action in shown)
        slope = -min(p / logged, 1) * reward
        found = loss_and_gradient(learner_of("offline-ips"), shown, rating, logged)
        assert found == expected(slope * math.log(p), slope, shown)


def test_the_rewards_are_options():
    found = loss_and_gradient(learner_of("online", right=2, wrong=-1), [2], 0.0)
    assert found == expected(math.log(P[2]), 1, [2])


@pytest.mark.parametrize(
    ("gold", "actions"), [(Gold(("aa",), (Span(0, 2), Span(6, 8))), [1, 3]), (Gold(()), [0])], ids=["spans", "none"]
)
def test_supervised_raises_every_gold_answer_whatever_was_shown(gold, actions):
    learner, label = learner_of("supervised"), Example(QUESTION, gold).correction
    log_p = math.log(sum(P[action] for action in actions))
    assert loss_and_gradient(learner, [2], 0.0, correction=label) == expected(-log_p, -1, actions)


def test_supervised_learns_nothing_from_an_answer_too_long_to_show():
    label = Example(QUESTION, Gold(("aa bb",), (Span(0, 5),))).correction
    assert loss_and_gradient(learner_of("supervised"), [2], 0.0, correction=label) == [0] * 5
