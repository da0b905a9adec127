"""The contract of a model that scores spans."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import Field

from qabandit.core.components import Options
from qabandit.core.encoded import Encoded
from qabandit.core.records import Question

if TYPE_CHECKING:
    import torch

    from qabandit.core.spans import SpanDistribution

DEFAULT_ANSWER_TOKENS = 30
LONGEST_ANSWER_TOKENS = 512


class Decoding(Options):
    """Which answers a model may give."""

    abstain: bool
    """Whether "no answer" is one of them."""
    max_answer_tokens: int = Field(ge=1, le=LONGEST_ANSWER_TOKENS)
    """The longest answer."""


class BackboneOptions(Options):
    model: str | None = None
    """Weights to start from: a model folder or a run folder."""
    abstain: bool | None = None
    """Whether "no answer" is an action. By default as the model was saved, or on if enough training data has it."""
    max_answer_tokens: int | None = Field(None, ge=1, le=LONGEST_ANSWER_TOKENS)
    """The longest answer. By default 30, or more if the model was saved so or enough right answers are longer."""


class Backbone[OptionsT: BackboneOptions](ABC):
    module: torch.nn.Module
    """The float32 weights. The engine trains those that require a gradient, and checkpoints them."""
    trained: bool = True
    """False while the answer head is random: such a model needs a warm start."""
    learning_rate: float = 1e-3
    """A rate that suits this model for the paper's online learner. Other defaults are multiples of it."""
    chunk_tokens: int = 4096
    """The total `cost` to score at once."""
    lanes: int = 1
    """How many chunks may be scored at the same time, each on a thread of its own."""
    skips_silence: bool = False
    """Whether a chunk's backward pass costs nothing for the questions that have no gradient."""
    negligible: float = 0.0
    """Set by the engine. A token whose gradient is smaller, counted at the logits, may be left out."""

    def __init__(self, options: OptionsT) -> None:
        self.options = options
        self.abstain = bool(options.abstain)
        self.max_answer_tokens = options.max_answer_tokens or DEFAULT_ANSWER_TOKENS

    def with_decoding(self, decoding: Decoding) -> Self:
        """A backbone that shares these weights. A backbone's own decoding never changes."""
        other = copy.copy(self)
        other.options = self.options.model_copy(update=decoding.model_dump())
        other.abstain, other.max_answer_tokens = decoding.abstain, decoding.max_answer_tokens
        return other

    @property
    def working_module(self) -> torch.nn.Module:
        """What `score` runs: `module`, or a copy in lower precision that the engine refreshes after each step."""
        return self.module

    @property
    def precision(self) -> str:
        """That of its answers, such as `float32`."""
        coarsest = min(self.working_module.parameters(), key=lambda weight: weight.itemsize)
        return str(coarsest.dtype).removeprefix("torch.")

    @abstractmethod
    def encode(self, questions: Sequence[Question]) -> list[Encoded]:
        """Tokenise."""

    @abstractmethod
    def score(self, chunk: Sequence[Encoded]) -> SpanDistribution:
        """One differentiable forward pass, which honours `abstain` and `max_answer_tokens`. No dropout.

        To answer without learning, the engine calls it in inference mode.
        """

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write the model into an existing folder, so that `options.model = folder` opens it again."""
