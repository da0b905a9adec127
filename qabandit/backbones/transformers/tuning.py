"""Which weights train: all, only the biases, or LoRA adapters, above any frozen layers."""

import copy
import re
from typing import Any

from torch import nn

from qabandit.backbones.options import TransformersOptions
from qabandit.core.errors import UserError

# Fewer trained weights need larger steps.
RATE_MULTIPLES = {"all": 1, "bias": 20, "lora": 5}


def restrict_training(model: Any, options: TransformersOptions) -> None:
    encoder = model.base_model
    if options.frozen_layers > model.config.num_hidden_layers:
        raise UserError(f"backbone.frozen_layers is more than the {model.config.num_hidden_layers} layers there are.")
    if options.tune == "lora":
        _add_adapters(encoder, options.lora_rank)
    frozen = set(_lowest(model, options.frozen_layers))
    for name, parameter in encoder.named_parameters():
        if parameter in frozen or (options.tune == "bias" and not name.endswith("bias")):
            parameter.requires_grad_(False)


def _lowest(model: Any, layers: int) -> list[nn.Parameter]:
    """The weights of this many layers from the bottom, and with them the embeddings."""

    def is_low(name: str) -> bool:
        layer = re.search(r"\.(\d+)\.", name)
        return int(layer[1]) < layers if layer else layers > 0 and "embeddings" in name

    return [parameter for name, parameter in model.base_model.named_parameters() if is_low(name)]


def merged(model: Any) -> Any:
    """A copy with its LoRA adapters folded into the weights, which opens without peft."""
    from peft.tuners.lora import LoraLayer

    plain = copy.deepcopy(model)
    for name, module in list(plain.named_modules()):
        if isinstance(module, LoraLayer):
            module.merge()
            plain.set_submodule(name, module.get_base_layer())
    return plain


def _add_adapters(encoder: Any, rank: int) -> None:
    try:
        from peft import LoraConfig, inject_adapter_in_model
    except ImportError:
        raise UserError("backbone.tune=lora needs peft. Install qabandit with its `lora` extra.") from None
    linears = [name for name, module in encoder.named_modules() if isinstance(module, nn.Linear)]
    inject_adapter_in_model(LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=linears), encoder)
