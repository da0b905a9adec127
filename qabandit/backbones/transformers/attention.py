"""Attention on a CPU over windows that are packed end to end, each token seeing only its own window.

Plain products and a softmax for each window beat scaled_dot_product_attention there. States are [tokens, heads, size],
and queries are scaled already.
"""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor

from qabandit.backbones.transformers.hardware import CPU, has_bfloat16

# In bfloat16 each shape costs a kernel, so windows are filled up to a multiple of this.
WINDOW_MULTIPLE = 16


def attend(
    states: Sequence[Tensor], lengths: Sequence[int], kept: list[Tensor] | None = None, reach: int = -1
) -> Tensor:
    """Mix the values, given queries, keys and values. Each window's attention weights are added to `kept`."""
    output = states[0].new_empty(states[0].shape)
    for mixed, *own in zip(*(whole.split(list(lengths)) for whole in (output, *states)), strict=True):
        queries, keys, values = map(_by_head, own)
        scores = queries.bmm(keys.mT)
        lowest = torch.finfo(scores.dtype).min
        scores[:, :, len(mixed) :] = lowest
        if 0 <= reach < len(mixed):
            places = torch.arange(scores.shape[1])
            scores.masked_fill_((places[:, None] - places).abs() > reach, lowest)
        weights = _softmax(scores)
        mixed.copy_(_by_token(weights.bmm(values), len(mixed)))
        if kept is not None:
            kept.append(weights)
    return output


def attend_backward(
    to_output: Tensor, states: Sequence[Tensor], lengths: Sequence[int], kept: Sequence[Tensor], live: Tensor
) -> Tensor:
    """The gradients of the states, as [tokens, 3, heads, size]. `live` marks the tokens where `to_output` is not 0."""
    gradients = to_output.new_zeros(len(to_output), 3, *to_output.shape[1:])
    for stop, length, weights in zip(accumulate(lengths), lengths, kept, strict=True):
        window = slice(stop - length, stop)
        if not (count := int(live[window].sum())):
            continue
        incoming, queries, keys, values = (_by_head(whole[window]) for whole in (to_output, *states))
        rows: Tensor | slice = slice(length)
        if (few := max(1 << (count - 1).bit_length(), WINDOW_MULTIPLE)) < 0.7 * length:
            rows = live[window].argsort(descending=True, stable=True)[:few]
            incoming, queries, weights = (whole.index_select(1, rows) for whole in (incoming, queries, weights))
        to_scores = torch._softmax_backward_data(incoming.bmm(values.mT), weights, -1, weights.dtype)
        to_queries, to_keys, to_values = gradients[window].unbind(1)
        to_queries[rows] = _by_token(to_scores.bmm(keys), length)
        to_keys.copy_(_by_token(to_scores.mT.bmm(queries), length))
        to_values.copy_(_by_token(weights.mT.bmm(incoming), length))
    return gradients


def _softmax(scores: Tensor) -> Tensor:
    """In bfloat16, oneDNN's is up to twice as fast as torch's own, with the copies there and back."""
    if scores.dtype == torch.bfloat16 and has_bfloat16(CPU):
        return scores.to_mkldnn().softmax(-1).to_dense()
    return torch.softmax(scores, -1, out=scores)


def _by_head(states: Tensor) -> Tensor:
    if states.dtype == torch.float32:
        return states.transpose(0, 1)
    tokens, heads, size = states.shape
    filled = states.new_zeros(heads, tokens + -tokens % WINDOW_MULTIPLE, size)
    filled[:, :tokens] = states.transpose(0, 1)
    return filled


def _by_token(states: Tensor, tokens: int) -> Tensor:
    return states[:, :tokens].transpose(0, 1)
