"""Span scores from a transformers encoder with a start and an end logit for each token."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from qabandit.backbones.options import TransformersOptions
from qabandit.backbones.transformers import hardware, tuning
from qabandit.backbones.transformers.bert import Bert
from qabandit.backbones.transformers.network import Network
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
        self.network = network = Network(options)
        self.device, self.trained, size = network.device, network.trained, network.size

        window = options.window or min(DEFAULT_WINDOW, size.positions, network.vocabulary.trained_length or 512)
        if window > size.positions:
            raise UserError(
                f"backbone.window is {window}, but '{options.model}' reads at most {size.positions} tokens."
            )
        overlap = window // 4 if options.overlap is None else options.overlap
        super().__init__(options.model_copy(update={"window": window, "overlap": overlap}))
        self.windower = Windower(network.vocabulary, window, overlap, options.max_question_tokens)

        self.skips_silence = isinstance(network.paths.learning, Bert)
        self.lanes = hardware.pick_lanes(self.device)
        self.chunk_tokens = options.chunk_tokens or hardware.pick_chunk_tokens(size.layers, self.device, network.dtype)
        self.learning_rate = _rate_for_width(size.width) * tuning.RATE_MULTIPLES[options.tune]

    @property
    def module(self) -> torch.nn.Module:  # type: ignore[override]
        model: torch.nn.Module = self.network.loaded.model
        return model

    @property
    def working_module(self) -> torch.nn.Module:
        working: torch.nn.Module = self.network.loaded.working
        return working

    @property
    def precision(self) -> str:
        return "int8" if self.network.int8 else str(self.network.dtype).removeprefix("torch.")

    def encode(self, questions: Sequence[Question]) -> list[Encoded]:
        return self.windower.encode(questions)

    def score(self, chunk: Sequence[Encoded]) -> SpanDistribution:
        start, end = self._logits([window for item in chunk for window in item.inputs.windows])
        origins = list(accumulate((item.cost for item in chunk[:-1]), initial=0))

        def places(name: str) -> Tensor:
            rows = [getattr(item.inputs, name) for item in chunk]
            return to_device(_table(rows, origins, self.device), self.device)

        # The answer is absent only if every window says so.
        no_answer = (start + end)[places("no_answer_at")].amin(1) if self.abstain else None
        start = self.network.rank_penalty.applied(chunk, start[places("start_at")])
        return SpanDistribution.from_boundaries(chunk, start, end[places("end_at")], no_answer, self.max_answer_tokens)

    def save(self, folder: Path) -> None:
        self.network.save(folder)

    def _logits(self, windows: list[Window]) -> Tensor:
        if sum(len(window.ids) for window in windows) <= 2 * self.chunk_tokens:
            return self.network.logits(windows, self.negligible)
        # Too long to keep its activations: compute them again, a few windows at a time, in the backward pass.
        size = max(self.chunk_tokens // self.windower.window, 1)
        groups = (windows[first : first + size] for first in range(0, len(windows), size))
        run = partial(self.network.logits, negligible=self.negligible)
        if torch.is_grad_enabled():
            run = partial(checkpoint, run, use_reentrant=False, preserve_rng_state=False)
        return torch.cat([run(group) for group in groups], dim=1)


def _table(rows: Sequence[Integers], origins: Sequence[int], device: torch.device) -> Integers:
    """Rows of unequal length, each moved to its origin and filled up with that origin."""
    table = np.zeros((len(rows), hardware.rounded_length(max(1, *map(len, rows)), device)), dtype=np.int64)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    table += np.array(origins)[:, None]
    return table


def _rate_for_width(hidden_size: int) -> float:
    """Narrow models want far larger steps: 2e-5 at BERT-base's width, 8e-5 at MiniLM's."""
    return float(f"{min(2e-5 * (768 / hidden_size) ** 2, 2e-4):.1g}")
