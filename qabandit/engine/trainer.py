"""Forward and backward passes for the loop. Chunks, lanes and the optimiser stay in here."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from qabandit.core.backbone import Backbone
from qabandit.core.components import Stateful
from qabandit.core.learner import Learner, Rated
from qabandit.core.records import Interaction, Question
from qabandit.core.spans import IMPOSSIBLE, SpanDistribution, to_device
from qabandit.engine.optimiser import Optimiser, load_weights
from qabandit.engine.own_weights import own_tensors
from qabandit.models.lanes import Chunk, in_lanes, waves


@dataclass(frozen=True)
class Reading:
    """A forward pass over the next questions of a batch: as many as memory holds."""

    chunks: list[Chunk]
    differentiable: bool

    def __len__(self) -> int:
        return sum(len(chunk.members) for chunk in self.chunks)

    def each[T](self, pick: Callable[[Sequence[int], SpanDistribution], Sequence[T]]) -> list[T]:
        """What `pick` makes of each question, in order. It gets some places in the batch, and their distributions."""
        found: dict[int, T] = {}
        with torch.no_grad():
            for chunk in self.chunks:
                found.update(zip(chunk.members, pick(chunk.members, chunk.spans), strict=True))
        return [found[member] for member in sorted(found)]


class Trainer(Stateful):
    """A step is `begin`, any number of `read` and `learn`, and `finish`."""

    def __init__(self, backbone: Backbone[Any], learner: Learner[Any]) -> None:
        self.backbone, self.learner = backbone, learner
        self.starting = copy.deepcopy(backbone) if learner.needs_starting_model else None
        self.own = own_tensors(learner, next(backbone.module.parameters()).device)
        self.optimiser = Optimiser(backbone, learner.options)
        self.optimiser.include(list(self.own.values()), learner.own_learning_rate / learner.options.learning_rate)
        kept = self.optimiser.masters if learner.may_start_over() else []
        self.first_weights = [weight.detach().to("cpu", copy=True) for weight in kept]
        self.begin(0, 0)

    def begin(self, interactions: int, step_size: float) -> None:
        """The loss is a mean over this many interactions, silent ones included. A size of 0 learns nothing."""
        self.interactions, self.step_size = interactions, step_size
        self.backbone.negligible = self.learner.negligible / max(interactions, 1)
        self.losses: list[Tensor] = []

    def read(self, questions: Sequence[Question], for_learning: bool) -> Iterator[Reading]:
        """At least one reading, even of no questions."""
        differentiable = for_learning and self.step_size > 0
        for chunks in waves(self.backbone, questions, differentiable) if questions else [[]]:
            yield Reading(chunks, differentiable)
            chunks.clear()  # Frees the activations of a chunk that nobody rated.

    def learn(self, heard: Sequence[Interaction], reading: Reading | None = None) -> None:
        """Add the gradient of the learner's loss. A differentiable reading must be of these very questions."""
        if self.step_size <= 0:
            return
        if reading is not None and reading.differentiable and self._worth_reusing(heard):
            members = sorted(member for chunk in reading.chunks for member in chunk.members)
            self._add_gradient(reading, dict(zip(members, heard, strict=True)))
        elif rated := [interaction for interaction in heard if interaction.rating is not None]:
            if reading is not None:
                reading.chunks.clear()  # Frees its activations first.
            for again in self.read([interaction.question for interaction in rated], for_learning=True):
                self._add_gradient(again, dict(enumerate(rated)))

    def finish(self) -> dict[str, float]:
        """Take the step, if anything was rated. Returns its `loss` and `learning_rate`."""
        if not self.losses:
            return {}
        rate = self.learner.options.learning_rate * self.step_size
        return {"loss": self.optimiser.step(torch.stack(self.losses).sum(), rate), "learning_rate": rate}

    def start_over(self) -> None:
        if self.first_weights:
            self.optimiser.start_from(self.first_weights)

    def _worth_reusing(self, heard: Sequence[Interaction]) -> bool:
        """A backward pass costs two forward passes, so where many are silent it is quicker to read the rest again."""
        rated = sum(interaction.rating is not None for interaction in heard)
        return self.backbone.skips_silence or 3 * rated >= 2 * len(heard)

    def _add_gradient(self, reading: Reading, heard: dict[int, Interaction]) -> None:
        batches = [self._rated(chunk.spans, [heard[member] for member in chunk.members]) for chunk in reading.chunks]
        losses = [self._loss(batch) / self.interactions for batch in batches if batch]
        for gradients in in_lanes(self.backbone, self.optimiser.gradients, losses):
            self.optimiser.add(gradients)
        self.losses += [loss.detach() for loss in losses]

    def _rated(self, spans: SpanDistribution, heard: Sequence[Interaction]) -> Rated | None:
        """The interactions that can be learned from."""
        actions = [spans.actions(row, interaction.answer) for row, interaction in enumerate(heard)]
        rows = [
            row
            for row, item in enumerate(heard)
            if item.rating is not None and (actions[row] or (item.correction and self.learner.reads_corrections))
        ]
        if not rows:
            return None
        with torch.no_grad():
            starting = self.starting.score(spans.encoded).rows(rows) if self.starting else None
        spans = spans if len(rows) == len(heard) else spans.rows(rows)
        interactions, shown = [heard[row] for row in rows], [actions[row] for row in rows]
        logged = [(item.rating, IMPOSSIBLE if item.log_prob is None else item.log_prob) for item in interactions]
        rating, logged_log_prob = to_device(logged, spans.log_probs.device, torch.float32).unbind(1)
        return Rated(interactions, spans, shown, rating, spans.log_prob(shown), logged_log_prob, starting)

    def _loss(self, batch: Rated) -> Tensor:
        losses = self.learner.loss(batch)
        if losses.shape != batch.rating.shape:
            name, shape = type(self.learner).__name__, tuple(losses.shape)
            raise ValueError(f"{name}.loss must return one value for each interaction, not shape {shape}.")
        return losses.sum()

    def state_dict(self) -> dict[str, Any]:
        return {
            "optimiser": self.optimiser.adamw.state_dict(),
            "starting": self.starting.module.state_dict() if self.starting else None,
            "first": self.first_weights,
            "own": {name: tensor.detach() for name, tensor in self.own.items()},
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.optimiser.load_state_dict(state["optimiser"])
        self.first_weights = state.get("first", [])
        if self.starting:
            load_weights(self.starting, state["starting"])
        for name, saved in state["own"].items():
            self.own[name].detach().copy_(saved)
