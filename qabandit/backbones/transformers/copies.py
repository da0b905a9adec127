"""Copies of a transformers model that compute in lower precision."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from qabandit.backbones.transformers.products import Int8Product, Prepared


def in_precision(model: Any, dtype: torch.dtype) -> Any:
    """The model in `dtype`. It shares two float32 parts with the original.

    The word embeddings, because a step reads few of their rows and copying them all would cost more than it saves.
    The head, because logits in bfloat16 are coarse enough for different spans to tie.
    """
    if dtype == torch.float32:
        return model
    words = model.get_input_embeddings().weight
    lowered = {
        id(weight): nn.Parameter(weight.detach().to(dtype), weight.requires_grad)
        for weight in model.base_model.parameters()
        if weight is not words
    }
    working = _copy(model, lowered)
    for table in working.modules():
        if isinstance(table, nn.Embedding) and table.weight is words:  # BART has three.
            table.register_forward_hook(lambda _, __, output: output.to(dtype))
    for part in working.children():
        if part is not working.base_model:
            part.register_forward_pre_hook(lambda _, inputs: (inputs[0].float(), *inputs[1:]))
    return working


def in_int8(model: Any) -> Any:
    """The model for answering, with its encoder's linear layers in int8. It follows the original's weights."""
    answering = _copy(model, {})
    for name, layer in list(answering.base_model.named_modules()):
        if type(layer) is nn.Linear and "lora_" not in name:
            answering.base_model.set_submodule(name, _Int8Linear(layer))
    return answering


class _Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias
        self.product = Prepared(Int8Product, list(layer.parameters()))

    def forward(self, input: Tensor) -> Tensor:
        return self.product()(input.flatten(0, -2).contiguous()).view(*input.shape[:-1], -1)


def _copy(model: Any, replaced: dict[int, nn.Parameter]) -> Any:
    """It shares each weight that is not replaced."""
    return copy.deepcopy(model, {id(weight): weight for weight in model.parameters()} | replaced)
