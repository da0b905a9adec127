"""Fit a model to the machine: its device, its precision and how its work is divided."""

from functools import cache

import torch

from qabandit.core.errors import UserError

CPU = torch.device("cpu")
MOST_LANES = 4


def pick_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    device = torch.device(name)
    if (device.index or 0) >= torch.get_device_module(device).device_count():
        raise UserError(f"This machine has no device '{name}'. Set backbone.device to auto or cpu.")
    return device


def pick_dtype(name: str, device: torch.device) -> torch.dtype:
    """The precision of learning, and of answering unless that is in int8."""
    halved = has_bfloat16(device) if name in ("auto", "int8") else name == "bfloat16"
    return torch.bfloat16 if halved else torch.float32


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
    """Torch gives float32 products to MKL, which uses AVX-512 only on Intel's processors.

    Elsewhere it is the quicker one: by 10 to 20% over oneDNN, with AVX2.
    """
    return has_avx512(device) and "AMD" in torch.cpu.get_capabilities().get("cpu_name", "")


def has_onednn(device: torch.device) -> bool:
    """An x86 processor, for which torch carries oneDNN's kernels."""
    x86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")
    return device.type == "cpu" and x86 and bool(torch.backends.mkldnn.is_available())


def has_flash_attention(device: torch.device, dtype: torch.dtype, head_size: int) -> bool:
    """Builds for Windows lack the kernel, and it needs a card from Ampere on."""
    built = device.type == "cuda" and torch.backends.cuda.is_flash_attention_available()
    fits = dtype == torch.bfloat16 and head_size % 8 == 0 and head_size <= 128
    return built and fits and torch.cuda.get_device_capability(device) >= (8, 0)


def rounded_length(tokens: int, device: torch.device) -> int:
    """MPS keeps a graph for every shape that it meets, so lengths there come in few sizes."""
    return tokens + -tokens % 64 if device.type == "mps" else tokens


def pick_lanes(device: torch.device) -> int:
    """Cores do more on a chunk each than all on one chunk, whose operations are too small to share."""
    threads = torch.get_num_threads() if device.type == "cpu" else 1
    return max(lanes for lanes in range(1, MOST_LANES + 1) if threads % lanes == 0)


def pick_chunk_tokens(layers: int, device: torch.device, dtype: torch.dtype) -> int:
    """Activations grow with depth. Only a recent CUDA card is taken to have gigabytes to spare for them."""
    layer_tokens = 6 * 16384 if device.type == "cuda" and dtype == torch.bfloat16 else 6 * 2560
    return max(layer_tokens // layers, 512)
