"""Attention over windows that are packed end to end, each token seeing only its own window."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

from qabandit.backbones.transformers.hardware import has_bfloat16

PACKED_ATTENTION = "qabandit_packed"

# oneDNN compiles a kernel for each shape and keeps 1,024 of them. Windows of every length would not fit.
WINDOW_MULTIPLE = 16


@dataclass(frozen=True)
class Pack:
    lengths: list[int]
    borders: Tensor


def packed_attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    pack: Pack,
    scaling: float,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """Takes [1, heads, tokens, size] and gives [1, tokens, heads, size], as transformers expects."""
    reach = -1 if sliding_window is None else sliding_window - 1  # ModernBERT's local layers.
    query, key, value = (states.transpose(1, 2).squeeze(0) for states in (query, key, value))
    if not query.is_cuda:
        return _OnCpu.apply(query * scaling, key, value, pack.lengths, reach)[None], None  # type: ignore[no-untyped-call]

    from torch.nn.attention.varlen import varlen_attn

    longest = max(pack.lengths)
    mixed: Any = varlen_attn(
        query, key, value, pack.borders, pack.borders, longest, longest, scale=scaling, window_size=(reach, reach)
    )
    return mixed[None], None


class _OnCpu(torch.autograd.Function):
    """Plain products and a softmax for each window, which on a CPU beat scaled_dot_product_attention.

    The backward pass is written out so that padding and masking can work in place.
    """

    @staticmethod
    def forward(ctx: Any, query: Tensor, key: Tensor, value: Tensor, lengths: list[int], reach: int) -> Tensor:
        output = query.new_empty(query.shape)
        kept = []
        for mixed, *states in zip(*(whole.split(lengths) for whole in (output, query, key, value)), strict=True):
            queries, keys, values = map(_padded, states)
            scores = queries.bmm(keys.mT)
            lowest = torch.finfo(scores.dtype).min
            scores[:, :, len(mixed) :] = lowest
            if 0 <= reach < len(mixed):
                places = torch.arange(scores.shape[1])
                scores.masked_fill_((places[:, None] - places).abs() > reach, lowest)
            weights = _softmax(scores)
            _unpad(weights.bmm(values), into=mixed)
            if any(ctx.needs_input_grad):
                kept += [queries, keys, values, weights]
        ctx.lengths = lengths
        ctx.save_for_backward(*kept)
        return output

    @staticmethod
    def backward(ctx: Any, *outputs: Tensor) -> tuple[Tensor | None, ...]:
        (to_output,) = outputs
        gradients = [to_output.new_empty(to_output.shape) for _ in range(3)]
        kept = iter(ctx.saved_tensors)
        pieces = zip(*(whole.split(ctx.lengths) for whole in (to_output, *gradients)), strict=True)
        for to_mixed, to_query, to_key, to_value in pieces:
            queries, keys, values, weights = (next(kept) for _ in range(4))
            incoming = _padded(to_mixed)
            to_scores = torch._softmax_backward_data(incoming.bmm(values.mT), weights, -1, weights.dtype)
            _unpad(to_scores.bmm(keys), into=to_query)
            _unpad(to_scores.mT.bmm(queries), into=to_key)
            _unpad(weights.mT.bmm(incoming), into=to_value)
        return *gradients, None, None


def _softmax(scores: Tensor) -> Tensor:
    """In bfloat16, oneDNN's is up to twice as fast as torch's own, with the copies there and back."""
    if scores.dtype == torch.bfloat16 and has_bfloat16(scores.device):
        return scores.to_mkldnn().softmax(-1).to_dense()
    return torch.softmax(scores, -1, out=scores)


def _padded(states: Tensor) -> Tensor:
    """From [tokens, heads, size] to [heads, tokens, size], filled up with zeros."""
    tokens, heads, size = states.shape
    padded = states.new_zeros(heads, tokens + -tokens % WINDOW_MULTIPLE, size)
    padded[:, :tokens] = states.transpose(0, 1)
    return padded


def _unpad(padded: Tensor, into: Tensor) -> None:
    into.copy_(padded[:, : len(into)].transpose(0, 1))


AttentionInterface.register(PACKED_ATTENTION, packed_attention)
