"""What a recipe may say."""

from pathlib import Path
from typing import Any, Self

from pydantic import Field, FilePath, model_validator

from qabandit.core.backbone import Decoding
from qabandit.core.components import Options, mistakes, optional
from qabandit.reading.options import LogOptions
from qabandit.recipe.retired import without_retired
from qabandit.registry.blocks import (
    BackboneBlock,
    DatasetBlock,
    LearnerBlock,
    RetrieverBlock,
    RewardBlock,
    TrackerBlock,
    named,
)

# These keys of a recipe do not change what is learned.
INCIDENTAL_KEYS = ("checkpoint", "report", "trackers")


class WarmStart(Options):
    """Supervised training before any feedback. Its questions never appear in the stream."""

    examples: int | None = Field(None, ge=1)
    """How many labelled questions to draw. By default all of `dataset` or `file`."""
    dataset: DatasetBlock | None = None
    """Draw them from another domain. By default from the stream's own."""
    file: FilePath | None = None
    """Take them from a fixed few-shot file."""
    epochs: int | None = Field(None, ge=1)
    """By default 10 for 64 examples, 5 for 256, 3 for 1,024 and 2 for a whole domain."""
    learning_rate: float | None = Field(None, gt=0)
    """By default derived from the model."""
    batch_size: int = Field(8, ge=1)
    """Questions in one step."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.dataset and self.file:
            raise ValueError("Give `dataset` or `file`, not both.")
        if not (self.examples or self.dataset or self.file):
            raise ValueError("Give `examples`, `dataset` or `file`.")
        return self


class Evaluation(Options):
    """Scoring on questions that nothing trains on."""

    questions: int | None = Field(1000, ge=1)
    """Score a fixed subset of this size, the same for every seed. `null` scores them all."""
    every: int | None = Field(None, ge=1)
    """Interactions between points of the learning curve. By default a quarter of the stream."""
    held_out: float = Field(0.2, gt=0, lt=1)
    """The share of a real log that is set aside to judge by, when there is no labelled data."""
    also: dict[str, DatasetBlock] = optional({})
    """Further test sets by name, scored at every evaluation. A clear fall on one makes the verdict `mixed`."""
    keep_trained_on: bool = optional(False)
    """Also score the questions that the starting model has trained on, which flatters it."""
    before: Decoding | None = optional(None)
    """Score the starting model with this decoding, and before any warm start. By default as it is served."""

    @model_validator(mode="after")
    def _has_clear_names(self) -> Self:
        for name in self.also:
            if not name or "/" in name or name in ("main", "answerable", "unanswerable"):
                raise mistakes((("also", name), "Choose another name: this one is taken, or empty, or has a slash."))
        return self


class Checkpoint(Options):
    """What a killed run can resume from. SIGINT, SIGTERM and SIGUSR1 also write one."""

    seconds: float = Field(300, ge=0)
    """The time between checkpoints."""


class Report(Options):
    """The run's `report.html`."""

    write: bool = True
    """Whether to write it. `qabandit report` can do so later."""
    passages: bool = True
    """Show examples in their passages. Turn it off to share a report without the data."""


class Recipe(Options):
    seed: int = Field(0, ge=0, lt=2**32)
    """Fixes the order of the stream, the warm start, the noise and every other draw."""
    plugins: list[Path] = Field([])
    """Python files whose hooks are registered for this recipe alone."""
    dataset: DatasetBlock | None = None
    """Labelled questions: the stream and the evaluation, or with `log` the evaluation alone."""
    log: LogOptions | None = None
    """Real feedback to learn from, in place of simulated users."""
    backbone: BackboneBlock = named("transformers")
    """The model."""
    warm_start: WarmStart | None = None
    """Supervised training before any feedback."""
    reward: RewardBlock = named("exact-match")
    """The simulated user."""
    learner: LearnerBlock = named("likelihood")
    """How ratings change the model."""
    retrieval: RetrieverBlock | None = optional(None)
    """Pool the dataset's passages, and have the model read those that this retriever finds."""
    delay: int = optional(0, ge=0)
    """Feedback reaches the learner this many questions late. What is still due at the end arrives then."""
    interactions: int | None = Field(None, ge=0)
    """The length of the stream. By default all of it."""
    evaluation: Evaluation = Field(default_factory=Evaluation)
    """What is scored, and how often."""
    checkpoint: Checkpoint = Field(default_factory=Checkpoint)
    """How often to save the state that a resume needs."""
    report: Report = Field(default_factory=Report)
    """The run's own report."""
    trackers: list[TrackerBlock] = Field([])
    """Followers of the run's numbers."""
    sweep: dict[str, Any] | None = Field(None, exclude=True)
    """The grid that `qabandit sweep` runs. `qabandit run` leaves it aside."""

    @model_validator(mode="before")
    @classmethod
    def _opens_stored_recipes(cls, given: Any) -> Any:
        return without_retired(given)

    @model_validator(mode="after")
    def _has_data(self) -> Self:
        if self.dataset is None and self.log is None:
            raise mistakes((("dataset",), "A recipe needs a `dataset` to simulate users on, or a real `log`."))
        if self.log and self.warm_start and not (self.warm_start.dataset or self.warm_start.file):
            raise mistakes((("warm_start",), "With a real log, a warm start needs its own `dataset` or `file`."))
        learner: Any = self.learner.options
        if self.log and (learner.ask, learner.show) != (1, 1):
            raise mistakes((("learner",), "`ask` and `show` are for simulated users. A real log has its feedback."))
        if self.dataset is None and (self.retrieval or self.evaluation.also):
            raise mistakes((("dataset",), "`retrieval` and `evaluation.also` need a `dataset`, or --eval."))
        return self
