import math
from dataclasses import replace

import pytest
import torch
from runs_of import log_of, run_small, weights_of

from qabandit.api import Feedback, Options, Reward, Setting
from qabandit.core.errors import Diverged
from qabandit.engine.loop import Loop
from qabandit.engine.streams import SimulatedStream
from qabandit.engine.trainer import Trainer
from qabandit.models.opening import open_model
from qabandit.registry.blocks import resolve

BANDIT_LEARNERS = ["online", "offline-ips", "likelihood"]


@pytest.fixture(scope="module")
def examples():
    return resolve("dataset", "demo").build().load("train").examples[:160]


def loop_of(examples, learner="online", backbone="lexical", user=None, **options):
    block = resolve("learner", {"use": learner, "learning_rate": 0.03, **options})
    stream = SimulatedStream(examples, user or resolve("reward", "f1").build(), seed=0)
    model = open_model(resolve("backbone", backbone))
    return Loop(Trainer(model.backbone, block.build(Setting(len(examples), recorded=False))), stream, seed=0)


def finished(loop):
    while not loop.done:
        loop.step()
    return loop


class Scripted(Reward):
    def __init__(self, ratings):
        super().__init__(Options())
        self.ratings = iter(ratings)

    def rate(self, answer, example, rng):
        return Feedback(0, next(self.ratings))


@pytest.mark.parametrize(("chunk_tokens", "lanes"), [(300, 1), (600, 2), (16, 3)])
def test_the_chunked_gradient_equals_the_unchunked_one(examples, tiny_bert, chunk_tokens, lanes):
    def gradient(chunk_tokens, lanes):
        block = {"use": "transformers", "model": str(tiny_bert), "precision": "float32", "chunk_tokens": chunk_tokens}
        loop = loop_of(examples[:16], backbone=block, user=Scripted([1, 0, None, 0.5] * 4))
        loop.trainer.backbone.lanes = lanes
        loop.step()
        return loop.trainer.optimiser.sums, [interaction.answer for interaction in loop.log]

    (cut, cut_answers), (whole, whole_answers) = gradient(chunk_tokens, lanes), gradient(100_000, 1)
    assert cut_answers == whole_answers
    assert any(total.any() for total in whole)
    torch.testing.assert_close(cut, whole, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("learner", BANDIT_LEARNERS)
def test_recorded_ratings_with_scrambled_gold_give_the_same_weights(examples, learner):
    honest = finished(loop_of(examples, learner))
    scrambled = [replace(example, gold=other.gold) for example, other in zip(examples, examples[::-1], strict=True)]
    blind = finished(loop_of(scrambled, learner, user=Scripted(item.rating for item in honest.log)))
    assert honest.trainer.backbone.module.words.abs().sum() > 0
    torch.testing.assert_close(
        blind.trainer.backbone.module.state_dict(), honest.trainer.backbone.module.state_dict(), atol=0, rtol=0
    )


def test_an_online_interaction_takes_one_forward_pass(examples):
    loop = loop_of(examples)
    scored, score = [], loop.trainer.backbone.score
    loop.trainer.backbone.score = lambda chunk: scored.extend(chunk) or score(chunk)
    assert (finished(loop).updates, len(scored)) == (10, 160)


def test_mostly_silent_questions_take_no_backward_pass(examples):
    loop = loop_of(examples[:16], user=Scripted([None] * 14 + [1, 0]))
    passed_back, score = [], loop.trainer.backbone.score

    def watched(chunk):
        spans = score(chunk)
        spans.log_probs.register_hook(lambda gradient: passed_back.append(len(gradient)))
        return spans

    loop.trainer.backbone.score = watched
    assert (finished(loop).updates, passed_back) == (1, [2])


def test_a_batch_with_no_rating_takes_no_step(examples):
    loop = finished(loop_of(examples[:48], user=Scripted([None] * 31 + [1] + [None] * 16)))
    assert (loop.steps, loop.updates) == (3, 1)


def test_a_nan_stops_the_loop_before_the_step(examples):
    loop = loop_of(examples)
    loop.learner.loss = lambda batch: (batch.log_prob * 0).sqrt()  # A finite loss whose gradient is not.
    with pytest.raises(Diverged):
        loop.step()
    assert not loop.trainer.backbone.module.words.any()


def test_a_rating_out_of_range_is_refused(examples):
    with pytest.raises(ValueError, match="from 0 to 1"):
        loop_of(examples, user=Scripted([-1] * 16)).step()


@pytest.mark.parametrize("family", [None, "bert"])
def test_one_seed_gives_one_result(tmp_path, tiny_model, family):
    backbone = {"use": "transformers", "model": str(tiny_model(family)), "device": "cpu"} if family else "lexical"
    changes = ["warm_start.examples=8", "learner.choice=sample", "reward={use: noisy-user, flip: 0.2}"]
    for name, seed in [("a", 1), ("b", 1), ("c", 2)]:
        run_small(tmp_path / name, *changes, backbone=backbone, seed=seed, interactions=48)
    assert log_of(tmp_path / "a") == log_of(tmp_path / "b") != log_of(tmp_path / "c")
    torch.testing.assert_close(weights_of(tmp_path / "a"), weights_of(tmp_path / "b"), atol=0, rtol=0)


def test_sampling_logs_its_true_propensity_and_argmax_logs_one(tmp_path):
    run_small(tmp_path / "sample", "learner.choice=sample")
    run_small(tmp_path / "argmax")
    for row in log_of(tmp_path / "sample"):
        assert row["propensity"] == pytest.approx(math.exp(row["log_prob"]), rel=1e-4)
    assert {row["propensity"] for row in log_of(tmp_path / "argmax")} == {1}


def test_offline_rounds_deploy_a_fixed_model_and_then_train_on_the_whole_log(tmp_path):
    one = run_small(tmp_path / "one", learner={"use": "offline-ips", "epochs": 1}, interactions=400)
    two = run_small(tmp_path / "two", learner={"use": "offline-ips", "epochs": 1, "rounds": 2}, interactions=400)
    assert log_of(tmp_path / "one")[:200] == log_of(tmp_path / "two")[:200]
    assert two.regret < one.regret
    last_step = (tmp_path / "two" / "steps.jsonl").read_text().splitlines()[-1]
    assert f'"updates": {13 + 25}' in last_step


@pytest.mark.parametrize("precision", ["float32", "bfloat16", "int8"])
def test_answering_follows_the_weights_from_step_to_step(examples, tiny_bert, precision):
    block = {"use": "transformers", "model": str(tiny_bert), "precision": precision}
    loop = loop_of(examples[:32], backbone=block, user=Scripted([1] * 32))
    encoded = loop.trainer.backbone.encode([examples[0].question])

    def scores(gradients):
        with torch.enable_grad() if gradients else torch.inference_mode():
            return loop.trainer.backbone.score(encoded).log_probs.detach().clamp(min=-100)

    for _ in range(2):
        before = scores(gradients=False)
        loop.step()
        learning = scores(gradients=True)
        rounding = 0.1 if precision == "int8" else 0.02
        assert (scores(gradients=False) - learning).abs().max() < rounding * (before - learning).abs().max()
