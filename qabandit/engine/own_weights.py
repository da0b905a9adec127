"""The weights that a learner holds itself, such as those of a value baseline."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn


def own_tensors(learner: object, device: torch.device) -> dict[str, Tensor]:
    """The modules' tensors and the parameters among its attributes, by name. They are moved to the device."""
    names = {tensor: name for name, tensor in _found("", vars(learner), device)}
    return {name: tensor for tensor, name in names.items()}


def _found(name: str, value: object, device: torch.device) -> Iterator[tuple[str, Tensor]]:
    match value:
        case nn.Module():
            value.to(device).eval()
            yield from (*value.named_parameters(name), *value.named_buffers(name))
        case Tensor(requires_grad=True, is_leaf=True):
            value.data = value.data.to(device)
            yield name, value
        case dict() | list() | tuple():
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                yield from _found(f"{name}.{key}".lstrip("."), item, device)
