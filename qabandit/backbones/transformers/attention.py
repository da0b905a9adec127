"""Attention on a CPU over windows that are packed end to end, each token seeing only its own window.

Plain products and a softmax for each window beat scaled_dot_product_attention there. `states` are the queries, scaled
already, the keys and the values, as [tokens, 3, heads, size].
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from qabandit.backbones.transformers.hardware import CPU, has_bfloat16

# In bfloat16 each shape costs a kernel, so windows are filled up to a multiple of this.
WINDOW_MULTIPLE = 16


def attend(
    states: Tensor, windows: Sequence[slice], dtype: torch.dtype, kept: list[Tensor] | None = None, reach: int = -1
) -> Tensor:
    """The mixed values, as [tokens, heads, size], computed in `dtype`. Each window's weights are added to `kept`."""
    output = states.new_empty(len(states), *states.shape[2:])
    output[windows[-1].stop :] = 0
    for window in windows:
        length = window.stop - window.start
        queries, keys, values = _by_head(states[window], dtype).unbind()
        scores = queries.bmm(keys.mT)
        lowest = torch.finfo(dtype).min
        scores[:, :, length:] = lowest
        if 0 <= reach < length:
            places = torch.arange(scores.shape[1])
            scores.masked_fill_((places[:, None] - places).abs() > reach, lowest)
        weights = _softmax(scores)
        output[window] = _by_token(weights.bmm(values), length)
        if kept is not None:
            kept.append(weights)
    return output


def attend_backward(
    to_output: Tensor, states: Tensor, windows: Sequence[slice], kept: Sequence[Tensor], live: Tensor
) -> Tensor:
    """The gradient of the states. `live` marks the tokens at which `to_output` is not 0."""
    to_states = states.new_zeros(states.shape)
    for window, weights in zip(windows, kept, strict=True):
        if not (count := int(live[window].sum())):
            continue
        length = window.stop - window.start
        incoming = _by_head(to_output[window], weights.dtype)
        queries, keys, values = _by_head(states[window], weights.dtype).unbind()
        rows: Tensor | slice = slice(length)
        if (few := max(1 << (count - 1).bit_length(), WINDOW_MULTIPLE)) < 0.7 * length:
            rows = live[window].argsort(descending=True, stable=True)[:few]
            incoming, queries, weights = (whole.index_select(1, rows) for whole in (incoming, queries, weights))
        to_scores = torch._softmax_backward_data(incoming.bmm(values.mT), weights, -1, weights.dtype)
        to_queries, to_keys, to_values = to_states[window].unbind(1)
        to_queries[rows] = _by_token(to_scores.bmm(keys), length)
        to_keys.copy_(_by_token(to_scores.mT.bmm(queries), length))
        to_values.copy_(_by_token(weights.mT.bmm(incoming), length))
    return to_states


def _softmax(scores: Tensor) -> Tensor:
    """In bfloat16, oneDNN's is up to twice as fast as torch's own, with the copies there and back."""
    if scores.dtype == torch.bfloat16 and has_bfloat16(CPU):
        return scores.to_mkldnn().softmax(-1).to_dense()
    return torch.softmax(scores, -1, out=scores)


def _by_head(states: Tensor, dtype: torch.dtype) -> Tensor:
    """With the tokens moved to the last axis but one."""
    moved = states.movedim(0, -2)
    if dtype == torch.float32:
        return moved
    tokens = len(states)
    filled = torch.empty(*moved.shape[:-2], tokens + -tokens % WINDOW_MULTIPLE, moved.shape[-1], dtype=dtype)
    filled[..., :tokens, :], filled[..., tokens:, :] = moved, 0
    return filled


def _by_token(states: Tensor, tokens: int) -> Tensor:
    return states[:, :tokens].transpose(0, 1)
