"""A context of several retrieved passages."""

import math

import pytest
import torch
from safetensors.torch import load_file

from qabandit.backbones.transformers.ranks import NAME, STARTING_PENALTY
from qabandit.core.learner import LearnerOptions
from qabandit.core.records import PASSAGE_BREAK, Answer, Question, Span
from qabandit.engine.optimiser import Optimiser, load_weights
from qabandit.models.opening import open_model

PASSAGES = ["The ship sails at noon.", "It docks at North Quay. " * 12, "Ann Lee built it."]


def score(backbone, context):
    return backbone.score(backbone.encode([Question("1", "Where does it dock?", context)]))


def log_prob(spans, start, end):
    return spans.log_prob([spans.actions(0, Answer("some", Span(start, end)))])[0]


def teach_the_second(backbone):
    optimiser, start = Optimiser(backbone, LearnerOptions()), len(PASSAGES[0] + PASSAGE_BREAK)
    loss = -log_prob(score(backbone, PASSAGE_BREAK.join(PASSAGES)), start, start + 2)
    optimiser.add(optimiser.gradients(loss))
    optimiser.step(loss.detach(), 0.01)
    return optimiser


@pytest.mark.parametrize("family", ["bert", "roberta"])
def test_each_is_read_as_it_would_be_alone_less_its_penalty(tiny_model, family):
    backbone = open_model(tiny_model(family), ["backbone.window=64", "backbone.precision=float32"]).backbone
    context = PASSAGE_BREAK.join(PASSAGES)
    joined = score(backbone, context)
    for passage in PASSAGES:
        alone, at, end = score(backbone, passage), context.index(passage), len(passage.strip())
        odds = log_prob(alone, 0, 2) - log_prob(alone, end - 1, end)
        assert torch.isclose(log_prob(joined, at, at + 2) - log_prob(joined, at + end - 1, at + end), odds, atol=1e-4)
    twice, second = score(backbone, PASSAGE_BREAK.join([PASSAGES[0]] * 3)), len(PASSAGES[0] + PASSAGE_BREAK)
    lost = [(log_prob(twice, 0, 3) - log_prob(twice, at, at + 3)).item() for at in (second, 2 * second)]
    assert lost == pytest.approx([STARTING_PENALTY, STARTING_PENALTY * math.log2(3)], abs=1e-4)


@pytest.mark.parametrize("tune", ["all", "lora"])
def test_the_penalty_is_learned_and_saved_beside_plain_weights(tiny_bert, tmp_path, tune):
    model = open_model(tiny_bert, [f"backbone.tune={tune}", "backbone.precision=float32"])
    teach_the_second(model.backbone)
    model.save(tmp_path / "model", [])
    reopened = open_model(tmp_path / "model", ["backbone.precision=float32"]).backbone
    assert reopened.network.rank_penalty.start == pytest.approx(STARTING_PENALTY - 1, abs=0.01)
    assert NAME not in load_file(tmp_path / "model/model.safetensors")
    before, after = (score(each, PASSAGE_BREAK.join(PASSAGES)).log_probs for each in (model.backbone, reopened))
    assert torch.allclose(before, after, atol=1e-3)


def test_a_checkpoint_from_before_the_penalty_keeps_adams_averages(tiny_bert):
    backbone = open_model(tiny_bert).backbone
    trained = teach_the_second(backbone)
    state = trained.adamw.state_dict()
    del state["state"][state["param_groups"][-1]["params"].pop(0)]
    load_weights(backbone, {name: weight for name, weight in backbone.module.state_dict().items() if name != NAME})
    resumed = Optimiser(backbone, LearnerOptions())
    resumed.load_state_dict(state)
    head = backbone.module.qa_outputs.weight
    assert torch.equal(resumed.adamw.state[head]["exp_avg"], trained.adamw.state[head]["exp_avg"])
