"""The contract of a learner: a choice rule, a loss and a replay plan."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import Field

from qabandit.core.components import Options, Stateful, optional
from qabandit.core.records import Interaction

if TYPE_CHECKING:
    from torch import Tensor

    from qabandit.core.spans import SpanDistribution


class LearnerOptions(Options):
    learning_rate: float | None = Field(None, gt=0)
    """AdamW's peak rate. By default derived from the model."""
    schedule: Literal["linear", "constant"] = "linear"
    """`linear` decays to zero over the stream, and anew over each replay."""
    batch_size: int = Field(16, ge=1)
    """Interactions in one step."""
    weight_decay: float = Field(0.01, ge=0)
    """AdamW's weight decay."""
    clip: float | None = Field(None, gt=0)
    """Scale a step's gradient down to this norm."""
    choice: Literal["argmax", "sample"] = "argmax"
    """Show the most probable answer, or draw one and log its true propensity."""
    temperature: float = Field(1.0, gt=0)
    """Below 1, `sample` keeps closer to the most probable answer."""
    show: int = optional(1, ge=1, le=10)
    """How many answers a simulated user sees, and may pick from. Regret counts the first."""
    ask: float = optional(1.0, gt=0, le=1)
    """The share of the questions on which a simulated user is asked for feedback."""


@dataclass(frozen=True)
class Setting:
    """All that a learner is told about the run."""

    interactions: int
    """The length of the stream."""
    recorded: bool
    """True for a real log, whose answers another model has already chosen."""


@dataclass(frozen=True)
class Rated:
    """Rated interactions, with the current model's view of them. Each tensor has one value for each."""

    interactions: Sequence[Interaction]
    spans: SpanDistribution
    shown: Sequence[Sequence[int]]
    """The actions that stand for each shown answer: several if it was logged without offsets."""
    rating: Tensor
    log_prob: Tensor
    """log p(shown) under the current weights. Differentiable."""
    logged_log_prob: Tensor
    """log p(shown) under the weights that first met the question."""
    starting: SpanDistribution | None = None
    """The starting model's distributions, if the learner has `needs_starting_model`."""

    @cached_property
    def corrected(self) -> list[list[int]]:
        """The actions that stand for each correction. Empty without one, or if the model cannot show it."""
        rows = enumerate(self.interactions)
        return [[] if item.correction is None else self.spans.actions(row, item.correction) for row, item in rows]

    @cached_property
    def alternatives(self) -> list[list[int]]:
        """The actions that stand for the other answers shown."""
        return [self.spans.actions(row, *item.alternatives) for row, item in enumerate(self.interactions)]


class Learner[OptionsT: LearnerOptions](Stateful, ABC):
    """Only `loss` is required. State may change in `preview`, `observe` and `replay`, and nowhere else."""

    rate_multiple: ClassVar[float] = 1.0
    """The default learning rate, as a multiple of the one that the backbone suggests."""
    needs_starting_model: ClassVar[bool] = False
    """Fill in `Rated.starting`, at the cost of one more forward pass."""
    reads_corrections: ClassVar[bool] = False
    """Also get interactions of which only the correction is usable. Their `shown` is empty."""
    is_ceiling: ClassVar[bool] = False
    """Simulated users correct every answer with its gold label. The run's summary says so."""
    own_learning_rate: float = 0.01
    """The peak rate of any `nn.Module` or `nn.Parameter` among its attributes. Those are trained and checkpointed."""
    learns_live: bool = True
    """Take a step on each fresh batch. If False, all learning comes from `replay`."""
    negligible: float = 0.0
    """A backbone may leave out of its backward pass the tokens whose gradient is smaller than this. 0 is exact."""

    def __init__(self, options: OptionsT, setting: Setting) -> None:
        self.options = options
        self.setting = setting

    def choose(self, spans: SpanDistribution, rngs: Sequence[Random]) -> list[tuple[int, float]]:
        """For each question, the action to show and the probability of having chosen it."""
        if self.options.choice == "sample":
            return spans.sample(rngs, self.options.temperature)
        return [(action, 1.0) for action in spans.best()]

    def preview(self, shown: Sequence[Interaction], spans: SpanDistribution) -> None:
        """See fresh answers beside the model's view of them, before `observe` does and in no fixed order."""

    def worth_asking(self, spans: SpanDistribution) -> list[float]:
        """How much feedback on each question would teach. Under `ask`, the highest are asked about."""
        return spans.entropy().tolist()

    @abstractmethod
    def loss(self, batch: Rated) -> Tensor:
        """One value for each interaction, which depends on no other: the engine cuts batches as memory requires."""

    def observe(self, fresh: Sequence[Interaction]) -> None:
        """See a fresh batch, silent ones included, after its step."""

    def replay_points(self) -> Sequence[int]:
        """The numbers of interactions after which to call `replay`."""
        return ()

    def replay(self, log: Sequence[Interaction], rng: Random) -> Sequence[int]:
        """The positions in the log to train on again, in order. The engine cuts them into batches."""
        return ()

    def may_start_over(self) -> bool:
        """A copy of the starting weights is kept until this is first False. It is asked again after each `replay`."""
        return False

    def starts_over(self) -> bool:
        """Asked after each `replay`. True puts the starting weights back, and the replay trains from those."""
        return False

    def step_size(self, progress: float, replaying: bool) -> float:
        """The share of the learning rate to use, `progress` of the way through the stream or through a replay."""
        return 1 - progress if self.options.schedule == "linear" else 1.0

    def metrics(self) -> dict[str, float]:
        """Numbers of the learner's own, recorded after each batch."""
        return {}

    def notes(self) -> list[str]:
        """Sentences that the user should read at the end of the run."""
        return []


def epochs_over(log: Sequence[Interaction], epochs: int, rng: Random) -> list[int]:
    """A replay plan: every rated interaction `epochs` times, in a new order each time."""
    rated = [position for position, interaction in enumerate(log) if interaction.rating is not None]
    return [position for _ in range(epochs) for position in rng.sample(rated, len(rated))]
