"""Span scores from a transformers encoder with a start and an end logit for each token."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from qabandit.backbones.options import TransformersOptions
from qabandit.backbones.transformers import hardware, tuning
from qabandit.backbones.transformers.checkpoints import open_pretrained
from qabandit.backbones.transformers.forward import Packed, Padded, can_pack, first_position
from qabandit.backbones.transformers.windows import Integers, Window, Windower
from qabandit.core.backbone import Backbone
from qabandit.core.encoded import Encoded
from qabandit.core.errors import UserError
from qabandit.core.records import Question
from qabandit.core.spans import SpanDistribution, to_device

# Most published readers were fine-tuned on this many tokens, and find no answer at the positions after them.
DEFAULT_WINDOW = 384


class TransformersBackbone(Backbone[TransformersOptions]):
    def __init__(self, options: TransformersOptions) -> None:
        self.device = hardware.pick_device(options.device)
        dtype = hardware.pick_dtype(options.precision, self.device)
        model, self.tokenizer, self.trained = open_pretrained(options.model)

        limit = getattr(model.config, "max_position_embeddings", 512) - first_position(model)
        window = options.window or min(DEFAULT_WINDOW, limit, _trained_length(self.tokenizer))
        if window > limit:
            raise UserError(f"backbone.window is {window}, but '{options.model}' reads at most {limit} tokens.")
        overlap = window // 4 if options.overlap is None else options.overlap
        super().__init__(options.model_copy(update={"window": window, "overlap": overlap}))
        self.windower = Windower(self.tokenizer, window, overlap, options.max_question_tokens)

        tuning.restrict_training(model, options)
        self.module = model.to(self.device)
        # A step touches few rows of this table. On a GPU, sorting them out would make the host wait.
        model.get_input_embeddings().sparse = self.device.type == "cpu"
        path = Packed if options.packed and can_pack(model, self.device, dtype) else Padded
        self.forward = path(hardware.working_copy(model, dtype), "token_type_ids" in self.tokenizer.model_input_names)

        self.lanes = hardware.pick_lanes(self.device)
        self.chunk_tokens = options.chunk_tokens or hardware.pick_chunk_tokens(model, self.device)
        self.learning_rate = _rate_for_width(model.config.hidden_size) * tuning.RATE_MULTIPLES[options.tune]

    @property
    def working_module(self) -> torch.nn.Module:
        working: torch.nn.Module = self.forward.model
        return working

    @property
    def small_weights(self) -> Sequence[Tensor]:
        """Biases, layer norms, segment embeddings and the answer head. Partial tuning has a higher rate already."""
        weights = self.module.parameters() if self.options.tune == "all" else ()
        return [weight for weight in weights if weight.ndim == 1 or len(weight) <= 2]

    @property
    def low_weights(self) -> Sequence[Tensor]:
        """The embeddings and the lowest third of the layers, where partial tuning does not protect them already."""
        model: Any = self.module
        return tuning.lowest(model, model.config.num_hidden_layers // 3) if self.options.tune == "all" else ()

    def encode(self, questions: Sequence[Question]) -> list[Encoded]:
        return self.windower.encode(questions)

    def score(self, chunk: Sequence[Encoded]) -> SpanDistribution:
        start, end = self._logits([window for item in chunk for window in item.inputs.windows])
        origins = list(accumulate((item.cost for item in chunk[:-1]), initial=0))

        def places(name: str) -> Tensor:
            return to_device(_table([getattr(item.inputs, name) for item in chunk], origins), self.device)

        # The answer is absent only if every window says so.
        no_answer = (start + end)[places("no_answer_at")].amin(1) if self.abstain else None
        return SpanDistribution.from_boundaries(
            chunk, start[places("start_at")], end[places("end_at")], no_answer, self.max_answer_tokens
        )

    def save(self, folder: Path) -> None:
        model: Any = tuning.merged(self.module) if self.options.tune == "lora" else self.module
        model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _logits(self, windows: list[Window]) -> Tensor:
        if sum(len(window.ids) for window in windows) <= 2 * self.chunk_tokens:
            return self.forward(windows)
        # Too long to keep its activations: compute them again, a few windows at a time, in the backward pass.
        size = max(self.chunk_tokens // self.windower.window, 1)
        groups = (windows[first : first + size] for first in range(0, len(windows), size))
        parts = [checkpoint(self.forward, group, use_reentrant=False, preserve_rng_state=False) for group in groups]
        return torch.cat(parts, dim=1)


def _trained_length(tokenizer: Any) -> int:
    """A tokenizer that was saved after fine-tuning on questions still holds the length that passages were cut to."""
    cut = tokenizer.backend_tokenizer.truncation
    return int(cut["max_length"] if cut and cut["strategy"] == "only_second" else tokenizer.model_max_length)


def _table(rows: Sequence[Integers], origins: Sequence[int]) -> Integers:
    """Rows of unequal length, each moved to its origin and filled up with that origin."""
    table = np.zeros((len(rows), max(1, *map(len, rows))), dtype=np.int64)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    table += np.array(origins)[:, None]
    return table


def _rate_for_width(hidden_size: int) -> float:
    """Narrow models want far larger steps: 2e-5 at BERT-base's width, 8e-5 at MiniLM's."""
    return float(f"{min(2e-5 * (768 / hidden_size) ** 2, 2e-4):.1g}")
