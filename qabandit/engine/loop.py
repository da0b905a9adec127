"""The one loop: answer, decide whether to ask, hear the feedback that is due, learn, record. At set points, replay."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from qabandit.core.components import Stateful
from qabandit.core.errors import Diverged
from qabandit.core.randomness import generator
from qabandit.core.records import Interaction
from qabandit.core.spans import SpanDistribution
from qabandit.engine.asking import Asking
from qabandit.engine.streams import Stream
from qabandit.engine.trainer import Reading, Trainer


@dataclass(frozen=True)
class Step:
    """The record of one batch."""

    fresh: Sequence[Interaction]
    values: dict[str, float]


class Loop(Stateful):
    def __init__(
        self,
        trainer: Trainer,
        stream: Stream,
        seed: int,
        *,
        delay: int = 0,
        borders: Collection[int] = (),
        log: Sequence[Interaction] = (),
    ) -> None:
        """Feedback arrives `delay` questions late. No batch crosses one of the `borders`. `log` is known beforehand."""
        self.trainer, self.learner, self.stream, self.seed = trainer, trainer.learner, stream, seed
        self.total = len(stream.questions)
        self.delay = min(delay, self.total)
        self.asking = Asking(self.learner.options.ask, self.total)
        self.replay_times = {point + self.delay for point in self.learner.replay_points()}
        self.cuts = {self.delay, *borders, *self.replay_times}
        self.log = list(log)
        self.clock = 0
        """A tick for each question, and after the last, one for each whose feedback is still to come."""
        self.heard = len(log)
        """How much of the log has reached the learner."""
        self.steps = self.updates = self.replayed = 0
        self.queue: list[int] = []
        self._plan_replay()

    @property
    def position(self) -> int:
        """The questions answered."""
        return min(self.clock, self.total)

    @property
    def asked(self) -> int:
        """The questions on which feedback was asked for."""
        return self.position if self.asking.share == 1 else self.asking.asked

    @property
    def replaying(self) -> bool:
        return self.replayed < len(self.queue)

    @property
    def done(self) -> bool:
        return self.clock == self.total + self.delay and not self.replaying

    def step(self) -> Step:
        """One batch, fresh or replayed."""
        return self._replayed_batch() if self.replaying else self._fresh_batch()

    def _fresh_batch(self) -> Step:
        end = self._end_of_batch()
        first, first_due, due_until = self.position, self.heard, max(end - self.delay, 0)
        size = self.learner.step_size(first_due / self.total, replaying=False) if self.learner.learns_live else 0
        self.trainer.begin(due_until - first_due, float(size))

        for reading in self.trainer.read(self.stream.questions[first:end], for_learning=not self.delay):
            shown = self._answer(reading)
            asked = self._decide_whether_to_ask(reading)
            due = self._hear(shown, asked, due_until)
            self.trainer.learn(due, reading)
        values = self.trainer.finish()

        self.clock = end
        if heard := self.log[first_due:due_until]:
            self.learner.observe(heard)
        self._plan_replay()
        return self._record(self.log[first:], values)

    def _replayed_batch(self) -> Step:
        batch = [self.log[at] for at in self.queue[self.replayed : self.replayed + self.learner.options.batch_size]]
        self.trainer.begin(len(batch), float(self.learner.step_size(self.replayed / len(self.queue), replaying=True)))
        self.trainer.learn(batch)
        values = self.trainer.finish()
        self.replayed += len(batch)
        return self._record([], values)

    def _answer(self, reading: Reading) -> list[Interaction]:
        def show(members: Sequence[int], spans: SpanDistribution) -> list[Interaction]:
            if spans.log_probs[:, 0].isnan().any():
                raise Diverged("The model's scores are NaN. Try a lower learning rate.")
            shown = self.stream.show([self.position + member for member in members], spans, self.learner)
            self.learner.preview(shown, spans)
            actions = [spans.actions(row, interaction.answer) for row, interaction in enumerate(shown)]
            confidences = zip(shown, spans.log_prob(actions).tolist(), actions, strict=True)
            return [replace(item, log_prob=log_prob if usable else None) for item, log_prob, usable in confidences]

        return reading.each(show)

    def _decide_whether_to_ask(self, reading: Reading) -> list[bool]:
        if self.asking.share == 1:
            return [True] * len(reading)
        return [self.asking.decide(float(worth)) for worth in reading.each(lambda _, s: self.learner.worth_asking(s))]

    def _hear(self, shown: Sequence[Interaction], asked: Sequence[bool], due_until: int) -> list[Interaction]:
        """Users respond at once, and the log has it. The learner gets only what is due."""
        for interaction, is_asked in zip(shown, asked, strict=True):
            self.log.append(self.stream.respond(len(self.log), interaction, is_asked))
        due = self.log[self.heard : due_until]
        self.heard += len(due)
        return due

    def _record(self, fresh: Sequence[Interaction], values: dict[str, float]) -> Step:
        self.steps += 1
        self.updates += "loss" in values
        if ratings := [interaction.rating for interaction in fresh if interaction.rating is not None]:
            values["rating"] = fmean(ratings)
        if fresh and self.stream.regret is not None:
            values["cumulative_regret"] = self.stream.regret
        own = {name: float(value) for name, value in self.learner.metrics().items()}
        return Step(fresh, own | {"step": self.steps, "interactions": self.position, "updates": self.updates} | values)

    def _end_of_batch(self) -> int:
        end = min(self.clock + self.learner.options.batch_size, self.total + self.delay)
        return next((tick for tick in range(self.clock + 1, end) if tick in self.cuts), end)

    def _plan_replay(self) -> None:
        if self.clock in self.replay_times:
            rng = generator(self.seed, "replay", self.clock - self.delay)
            self.queue, self.replayed = list(self.learner.replay(self.log[: self.heard], rng)), 0
            if self.learner.starts_over():
                self.trainer.start_over()
                self.updates += 1
            if not self.learner.may_start_over():
                self.trainer.first_weights.clear()

    def state_dict(self) -> dict[str, Any]:
        """All but the weights and the log, which the run keeps."""
        counters = {"counters": (self.clock, self.steps, self.updates, self.replayed), "queue": self.queue}
        return counters | {name: part.state_dict() for name, part in self._parts().items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.clock, self.steps, self.updates, self.replayed = state["counters"]
        self.heard = max(self.clock - self.delay, self.heard)
        self.queue = state["queue"]
        for name, part in self._parts().items():
            part.load_state_dict(state[name])

    def _parts(self) -> dict[str, Stateful]:
        return {"learner": self.learner, "trainer": self.trainer, "stream": self.stream, "asking": self.asking}
