"""A run's stages, and the state that lets it stop between any two steps and continue."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Event
from time import perf_counter
from typing import Any

from qabandit.core.backbone import Backbone
from qabandit.core.errors import Interrupted
from qabandit.core.learner import Setting
from qabandit.core.progress import Progress
from qabandit.core.records import Interaction
from qabandit.core.tracker import Tracker
from qabandit.engine import checkpoints
from qabandit.engine.evaluation import Judge, Measurement
from qabandit.engine.loop import Loop
from qabandit.engine.material import Material
from qabandit.engine.optimiser import load_weights
from qabandit.engine.sharing import scores_name, shared_file, weights_name
from qabandit.engine.streams import RecordedStream, SimulatedStream, Stream
from qabandit.engine.supervised import Supervised
from qabandit.engine.warm_start import warm_start_loop
from qabandit.recipe.schema import Recipe
from qabandit.runs.files import read_lines
from qabandit.runs.folder import CHECKPOINT, INTERACTIONS, METRICS, STEPS
from qabandit.runs.writer import RunWriter


class Training:
    loop: Loop

    def __init__(
        self,
        recipe: Recipe,
        material: Material,
        backbone: Backbone[Any],
        judge: Judge,
        writer: RunWriter,
        trackers: Sequence[Tracker[Any]],
        progress: Progress,
        stop: Event,
    ) -> None:
        self.recipe, self.material, self.backbone, self.judge = recipe, material, backbone, judge
        self.writer, self.trackers, self.progress, self.stop = writer, trackers, progress, stop
        self.stage = "warm start"
        self.seconds: dict[str, float] = defaultdict(float)
        self.initial: Measurement | None = None
        self.latest: Measurement | None = None
        self.measured_at = (-1, -1)
        """The interactions and the updates at the latest point of the learning curve."""
        self.saved_at = perf_counter()

    def run(self, warm_starts: Path | None) -> tuple[Measurement, Measurement]:
        """Go from the checkpoint, or from the start, to the end. Returns the initial and the final measurement."""
        saved = self._restore()
        if self.recipe.warm_start and saved.get("stage") != "feedback":
            self._warm_start(saved.pop("loop", None), warm_starts)
        self.stage = "feedback"
        self.loop = self._feedback_loop(saved)
        del saved
        for tracker in self.trackers:
            tracker.start(self.writer.path, self.recipe.model_dump(mode="json"), self.loop.steps)
        if self.latest is None:
            self._measure_start(warm_starts)
        self._evaluate_if_due()  # A checkpoint may have been taken in the middle of one.
        while not self.loop.done:
            self._feedback_step()
            self._evaluate_if_due()
            self._safe_point()
        assert self.initial and self.latest
        return self.initial, self.latest

    def _warm_start(self, state: dict[str, Any] | None, cache: Path | None) -> None:
        assert self.recipe.warm_start
        examples = self.material.warm_start
        with shared_file(cache, weights_name(self.recipe, self.material), self.stop) as shared:
            if shared and shared.exists():
                load_weights(self.backbone, checkpoints.load(shared))
                return
            self.loop = warm_start_loop(self.backbone, self.recipe.warm_start, examples, self.recipe.seed)
            if state:
                self.loop.load_state_dict(state)
            while not self.loop.done:
                self.progress.stage("warm start", self.loop.replayed, len(self.loop.queue))
                with self._timed("warm_start"):
                    self.loop.step()
                self._safe_point()
            del self.loop  # Its optimiser is as large as the next one.
            if shared:
                checkpoints.save(shared, self.backbone.module.state_dict())

    def _feedback_loop(self, saved: dict[str, Any]) -> Loop:
        recipe, material = self.recipe, self.material
        stream: Stream = RecordedStream(material.log)
        if not recipe.log:
            stream = SimulatedStream(material.examples, recipe.reward.build(), recipe.seed)
        learner = recipe.learner.build(Setting(len(stream.questions), recorded=bool(recipe.log)))
        if isinstance(learner, Supervised):
            learner.teach(material.examples)
        starting = copy.deepcopy(self.backbone) if learner.needs_starting_model else None
        loop = Loop(self.backbone, learner, stream, recipe.seed, starting=starting)
        if saved.get("stage") == "feedback":
            loop.load_state_dict(saved["loop"])
            logged = zip(read_lines(self.writer.path / INTERACTIONS), stream.questions, strict=False)
            loop.log = [replace(Interaction.from_row(row), question=question) for row, question in logged]
            if starting:
                load_weights(starting, saved["starting"])
        return loop

    def _feedback_step(self) -> None:
        loop = self.loop
        if loop.replaying and loop.position == len(loop.stream.questions):
            self.progress.stage("replay", loop.replayed, len(loop.queue))
        else:
            self.progress.stage("feedback", loop.position, len(loop.stream.questions))
        with self._timed("feedback"):
            step = loop.step()
            for interaction in step.fresh:
                self.writer.append(INTERACTIONS, interaction.to_row())
            self._record(STEPS, step.values)
        if "rating" in step.values:
            self.progress.rating(step.values["rating"])

    def _measure_start(self, cache: Path | None) -> None:
        with shared_file(cache, scores_name(self.recipe, self.material), self.stop) as shared:
            measured: Any = checkpoints.load(shared) if shared and shared.exists() else self._measure()
            if shared and not shared.exists():
                checkpoints.save(shared, measured)
        self.initial = measured
        self._add_point(measured)

    def _evaluate_if_due(self) -> None:
        loop, every = self.loop, self.recipe.evaluation.every or 1
        position, updates = self.measured_at
        at_a_point = loop.position // every > position // every and not loop.replaying
        if at_a_point or (loop.done and self.measured_at != (loop.position, loop.updates)):
            self._add_point(self.latest if self.latest and loop.updates == updates else self._measure())

    def _measure(self) -> Measurement:
        with self._timed("evaluation"):
            return self.judge.measure(self.backbone, self._advance_evaluation)

    def _add_point(self, measured: Measurement) -> None:
        loop = self.loop
        self.latest, self.measured_at = measured, (loop.position, loop.updates)
        point = {name: value for name, value in measured["scores"].items() if isinstance(value, float)}
        if loop.position and loop.stream.regret is not None:
            point["regret"] = loop.stream.regret / loop.position
        self._record(METRICS, {"interactions": loop.position, "updates": loop.updates, **point})
        if "f1" in point:
            self.progress.score(point["f1"])

    def _advance_evaluation(self, done: int) -> None:
        self.progress.stage("evaluation", done, len(self.judge))
        if self.stop.is_set():
            self._safe_point()

    def _record(self, log: str, values: dict[str, float]) -> None:
        self.writer.append(log, values)
        self.writer.flush()
        for tracker in self.trackers:
            tracker.record(self.loop.steps, values)

    def _safe_point(self) -> None:
        stopping = self.stop.is_set()
        if stopping or perf_counter() - self.saved_at >= self.recipe.checkpoint.seconds:
            with self._timed("checkpoints"):
                self._save()
            self.saved_at = perf_counter()
        if stopping:
            raise Interrupted(f"A checkpoint is saved. To continue, run again with --out {self.writer.path} --resume.")

    def _save(self) -> None:
        starting = self.loop.starting
        state = {
            "stage": self.stage,
            "weights": self.backbone.module.state_dict(),
            "starting": starting.module.state_dict() if starting else None,
            "loop": self.loop.state_dict(),
            "measurements": (self.initial, self.latest, self.measured_at),
            "seconds": dict(self.seconds),
            "logs": self.writer.lengths(),
        }
        checkpoints.save(self.writer.path / CHECKPOINT, state)

    def _restore(self) -> dict[str, Any]:
        path = self.writer.path / CHECKPOINT
        saved = checkpoints.load(path) if path.exists() else {}
        self.writer.cut_back(saved.get("logs", {}))
        if saved:
            load_weights(self.backbone, saved.pop("weights"))
            self.initial, self.latest, self.measured_at = saved["measurements"]
            self.seconds.update(saved["seconds"])
        return saved

    @contextmanager
    def _timed(self, stage: str) -> Iterator[None]:
        started = perf_counter()
        yield
        self.seconds[stage] += perf_counter() - started
