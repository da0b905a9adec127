"""Two ways to run a transformers model over many windows: packed end to end, or padded as any architecture accepts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.varlen import varlen_attn
from transformers import AttentionInterface

from qabandit.backbones.transformers import hardware
from qabandit.backbones.transformers.attention import attend, attend_backward
from qabandit.backbones.transformers.bert import FAMILIES
from qabandit.backbones.transformers.pack import Pack
from qabandit.backbones.transformers.windows import Window
from qabandit.core.spans import to_device

PACKED_ATTENTION = "qabandit_packed"
# In these, tokens meet only in attention and learn their place only from position ids.
PACKABLE = {*FAMILIES, "modernbert"}
PADDED_WINDOWS = {"cpu": 4, "cuda": 32, "mps": 16}


def can_pack(config: Any, device: torch.device, dtype: torch.dtype) -> bool:
    if config.model_type not in PACKABLE or getattr(config, "is_decoder", False):
        return False
    head_size = config.hidden_size // config.num_attention_heads
    return device.type == "cpu" or hardware.has_flash_attention(device, dtype, head_size)


def first_position(model: Any) -> int:
    """RoBERTa and its kin count positions from just after the padding id."""
    padding = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", None)
    return 0 if padding is None else padding + 1


class Padded:
    """The plain path: windows of like length, padded to the longest."""

    def __init__(self, model: Any, typed: bool) -> None:
        self.model, self.typed = model, typed
        self.device: torch.device = model.device
        self.pad_id: int = model.config.pad_token_id or 0
        self.first_position = first_position(model)

    def __call__(self, windows: Sequence[Window]) -> Tensor:
        by_length = sorted(range(len(windows)), key=lambda index: len(windows[index].ids))
        size = PADDED_WINDOWS[self.device.type]
        found: dict[int, Tensor] = {}
        for group in (by_length[first : first + size] for first in range(0, len(windows), size)):
            lengths = np.array([len(windows[index].ids) for index in group])
            mask = np.arange(self._padded_length(int(lengths.max()))) < lengths[:, None]
            ids, types = np.full(mask.shape, self.pad_id), np.zeros(mask.shape, dtype=np.int64)
            ids[mask], types[mask] = np.concatenate([windows[index] for index in group], axis=1)
            logits = self._run(ids, types, attention_mask=to_device(mask, self.device))
            found |= {index: logits[:, row, : lengths[row]] for row, index in enumerate(group)}
        return torch.cat([found[index] for index in range(len(windows))], dim=1)

    def _padded_length(self, longest: int) -> int:
        limit: int = getattr(self.model.config, "max_position_embeddings", longest) - self.first_position
        return max(min(hardware.rounded_length(longest, self.device), limit), longest)

    def _run(self, ids: Any, types: Any, **inputs: Any) -> Tensor:
        if self.typed:
            inputs["token_type_ids"] = to_device(types, self.device)
        output = self.model(input_ids=to_device(ids, self.device), **inputs)
        return torch.stack([output.start_logits, output.end_logits])


class Packed(Padded):
    """All windows as one sequence, with positions restarted and attention kept within each."""

    def __init__(self, model: Any, typed: bool) -> None:
        super().__init__(model, typed)
        model.set_attn_implementation(PACKED_ATTENTION)

    def __call__(self, windows: Sequence[Window]) -> Tensor:
        pack = Pack.of(windows, self.first_position)
        borders = to_device(pack.borders, self.device, torch.int32)
        positions = to_device(pack.positions[None], self.device)
        logits = self._run(pack.ids[None], pack.types[None], position_ids=positions, pack=pack, borders=borders)
        return logits[:, 0, : pack.tokens]


def _packed_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    pack: Pack,
    borders: Tensor,
    scaling: float,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """Takes [1, heads, tokens, size] and gives [1, tokens, heads, size], as transformers expects."""
    reach = -1 if sliding_window is None else sliding_window - 1  # ModernBERT's local layers.
    query, key, value = (states.transpose(1, 2).squeeze(0) for states in (query, key, value))
    if query.is_cpu:
        return _OnCpu.apply(torch.stack([query * scaling, key, value], 1), pack.windows, reach)[None], None
    longest = int(np.diff(pack.borders).max())
    # From Hopper on torch prefers cuDNN, which builds a graph for each new shape.
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
        mixed: Any = varlen_attn(
            query, key, value, borders, borders, longest, longest, scale=scaling, window_size=(reach, reach)
        )
    return mixed[None], None


class _OnCpu(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, states: Tensor, windows: list[slice], reach: int) -> Tensor:
        kept: list[Tensor] = []
        output = attend(states, windows, states.dtype, kept if ctx.needs_input_grad[0] else None, reach)
        ctx.windows = windows
        ctx.save_for_backward(states, *kept)
        return output

    @staticmethod
    def backward(ctx: Any, *outputs: Tensor) -> tuple[Tensor | None, ...]:
        (to_output,), (states, *kept) = outputs, ctx.saved_tensors
        return attend_backward(to_output, states, ctx.windows, kept, to_output.flatten(1).any(1)), None, None


AttentionInterface.register(PACKED_ATTENTION, _packed_attention)
