"""A linear layer's product, with the weight laid out once for the processor's quickest kernel."""

import logging
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear

from qabandit.backbones.transformers.hardware import CPU, has_bfloat16, has_onednn, mkl_is_slow

# oneDNN picks a layout for inputs of about this many rows.
TYPICAL_ROWS = 256


class Product:
    """`input @ weight.T + bias` on a CPU, in the weight's precision. It records no gradient."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        self.weight, self.bias = weight, bias

    def __call__(self, input: Tensor) -> Tensor:
        # In bfloat16 torch takes oneDNN's kernel anyway, and a layout does not pay for weights that change each step.
        answering = torch.is_inference_mode_enabled()
        if mkl_is_slow(CPU) if input.dtype == torch.float32 else answering and has_bfloat16(CPU):
            return _onednn_linear(input, self.laid_out, self.bias)
        return linear(input, self.weight, self.bias)

    @cached_property
    def laid_out(self) -> Tensor:
        weight: Tensor = torch.ops.mkldnn._reorder_linear_weight(self.weight, TYPICAL_ROWS)
        return weight


class Int8Product(Product):
    """The same in 8-bit integers, from and to float32.

    Each row of the weight and of the input has a scale of its own, so no token's result depends on another's.
    """

    bias: Tensor

    def __init__(self, weight: Tensor, bias: Tensor | None = None, largest: int | None = None) -> None:
        self.scales = weight.abs().amax(1).clamp(min=1e-30) / (largest or largest_int8_weight())
        rounded = (weight / self.scales[:, None]).round_()
        self.sums = rounded.sum(1) * self.scales
        self.bias = torch.zeros_like(self.sums) if bias is None else bias
        self.zeros = torch.zeros(len(weight), dtype=torch.long)
        self.laid_out = torch.ops.onednn.qlinear_prepack(rounded.to(torch.int8), [TYPICAL_ROWS, weight.shape[1]])

    def __call__(self, input: Tensor) -> Tensor:
        # One pass turns each row into bytes, followed by its step and its lowest value as two floats.
        rows = torch.ops.quantized.embedding_bag_byte_prepack(input)
        step, lowest = rows[:, -8:].clone(memory_format=torch.contiguous_format).view(torch.float32).T[:, :, None]
        plain_output: tuple[object, ...] = (None, 1.0, 0, torch.float32, "none", [], "")
        output = torch.ops.onednn.qlinear_pointwise(
            rows[:, :-8].contiguous(), 1.0, 0, self.laid_out, self.scales, self.zeros, *plain_output
        )
        return torch.addcmul(self.bias, output, step, out=output).addcmul_(lowest, self.sums)


def can_use_int8(device: torch.device) -> bool:
    if not (usable := device.type == "cpu" and largest_int8_weight() > 0):
        logging.getLogger(__name__).warning("There are no int8 kernels for this device, so precision is `auto`.")
    return usable


@cache
def largest_int8_weight() -> int:
    """The largest weight that this processor multiplies exactly, or 0 if torch has no int8 kernels for it.

    Without VNNI, pairs of products are summed in 16 bits, which leaves 7 for a weight.
    """
    input, weight = torch.ones(32, 64).index_fill(1, torch.tensor(0), 0), torch.ones(32, 64)
    for largest in (127, 63) if has_onednn(CPU) else ():
        try:
            if Int8Product(weight, None, largest)(input).allclose(input @ weight.T, rtol=1e-3):
                return largest
        except AttributeError, RuntimeError:  # These operations are private to torch.
            break
    return 0


def multiply(left: Tensor, right: Tensor) -> Tensor:
    """`left @ right` on a CPU, where neither is used often enough to be laid out."""
    if left.dtype == torch.float32 and mkl_is_slow(CPU):
        return _onednn_linear(left, right.T, None)
    return left @ right


class Prepared[T]:
    """What `prepare` makes of some weights, made again once they have changed."""

    def __init__(self, prepare: Callable[..., T], weights: Sequence[Tensor]) -> None:
        self.prepare, self.weights = prepare, weights
        self.made: tuple[list[int], T] | None = None

    def __call__(self) -> T:
        made, versions = self.made, [weight._version for weight in self.weights]
        if made is None or made[0] != versions:
            made = self.made = versions, self.prepare(*(weight.detach() for weight in self.weights))
        return made[1]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"made": None}  # A tensor in oneDNN's layout cannot be copied.


def _onednn_linear(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    output: Tensor = torch.ops.mkldnn._linear_pointwise(input, weight, bias, "none", [], "")
    return output
