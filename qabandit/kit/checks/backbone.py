"""The contract of a backbone."""

import copy
from collections.abc import Sequence
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import Tensor

from qabandit.core.backbone import Backbone, Decoding
from qabandit.core.learner import LearnerOptions
from qabandit.core.records import Question
from qabandit.core.spans import ABSTAIN, IMPOSSIBLE, SpanDistribution
from qabandit.engine.optimiser import Optimiser, load_weights
from qabandit.kit.checks.expectations import HASH_ADVICE, Checks, expect
from qabandit.kit.checks.processes import with_block_in_new_process
from qabandit.kit.checks.samples import sample_examples
from qabandit.models.opening import open_model
from qabandit.registry.blocks import Block

QUESTIONS = [example.question for example in sample_examples(6)]
SHORT_ANSWER_TOKENS = 2


def _open(block: Block, seed: int = 0) -> Backbone[Any]:
    return open_model(block, seed=seed, untrained=True).backbone


def _score(backbone: Backbone[Any], questions: Sequence[Question] = QUESTIONS) -> SpanDistribution:
    return backbone.score(backbone.encode(questions))


def _trained(block: Block) -> Backbone[Any]:
    """After one step, since weights that start at zero would pass any comparison."""
    backbone = _open(block)
    optimiser = Optimiser(backbone, LearnerOptions())
    loss = -_score(backbone).log_probs[:, ABSTAIN + 1].sum()
    expect(loss.requires_grad, "The scores have no gradient. `score` must run `module` without `no_grad`.")
    optimiser.add(optimiser.gradients(loss))
    optimiser.step(loss.detach(), backbone.learning_rate)
    return backbone


@torch.no_grad()
def _scores(backbone: Backbone[Any], questions: Sequence[Question] = QUESTIONS) -> Tensor:
    """The log probabilities of all possible actions, end to end, so that padding does not show."""
    log_probs = _score(backbone, questions).log_probs.cpu()
    return log_probs[~(log_probs < IMPOSSIBLE / 2)]


def _alike(backbone: Backbone[Any], first: Tensor, second: Tensor) -> bool:
    exact = backbone.precision in ("float32", "float64")
    return first.shape == second.shape and torch.allclose(first, second, rtol=0, atol=1e-3 if exact else 0.5)


def _has_true_offsets(block: Block) -> None:
    encoded = _open(block).encode(QUESTIONS)
    expect([item.question for item in encoded] == QUESTIONS, "`encode` must return one item a question, in order.")
    for item in encoded:
        context, tokens = item.question.context, list(zip(item.starts, item.ends, strict=True))
        edges = [0, *chain.from_iterable(tokens), len(context)]
        expect(
            tokens and all(start < end for start, end in tokens) and all(a <= b for a, b in pairwise(edges)),
            f"Tokens must be character ranges in order, with no overlap. In {context[:30]!r} they are {tokens[:8]}.",
        )


@torch.no_grad()
def _honours_its_settings(block: Block) -> None:
    backbone = _open(block)
    for abstain in (True, False):
        spans = _score(backbone.with_decoding(Decoding(abstain=abstain, max_answer_tokens=SHORT_ANSWER_TOKENS)))
        expect(spans.width <= SHORT_ANSWER_TOKENS, "`score` offers longer answers than `self.max_answer_tokens`.")
        expect(spans.abstain == abstain, '`score` must offer "no answer" exactly when `self.abstain` is set.')


def _has_finite_gradient(block: Block) -> None:
    before = _scores(_open(block))
    expect(before.isfinite().all(), "Some scores are NaN or infinite.")
    expect(not before.equal(_scores(_trained(block))), "A step changes no score. Are the weights in `self.module`?")


def _ignores_the_chunk(block: Block) -> None:
    backbone = _trained(block)
    alone = torch.cat([_scores(backbone, [question]) for question in QUESTIONS])
    expect(
        _alike(backbone, _scores(backbone), alone),
        "A question's scores depend on the others in its chunk. Mask the padding, and use no dropout or batch norm.",
    )


def _trained_scores(block: Block) -> list[float]:
    return _scores(_trained(block)).tolist()


def _repeats(block: Block) -> None:
    backbone = _trained(block)
    scores = _scores(backbone)
    again = _scores(_trained(block))
    expect(_alike(backbone, scores, again), "Two models with one seed differ. Draw weights from torch's generator.")
    elsewhere = torch.tensor(with_block_in_new_process(_trained_scores, block))
    expect(_alike(backbone, scores, elsewhere), f"A new process gets other scores. {HASH_ADVICE}")


def _resumes(block: Block) -> None:
    backbone, fresh = _trained(block), _open(block)
    copied, before = copy.deepcopy(fresh), _scores(fresh)
    load_weights(fresh, backbone.module.state_dict())
    expect(_alike(backbone, _scores(backbone), _scores(fresh)), "Some of what it learns is outside `self.module`.")
    expect(_alike(backbone, _scores(copied), before), "A deep copy, such as the starting model, shares its weights.")


def _reopens(block: Block) -> None:
    backbone = _trained(block)
    with TemporaryDirectory() as folder:
        backbone.save(Path(folder))
        reopened = _open(block.with_options(model=folder), seed=1)
        same = _alike(backbone, _scores(backbone), _scores(reopened))
    expect(same, "The saved model scores differently. Load the weights from `options.model` when it is set.")
    expect(reopened.trained, "A saved model must open with `trained` set, or no command will accept it.")


CHECKS: Checks = {
    "offsets": _has_true_offsets,
    "abstain and answer length": _honours_its_settings,
    "finite gradient": _has_finite_gradient,
    "independent of its chunk": _ignores_the_chunk,
    "same seed, same result": _repeats,
    "state survives a resume": _resumes,
    "saves and opens": _reopens,
}
