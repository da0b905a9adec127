"""Two ways to get the logits of many windows: packed end to end, or padded as any architecture accepts."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import torch
from torch import Tensor

from qabandit.backbones.transformers.attention import PACKED_ATTENTION, Pack
from qabandit.backbones.transformers.hardware import has_onednn
from qabandit.backbones.transformers.linear import use_onednn
from qabandit.backbones.transformers.windows import Window
from qabandit.core.spans import to_device

# In these, tokens meet only in attention and learn their place only from position ids.
PACKABLE = {"bert", "camembert", "distilbert", "electra", "modernbert", "roberta", "xlm-roberta"}

# oneDNN compiles a kernel for each shape that it meets, so packs come in few lengths.
PACK_MULTIPLE = 64
PADDED_WINDOWS = {"cpu": 4, "cuda": 32, "mps": 16}


def can_pack(model: Any, device: torch.device, dtype: torch.dtype) -> bool:
    config = model.config
    has_kernel = device.type == "cpu" or (device.type == "cuda" and dtype == torch.bfloat16)
    return has_kernel and config.model_type in PACKABLE and not getattr(config, "is_decoder", False)


def first_position(model: Any) -> int:
    """RoBERTa and its kin count positions from just after the padding id."""
    padding = getattr(getattr(model.base_model, "embeddings", None), "padding_idx", None)
    return 0 if padding is None else padding + 1


class Padded:
    """The plain path: windows of like length, padded to the longest."""

    def __init__(self, model: Any, uses_types: bool) -> None:
        self.model, self.uses_types = model, uses_types
        self.device: torch.device = model.device
        self.pad_id: int = model.config.pad_token_id or 0

    def __call__(self, windows: Sequence[Window]) -> Tensor:
        """Start and end logits, of shape [2, tokens], for the windows laid end to end."""
        by_length = sorted(range(len(windows)), key=lambda index: len(windows[index].ids))
        size = PADDED_WINDOWS[self.device.type]
        found: dict[int, Tensor] = {}
        for group in (by_length[first : first + size] for first in range(0, len(windows), size)):
            lengths = np.array([len(windows[index].ids) for index in group])
            mask = np.arange(lengths.max()) < lengths[:, None]
            ids, types = np.full(mask.shape, self.pad_id), np.zeros(mask.shape, dtype=np.int64)
            ids[mask], types[mask] = np.concatenate([windows[index] for index in group], axis=1)
            logits = self._run(ids, types, attention_mask=to_device(mask, self.device))
            found |= {index: logits[:, row, : lengths[row]] for row, index in enumerate(group)}
        return torch.cat([found[index] for index in range(len(windows))], dim=1)

    def _run(self, ids: Any, types: Any, **inputs: Any) -> Tensor:
        if self.uses_types:
            inputs["token_type_ids"] = to_device(types, self.device)
        output = self.model(input_ids=to_device(ids, self.device), **inputs)
        return torch.stack([output.start_logits, output.end_logits])


class Packed(Padded):
    """The fast path: all windows as one sequence, with positions restarted and attention kept within each."""

    def __init__(self, model: Any, uses_types: bool) -> None:
        super().__init__(model, uses_types)
        self.first_position = first_position(model)
        model.set_attn_implementation(PACKED_ATTENTION)
        if has_onednn(self.device):
            use_onednn(model.base_model)

    def __call__(self, windows: Sequence[Window]) -> Tensor:
        lengths = [len(window.ids) for window in windows]
        total = sum(lengths)
        spare = -total % PACK_MULTIPLE
        ids, types = np.pad(np.concatenate(windows, axis=1), ((0, 0), (0, spare)))
        positions = np.pad(np.concatenate([np.arange(length) for length in lengths]), (0, spare))
        if spare:
            lengths.append(spare)
        pack = Pack(lengths, to_device([0, *accumulate(lengths)], self.device, torch.int32))
        position_ids = to_device(positions[None] + self.first_position, self.device)
        return self._run(ids[None], types[None], position_ids=position_ids, pack=pack)[:, 0, :total]
