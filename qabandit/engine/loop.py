"""The one loop: forward, choose, rate, take the loss on that same pass, step; and at set points, replay."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import torch
from torch import Tensor

from qabandit.core.backbone import Backbone
from qabandit.core.components import Stateful
from qabandit.core.errors import Diverged
from qabandit.core.learner import Learner, Rated
from qabandit.core.randomness import generator
from qabandit.core.records import Interaction, Question
from qabandit.core.spans import to_device
from qabandit.engine.optimiser import Optimiser
from qabandit.engine.scorer import Chunk, in_lanes, waves
from qabandit.engine.streams import Stream

Met = dict[int, Interaction]
"""The interactions of a wave, by their place in the batch."""


@dataclass(frozen=True)
class Step:
    fresh: Sequence[Interaction]
    values: dict[str, float]


class Loop(Stateful):
    def __init__(
        self,
        backbone: Backbone[Any],
        learner: Learner[Any],
        stream: Stream,
        seed: int,
        log: Sequence[Interaction] = (),
        starting: Backbone[Any] | None = None,
    ) -> None:
        self.backbone, self.learner, self.stream, self.seed, self.starting = backbone, learner, stream, seed, starting
        self.optimiser = Optimiser(backbone, learner.options, learner.boost, learner.damping)
        self.replay_points = set(learner.replay_points())
        self.log = list(log)
        self.position = self.steps = self.updates = self.replayed = 0
        self.queue: list[int] = []
        self._plan_replay()

    @property
    def replaying(self) -> bool:
        return self.replayed < len(self.queue)

    @property
    def done(self) -> bool:
        return self.position == len(self.stream.questions) and not self.replaying

    def step(self) -> Step:
        """One batch, fresh or replayed."""
        step = self._replay_batch() if self.replaying else self._fresh_batch()
        self.steps += 1
        counters = {"step": self.steps, "interactions": self.position, "updates": self.updates}
        own = {name: float(value) for name, value in self.learner.metrics().items()}
        return Step(step.fresh, own | counters | step.values)

    def _fresh_batch(self) -> Step:
        first, total = self.position, len(self.stream.questions)
        stop = min(first + self.learner.options.batch_size, total)
        stop = next((point for point in range(first + 1, stop) if point in self.replay_points), stop)
        fresh: list[Interaction] = []

        def meet(wave: Sequence[Chunk]) -> Met:
            shown = {member: found for chunk in wave for member, found in self._show(first, chunk).items()}
            met = {member: self.stream.rate(first + member, shown[member]) for member in sorted(shown)}
            fresh.extend(met.values())
            return met

        size = self.learner.step_size(first / total, replaying=False) if self.learner.learns_live else 0
        values = self._run_batch(self.stream.questions[first:stop], meet, float(size))
        self.position = stop
        self.log += fresh
        self.learner.observe(fresh)
        self._plan_replay()
        if ratings := [interaction.rating for interaction in fresh if interaction.rating is not None]:
            values["rating"] = fmean(ratings)
        if self.stream.regret is not None:
            values["cumulative_regret"] = self.stream.regret
        return Step(fresh, values)

    def _replay_batch(self) -> Step:
        batch = [self.log[at] for at in self.queue[self.replayed : self.replayed + self.learner.options.batch_size]]
        size = self.learner.step_size(self.replayed / len(self.queue), replaying=True)
        values = self._run_batch([logged.question for logged in batch], lambda _: dict(enumerate(batch)), float(size))
        self.replayed += len(batch)
        return Step([], values)

    def _plan_replay(self) -> None:
        if self.position in self.replay_points:
            self.queue = list(self.learner.replay(self.log, generator(self.seed, "replay", self.position)))
            self.replayed = 0

    def _run_batch(
        self, questions: Sequence[Question], meet: Callable[[Sequence[Chunk]], Met], step_size: float
    ) -> dict[str, float]:
        """Score the questions, and if any is rated and the step has a size, take it."""
        total: list[Tensor] = []
        for wave in waves(self.backbone, questions, gradients=step_size > 0):
            met = meet(wave)
            batches = [self._rated(chunk, met) for chunk in wave] if step_size > 0 else []
            losses = [self._loss(batch) / len(questions) for batch in batches if batch]
            for gradients in in_lanes(self.backbone, self.optimiser.gradients, losses):
                self.optimiser.add(gradients)
            total += [loss.detach() for loss in losses]
            wave.clear()  # Frees the activations of a chunk that nobody rated.
        if not total:
            return {}
        learning_rate = self.learner.options.learning_rate * step_size
        loss = self.optimiser.step(torch.stack(total).sum(), learning_rate)
        self.updates += 1
        return {"loss": loss, "learning_rate": learning_rate}

    @torch.no_grad()
    def _show(self, first: int, chunk: Chunk) -> Met:
        spans = chunk.spans
        if spans.log_probs[:, 0].isnan().any():
            raise Diverged("The model's scores are NaN. Try a lower learning rate.")
        shown = self.stream.show([first + member for member in chunk.members], spans, self.learner)
        actions = [spans.actions(row, interaction.answer) for row, interaction in enumerate(shown)]
        log_probs = spans.log_prob(actions).tolist()
        return {
            member: replace(interaction, log_prob=log_prob if usable else None)
            for member, interaction, log_prob, usable in zip(chunk.members, shown, log_probs, actions, strict=True)
        }

    def _rated(self, chunk: Chunk, met: Met) -> Rated | None:
        """The chunk's interactions that can be learned from."""
        found = [met[member] for member in chunk.members]
        actions = [chunk.spans.actions(row, interaction.answer) for row, interaction in enumerate(found)]
        rows = [row for row, interaction in enumerate(found) if interaction.rating is not None and actions[row]]
        if not rows:
            return None
        spans = chunk.spans if len(rows) == len(found) else chunk.spans.rows(rows)
        interactions, shown = [found[row] for row in rows], [actions[row] for row in rows]
        logged = [(interaction.rating, interaction.log_prob) for interaction in interactions]
        rating, logged_log_prob = to_device(logged, spans.log_probs.device, torch.float32).unbind(1)
        with torch.no_grad():
            starting = self.starting.score(chunk.spans.encoded).rows(rows) if self.starting else None
        return Rated(interactions, spans, shown, rating, spans.log_prob(shown), logged_log_prob, starting)

    def _loss(self, batch: Rated) -> Tensor:
        losses = self.learner.loss(batch)
        if losses.shape != batch.rating.shape:
            name = type(self.learner).__name__
            raise ValueError(
                f"{name}.loss must return one value for each interaction, not shape {tuple(losses.shape)}."
            )
        return losses.sum()

    def state_dict(self) -> dict[str, Any]:
        """All but the weights and the log, which the run keeps."""
        return {
            "counters": (self.position, self.steps, self.updates, self.replayed),
            "queue": self.queue,
            "optimiser": self.optimiser.adamw.state_dict(),
            "learner": self.learner.state_dict(),
            "stream": self.stream.state_dict(),
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.position, self.steps, self.updates, self.replayed = state["counters"]
        self.queue = state["queue"]
        self.optimiser.adamw.load_state_dict(state["optimiser"])
        self.learner.load_state_dict(state["learner"])
        self.stream.load_state_dict(state["stream"])
