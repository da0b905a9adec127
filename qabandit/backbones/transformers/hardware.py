"""Fit a model to the machine: its device, its precision and how its work is divided."""

import copy
from functools import cache
from typing import Any

import torch
from torch import nn

from qabandit.core.errors import UserError

MOST_LANES = 4


def pick_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    device = torch.device(name)
    if (device.index or 0) >= torch.get_device_module(device).device_count():
        raise UserError(f"This machine has no device '{name}'. Set backbone.device to auto or cpu.")
    return device


def pick_dtype(name: str, device: torch.device) -> torch.dtype:
    if name != "auto":
        return {"bfloat16": torch.bfloat16, "float32": torch.float32}[name]
    return torch.bfloat16 if has_bfloat16(device) else torch.float32


@cache
def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return has_avx512(device) and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


@cache
def has_avx512(device: torch.device) -> bool:
    """Both torch and oneDNN may use it. ATEN_CPU_CAPABILITY and ONEDNN_MAX_CPU_ISA can each forbid that."""
    allowed = has_onednn(device) and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return allowed and bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())


def mkl_is_slow(device: torch.device) -> bool:
    """Torch gives float32 products to MKL, which uses AVX-512 only on Intel's processors."""
    return has_avx512(device) and "AMD" in torch.cpu.get_capabilities().get("cpu_name", "")


def has_onednn(device: torch.device) -> bool:
    """An x86 processor, for which torch carries oneDNN's kernels."""
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return device.type == "cpu" and x86 and bool(torch.backends.mkldnn.is_available())


def pick_lanes(device: torch.device) -> int:
    """Cores do more on a chunk each than all on one chunk, whose operations are too small to share."""
    threads = torch.get_num_threads() if device.type == "cpu" else 1
    return max(lanes for lanes in range(1, MOST_LANES + 1) if threads % lanes == 0)


def pick_chunk_tokens(model: Any, device: torch.device) -> int:
    """Activations grow with depth, so a deeper model takes fewer tokens at once."""
    layer_tokens = 6 * 2560 if device.type == "cpu" else 6 * 16384
    return max(layer_tokens // int(model.config.num_hidden_layers), 512)


def working_copy(model: Any, dtype: torch.dtype) -> Any:
    """The model in `dtype`. It shares two float32 parts with the original.

    The word embeddings, because a step reads few of their rows and copying them all would cost more than it saves.
    The last layer, because logits in bfloat16 are coarse enough for different spans to tie.
    """
    if dtype == torch.float32:
        return model
    shared = [*model.get_input_embeddings().parameters(), *_last_linear(model).parameters()]
    copies = {
        id(p): nn.Parameter(p.detach().to(dtype), p.requires_grad)
        for p in model.parameters()
        if not any(p is s for s in shared)
    }
    working = copy.deepcopy(model, copies | {id(parameter): parameter for parameter in shared})
    working.get_input_embeddings().register_forward_hook(lambda _, __, output: output.to(dtype))
    _last_linear(working).register_forward_pre_hook(lambda _, inputs: (inputs[0].float(),))
    return working


def _last_linear(model: nn.Module) -> nn.Linear:
    return [module for module in model.modules() if isinstance(module, nn.Linear) and module.out_features == 2][-1]
