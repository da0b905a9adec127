"""A run's stages in order. It can stop between any two steps, and continue from there."""

from dataclasses import replace
from pathlib import Path
from threading import Event
from time import perf_counter
from typing import Any

from qabandit.core.errors import Interrupted, UserError
from qabandit.core.learner import Setting
from qabandit.core.records import Answer, Interaction
from qabandit.engine import checkpoints
from qabandit.engine.curve import Curve
from qabandit.engine.loop import Loop
from qabandit.engine.material import Material
from qabandit.engine.optimiser import load_weights
from qabandit.engine.recorder import Recorder
from qabandit.engine.sharing import answers_name, shared_file, weights_name
from qabandit.engine.streams import RecordedStream, SimulatedStream, Stream
from qabandit.engine.trainer import Trainer
from qabandit.engine.warm_start import warm_start_loop
from qabandit.models.model import Model
from qabandit.models.opening import seeded
from qabandit.recipe.schema import Recipe
from qabandit.runs.files import read_lines
from qabandit.runs.folder import CHECKPOINT, INTERACTIONS


class Training:
    def __init__(self, recipe: Recipe, material: Material, model: Model, recorder: Recorder) -> None:
        self.recipe, self.material, self.model, self.recorder = recipe, material, model, recorder
        self.curve = Curve(material.judge(), recipe.evaluation.every or 1, material.borders)
        self.stage = "warm start"
        self.loop: Loop | None = None
        self.saved_at = perf_counter()

    def run(self, stop: Event, shared_folder: Path | None) -> Loop:
        """Go from the checkpoint, or from the start, to the end. In a sweep, cells share work through a folder."""
        self.stop = stop
        saved = self._restore()
        before = self.recipe.evaluation.before
        if before and self.curve.initial is None:
            self.curve.initial = self._answers(self.model.with_decoding(before))
        if self.recipe.warm_start and saved.get("stage") != "feedback":
            self._warm_start(saved.pop("loop", None), shared_folder)
        self.stage = "feedback"
        self.loop = loop = self._feedback_loop(saved.pop("loop", None))
        for tracker in self.recorder.trackers:
            tracker.start(self.recorder.writer.path, self.recipe.model_dump(mode="json"), loop.steps)
        if self.curve.latest is None:
            self.curve.initial = self.curve.initial or self._first_answers(shared_folder)
            self.recorder.point(loop.steps, self.curve.add_point(loop, self.curve.initial, are_current=not before))
        self._evaluate_if_due(loop)  # A checkpoint may have been taken in the middle of one.
        while not loop.done:
            self._feedback_step(loop)
            self._evaluate_if_due(loop)
            self._safe_point()
        return loop

    def _warm_start(self, state: dict[str, Any] | None, shared_folder: Path | None) -> None:
        assert self.recipe.warm_start
        with shared_file(shared_folder, weights_name(self.recipe, self.material), self.stop) as shared:
            if shared and shared.exists():
                load_weights(self.model.backbone, checkpoints.load(shared))
                return
            loop = warm_start_loop(self.model, self.recipe.warm_start, self.material.warm_start, self.recipe.seed)
            if state:
                loop.load_state_dict(state)
            self.loop = loop
            while not loop.done:
                self.recorder.progress.stage("warm start", loop.replayed, len(loop.queue))
                with self.recorder.timing("warm_start"):
                    loop.step()
                self._safe_point()
            self.loop = None  # Its optimiser is as large as the next one.
            if shared:
                checkpoints.save(shared, self.model.backbone.module.state_dict())

    def _feedback_loop(self, state: dict[str, Any] | None) -> Loop:
        recipe, material = self.recipe, self.material
        with seeded(recipe.seed):
            learner = recipe.learner.build(Setting(len(material.stream), recorded=bool(recipe.log)))
        stream: Stream = RecordedStream(material.log)
        if not recipe.log:
            stream = SimulatedStream(material.examples, recipe.reward.build(), recipe.seed, learner.is_ceiling)
        trainer = Trainer(self.model.backbone, learner)
        loop = Loop(trainer, stream, recipe.seed, delay=recipe.delay, borders=material.borders)
        if state:
            loop.load_state_dict(state)
            for row, question in zip(
                read_lines(self.recorder.writer.path / INTERACTIONS), stream.questions, strict=False
            ):
                if row["question"] != question.text:
                    raise UserError("Cannot resume: the stream is not the one in the log. Choose another --out.")
                loop.log.append(replace(Interaction.from_row(row), question=question))
        return loop

    def _feedback_step(self, loop: Loop) -> None:
        if loop.replaying and loop.position == loop.total:
            self.recorder.progress.stage("replay", loop.replayed, len(loop.queue))
        else:
            self.recorder.progress.stage("feedback", loop.position, loop.total)
        with self.recorder.timing("feedback"):
            self.recorder.batch(loop.step())

    def _first_answers(self, shared_folder: Path | None) -> list[Answer]:
        name = answers_name(self.recipe, self.material, self.curve.judge.questions)
        with shared_file(shared_folder, name, self.stop) as shared:
            if shared and shared.exists():
                return [Answer.from_row(row) for row in checkpoints.load(shared)["answers"]]
            answers = self._answers(self.model)
            if shared:
                checkpoints.save(shared, {"answers": [answer.to_row() for answer in answers]})
            return answers

    def _evaluate_if_due(self, loop: Loop) -> None:
        if self.curve.is_due(loop):
            answers = self.curve.unchanged_answers(loop) or self._answers(self.model)
            self.recorder.point(loop.steps, self.curve.add_point(loop, answers))

    def _answers(self, model: Model) -> list[Answer]:
        questions = self.curve.judge.questions

        def advance(done: int) -> None:
            self.recorder.progress.stage("evaluation", done, len(questions))
            if self.stop.is_set():
                self._safe_point()

        with self.recorder.timing("evaluation"):
            return model.answers(questions, advance)

    def _safe_point(self) -> None:
        stopping, out = self.stop.is_set(), self.recorder.writer.path
        if stopping or perf_counter() - self.saved_at >= self.recipe.checkpoint.seconds:
            with self.recorder.timing("checkpoints"):
                state = {
                    "stage": self.stage,
                    "weights": self.model.backbone.module.state_dict(),
                    "loop": self.loop and self.loop.state_dict(),
                    "curve": self.curve.state_dict(),
                    "seconds": dict(self.recorder.seconds),
                    "logs": self.recorder.writer.lengths(),
                }
                checkpoints.save_run(out / CHECKPOINT, state, private=bool(self.recipe.log))
            self.saved_at = perf_counter()
        if stopping:
            raise Interrupted(f"A checkpoint is saved. To continue, run again with --out {out} --resume.")

    def _restore(self) -> dict[str, Any]:
        saved = checkpoints.load_run(self.recorder.writer.path / CHECKPOINT)
        if self.recipe.evaluation.before and saved and saved["curve"]["initial"] is None:
            saved = {}  # The model as it was given has yet to be scored.
        self.recorder.writer.cut_back(saved.get("logs", {}))
        if saved:
            load_weights(self.model.backbone, saved.pop("weights"))
            self.curve.load_state_dict(saved["curve"])
            self.recorder.seconds.update(saved["seconds"])
        return saved
