"""The contract of a learner, checked in the engine's own loop on the lexical model."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import isfinite
from typing import Any

import torch
from torch import Tensor

from qabandit.backbones.lexical import LexicalBackbone
from qabandit.core.backbone import Backbone, BackboneOptions
from qabandit.core.learner import Learner, Rated, Setting
from qabandit.core.randomness import generator
from qabandit.core.records import Interaction
from qabandit.core.spans import IMPOSSIBLE
from qabandit.engine.loop import Loop, Step
from qabandit.engine.own_weights import own_tensors
from qabandit.engine.streams import SimulatedStream
from qabandit.engine.trainer import Trainer
from qabandit.kit.checks.expectations import RANDOMNESS_ADVICE, STATE_ADVICE, Checks, expect, resumed
from qabandit.kit.checks.samples import sample_examples
from qabandit.models.opening import seeded
from qabandit.registry.blocks import Block
from qabandit.rewards.judges import F1, F1Options

BATCHES = 6
SILENT_EVERY = CORRECTED_EVERY = 5
RATINGS = (1.0, 0.0, 0.5)
# Added to the shown answer's score. At the two ends, its probability rounds to 1 and to 0.
BOOSTS = (5.0, 200.0, -200.0, 0.0)
ROWS = range(len(RATINGS) * len(BOOSTS))


@dataclass(frozen=True)
class _Run:
    steps: list[Step]
    notes: list[str]
    learner: Learner[Any] = field(compare=False)


class _Stream(SimulatedStream):
    def respond(self, position: int, shown: Interaction, asked: bool) -> Interaction:
        return super().respond(position, shown, asked and (position + 1) % SILENT_EVERY > 0)


def _backbone() -> LexicalBackbone:
    return LexicalBackbone(BackboneOptions(abstain=True, max_answer_tokens=4))


def _run(block: Block, resuming: bool = False) -> _Run:
    """A few batches of graded and missing ratings, if asked with a resume before every step."""
    options: Any = block.options
    block = block.with_options(learning_rate=options.learning_rate or LexicalBackbone.learning_rate)
    examples = sample_examples(max(BATCHES * options.batch_size, 64))

    def build(backbone: Backbone[Any]) -> Trainer:
        return Trainer(backbone, block.build(Setting(len(examples), recorded=False)))

    with seeded(0):
        trainer = build(_backbone())
        loop = Loop(trainer, _Stream(examples, F1(F1Options()), 0, trainer.learner.is_ceiling), 0)
        steps = []
        while not loop.done:
            if resuming:
                loop.trainer = resumed(loop.trainer, build(trainer.backbone))
                loop.learner = resumed(loop.learner, loop.trainer.learner)
            steps.append(loop.step())
    expect(loop.updates, "It never took a step. A learner without `learns_live` needs `replay_points` and `replay`.")
    return _Run(steps, loop.learner.notes(), loop.learner)


def _losses(learner: Learner[Any], rows: Sequence[int]) -> tuple[Tensor, Tensor]:
    """The losses of some rows of a fixed batch, which has each rating at each boost, and their gradient."""
    examples = sample_examples(len(ROWS))
    questions = [example.question for example in examples]
    backbone = _backbone()
    with torch.no_grad():
        starting = backbone.score(backbone.encode(questions)).rows(rows)
    shown = starting.best()
    scores = starting.log_probs.clone()
    scores[range(len(rows)), shown] += torch.tensor([BOOSTS[row % len(BOOSTS)] for row in rows])
    spans = replace(starting, log_probs=scores.requires_grad_().log_softmax(1))
    ratings, actions = [RATINGS[row % len(RATINGS)] for row in rows], [[action] for action in shown]
    logged = starting.log_prob(actions)
    interactions = [
        Interaction(str(row), questions[row], spans.answer(at, shown[at]), ratings[at], float(logged[at]), 1.0)
        for at, row in enumerate(rows)
    ]
    if learner.reads_corrections:
        labels = [examples[row].correction if row % CORRECTED_EVERY == 0 else None for row in rows]
        interactions = [replace(item, correction=label) for item, label in zip(interactions, labels, strict=True)]
    given = starting if learner.needs_starting_model else None
    losses = learner.loss(
        Rated(interactions, spans, actions, torch.tensor(ratings), spans.log_prob(actions), logged, given)
    )
    expect(losses.shape == (len(rows),), f"`loss` must return one value for each interaction, not {losses.shape}.")
    expect(losses.requires_grad, "The loss has no gradient. Compute it from `batch.log_prob` or `batch.spans`.")
    trained = {scores, *own_tensors(learner, scores.device).values()}
    expect(
        all(leaf in trained for leaf in _leaves(losses)),
        "The loss uses weights that would never be trained or checkpointed. Keep each `nn.Module` or `nn.Parameter` "
        "in an attribute of the learner, made in `__init__`.",
    )
    return losses.detach(), torch.autograd.grad(losses.sum(), scores)[0]


def _leaves(result: Tensor) -> list[Tensor]:
    """The tensors that would get a gradient from it."""
    nodes: list[Any] = [result.grad_fn]
    seen = set(nodes)
    for node in nodes:
        new = {earlier for earlier, _ in node.next_functions if earlier is not None} - seen
        nodes += new
        seen |= new
    return [node.variable for node in nodes if hasattr(node, "variable")]


def _runs(block: Block) -> None:
    for step in _run(block).steps:
        for name, value in step.values.items():
            expect(isfinite(value), f"The metric '{name}' is {value} at step {step.values['step']}.")


def _chooses_possible_answers(block: Block) -> None:
    backbone = _backbone()
    with torch.no_grad():
        spans = backbone.score(backbone.encode([example.question for example in sample_examples(64)]))
        learner = block.build(Setting(len(spans), recorded=False))
        choices = learner.choose(spans, [generator(0, "choice", row) for row in range(len(spans))])
    expect(len(choices) == len(spans), "`choose` must return one (action, probability) for each question.")
    for log_probs, (action, propensity) in zip(spans.log_probs, choices, strict=True):
        possible = 0 <= action < len(log_probs) and log_probs[action] > IMPOSSIBLE / 2
        expect(possible, f"It chose action {action}, which is no span of that passage. `spans.top` lists real ones.")
        expect(0 < propensity <= 1, f"It gave {propensity} as the probability of a choice.")


def _has_finite_gradient(block: Block) -> None:
    losses, gradient = _losses(_run(block).learner, ROWS)
    for row in ROWS:
        expect(
            losses[row].isfinite() and gradient[row].isfinite().all(),
            f"The loss or its gradient is not finite for a rating of {RATINGS[row % len(RATINGS)]} when the "
            "probability of the answer nears 0 or 1. Stay in logs: `log_prob_of_others` is log(1 - p).",
        )
    expect(gradient.any(), "The gradient is zero whatever the rating.")


def _ignores_the_chunk(block: Block) -> None:
    learner = _run(block).learner
    whole = _losses(learner, ROWS)
    pieces = [_losses(learner, rows) for rows in (ROWS[:1], ROWS[1:5], ROWS[5:])]
    for together, *apart in zip(whole, *pieces, strict=True):
        expect(
            torch.allclose(together, torch.cat(apart), rtol=1e-4, atol=1e-5, equal_nan=True),
            "An interaction's loss depends on the others in its chunk, so the result would depend on memory. "
            "Take no mean over the batch and change no state in `loss`: keep such numbers in `observe`.",
        )


def _repeats(block: Block) -> None:
    expect(_run(block) == _run(block), f"Two runs with one seed differ. {RANDOMNESS_ADVICE}")


def _resumes(block: Block) -> None:
    expect(_run(block) == _run(block, resuming=True), f"A resume changes the run. {STATE_ADVICE}")


CHECKS: Checks = {
    "possible choices": _chooses_possible_answers,
    "a short run": _runs,
    "finite gradient": _has_finite_gradient,
    "independent of its chunk": _ignores_the_chunk,
    "same seed, same result": _repeats,
    "state survives a resume": _resumes,
}
