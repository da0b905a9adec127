"""Options of the `transformers` backbone, kept apart from it so that validating a recipe imports no torch."""

from typing import Literal, Self

from pydantic import Field, model_validator

from qabandit.core.backbone import BackboneOptions

READER = "distilbert/distilbert-base-cased-distilled-squad"
PLAIN_ENCODER = "cross-encoder/ms-marco-MiniLM-L6-v2"


class TransformersOptions(BackboneOptions):
    model: str = Field(READER, min_length=1)
    """A hub name, a model folder or a run folder."""
    window: int | None = Field(None, ge=16)
    """Tokens in one window, the question included. By default a saved model's own, or else 384 at most."""
    overlap: int | None = Field(None, ge=0)
    """Passage tokens that neighbouring windows share. By default a quarter of the window."""
    max_question_tokens: int = Field(64, ge=1)
    """Longer questions are cut, and no question takes more than half of a window."""
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    """`auto`, `cpu`, `cuda`, `cuda:N` or `mps`."""
    precision: Literal["auto", "bfloat16", "float32", "int8"] = "auto"
    """`auto` is bfloat16 where the hardware has it. `int8` answers faster on a CPU, and learns as `auto` does."""
    chunk_tokens: int | None = Field(None, ge=16)
    """Tokens in one forward pass. Lower it to save memory: the gradient stays the same."""
    packed: bool = True
    """Run windows end to end without padding, if the architecture allows it."""
    tune: Literal["all", "bias", "lora"] = "all"
    """What trains besides the answer head: everything, only biases, or LoRA adapters (the `lora` extra)."""
    lora_rank: int = Field(8, ge=1)
    """The rank of the adapters, which are merged into the saved model."""
    frozen_layers: int = Field(0, ge=0)
    """Freeze the embeddings and this many of the lowest layers."""

    @model_validator(mode="after")
    def _windows_advance(self) -> Self:
        if self.window is not None and self.overlap is not None and self.overlap >= self.window:
            raise ValueError(f"overlap ({self.overlap}) must be less than window ({self.window}).")
        return self
