"""One layer of a BERT encoder on a CPU. Its backward pass is written out, so that it can leave tokens out."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import gelu

from qabandit.backbones.transformers.attention import attend, attend_backward
from qabandit.backbones.transformers.products import Int8Product, Product, multiply
from qabandit.backbones.transformers.thinning import Kept, Thinning


class Style(NamedTuple):
    heads: int
    epsilon: float
    dtype: torch.dtype
    """That of the activations, which under `int8` is that of attention alone."""
    int8: bool


class Layer:
    """`weights` are the weight and the bias of: query, key, value, mix, its norm, up, down, and its norm."""

    def __init__(self, style: Style, *weights: Tensor) -> None:
        self.style = style
        self.scale = (len(weights[0]) // style.heads) ** -0.5
        dtype, product = (torch.float32, Int8Product) if style.int8 else (style.dtype, Product)
        # Queries, keys and values come from one product, the queries scaled.
        joined = (
            torch.cat([(query * self.scale).to(dtype), key.to(dtype), value.to(dtype)])
            for query, key, value in (weights[0:6:2], weights[1:6:2])
        )
        rest = [weight.to(dtype) for weight in weights[6:]]
        self.project = product(*joined)
        self.mix, self.up, self.down = (product(*rest[at : at + 2]) for at in (0, 4, 6))
        self.norms = rest[2:4], rest[8:10]

    def forward(self, input: Tensor, windows: Sequence[slice], saved: list[Tensor] | None = None) -> Tensor:
        """From and to [tokens, width]. What `backward` needs is added to `saved`."""
        states = self.project(input).view(len(input), 3, self.style.heads, -1)
        mixed = attend(states, windows, self.style.dtype, saved).flatten(1)
        first_sum = self.mix(mixed).add_(input)
        middle, *first_moments = self._norm(first_sum, 0)
        wide = self.up(middle)
        active = gelu(wide)
        second_sum = self.down(active).add_(middle)
        output, *second_moments = self._norm(second_sum, 1)
        if saved is not None:
            saved += [input, states, mixed, middle, wide, active]
            saved += [first_sum, *first_moments, second_sum, *second_moments]
        return output

    def backward(
        self, to_output: Tensor, windows: Sequence[slice], saved: Sequence[Tensor], thin: Thinning, matrices: bool
    ) -> tuple[Tensor, list[Tensor | None]]:
        """The gradients of the input and of the weights, those of the matrices only if asked for."""
        attention, (input, states, mixed, middle, wide, active, *sums) = saved[: len(windows)], saved[len(windows) :]

        def through(product: Product, to_result: Tensor, operand: Tensor) -> tuple[Tensor, Tensor | None, Tensor]:
            to_weight = multiply(to_result.T, kept.of(operand)) if matrices else None
            return multiply(to_result, product.weight), to_weight, to_result.sum(0)

        to_output, kept = thin(to_output)
        to_second_sum, *to_second_norm = self._norm_backward(to_output, sums[3:], kept, 1)
        to_active, *to_down = through(self.down, to_second_sum, active)
        to_middle, *to_up = through(self.up, torch.ops.aten.gelu_backward(to_active, kept.of(wide)), middle)
        to_first_sum, *to_first_norm = self._norm_backward(to_middle.add_(to_second_sum), sums[:3], kept, 0)
        to_mixed, *to_mix = through(self.mix, to_first_sum, mixed)
        to_heads = kept.spread(to_mixed).unflatten(1, (self.style.heads, -1))
        to_states = attend_backward(to_heads, states, windows, attention, kept.live)
        to_input = kept.spread(to_first_sum)

        to_states, kept = thin(to_states.flatten(1))
        to_projected, *to_project = through(self.project, to_states, input)
        thirds = [[None] * 3 if whole is None else self._unjoined(whole) for whole in to_project]
        to_joined = [gradient for pair in zip(*thirds, strict=True) for gradient in pair]
        to_weights = [*to_joined, *to_mix, *to_first_norm, *to_up, *to_down, *to_second_norm]
        return to_input.add_(kept.spread(to_projected)), to_weights

    def _unjoined(self, gradient: Tensor) -> Sequence[Tensor | None]:
        query, key, value = gradient.chunk(3)
        return query.mul_(self.scale), key, value

    def _norm(self, input: Tensor, which: int) -> tuple[Tensor, Tensor, Tensor]:
        weight, bias = self.norms[which]
        return torch.native_layer_norm(input, weight.shape, weight, bias, self.style.epsilon)

    def _norm_backward(self, to_output: Tensor, saved: Sequence[Tensor], kept: Kept, which: int) -> Sequence[Tensor]:
        weight, bias = self.norms[which]
        input, mean, inverse_deviation = map(kept.of, saved)
        gradients: Sequence[Tensor] = torch.ops.aten.native_layer_norm_backward(
            to_output, input, weight.shape, mean, inverse_deviation, weight, bias, [True] * 3
        )
        return gradients
