"""Fused AdamW on float32 master weights, fed by the gradients of the backbone's working copy."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from qabandit.core.backbone import Backbone
from qabandit.core.errors import Diverged
from qabandit.core.learner import LearnerOptions


class Optimiser:
    def __init__(self, backbone: Backbone[Any], options: LearnerOptions) -> None:
        self.backbone, self.clip = backbone, options.clip
        self.masters: list[Tensor] = [each for each in backbone.module.parameters() if each.requires_grad]
        self.working: list[Tensor] = [each for each in backbone.working_module.parameters() if each.requires_grad]
        matrices = {"params": [each for each in self.masters if each.ndim > 1], "weight_decay": options.weight_decay}
        vectors = {"params": [each for each in self.masters if each.ndim <= 1], "weight_decay": 0.0}
        groups = [group for group in (matrices, vectors) if group["params"]]
        self.adamw = torch.optim.AdamW(groups, fused=True)
        self.multiples = [1.0] * len(groups)
        # Kept from step to step, since fresh memory is slow to touch.
        self.sums = [torch.zeros_like(weight) for weight in self.masters]

    def include(self, tensors: Sequence[Tensor], multiple: float) -> None:
        """Also train these, from outside the backbone, at a multiple of its rate."""
        if weights := [tensor for tensor in tensors if tensor.requires_grad]:
            self.adamw.add_param_group({"params": weights, "weight_decay": 0.0})
            self.multiples.append(multiple)
            self.masters += weights
            self.working += weights
            self.sums += map(torch.zeros_like, weights)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Format 1 may have grouped the weights otherwise. Adam's averages then start anew."""
        for saved, group in zip(state["param_groups"], self.adamw.param_groups, strict=False):
            if len(saved["params"]) + 1 == len(group["params"]) and group["params"][0].shape == (1,):
                saved["params"].insert(0, -1)  # Format 1 had no rank penalty.
        sizes = [
            [len(group["params"]) for group in groups] for groups in (state["param_groups"], self.adamw.param_groups)
        ]
        if sizes[0] == sizes[1]:
            self.adamw.load_state_dict(state)

    def gradients(self, loss: Tensor) -> Sequence[Tensor | None]:
        """The gradient of one chunk. It changes nothing, so chunks can run side by side."""
        return torch.autograd.grad(loss, self.working, allow_unused=True)

    def add(self, gradients: Sequence[Tensor | None]) -> None:
        firsts: list[tuple[Tensor, Tensor]] = []
        others: list[tuple[Tensor, Tensor]] = []
        for weight, total, gradient in zip(self.masters, self.sums, gradients, strict=True):
            if gradient is None:
                continue
            if gradient.is_sparse:
                (total.zero_() if weight.grad is None else total).add_(gradient)
            else:
                (firsts if weight.grad is None else others).append((total, gradient))
            weight.grad = total
        _on_pairs(torch._foreach_copy_, firsts)
        _on_pairs(torch._foreach_add_, others)

    def step(self, loss: Tensor, learning_rate: float) -> float:
        """Apply what was added, unless it or the loss is not finite. Returns the loss."""
        norm = torch.nn.utils.get_total_norm([weight.grad for weight in self.masters if weight.grad is not None])
        value, finite = torch.stack([loss, (loss + norm).isfinite()]).tolist()
        if not finite:
            raise Diverged("The loss or its gradient is NaN or infinite. That step was not taken.")
        if self.clip:
            torch.nn.utils.clip_grads_with_norm_(self.masters, self.clip, norm)
        for group, multiple in zip(self.adamw.param_groups, self.multiples, strict=True):
            group["lr"] = learning_rate * multiple
        self.adamw.step()
        self.adamw.zero_grad()
        self._publish()
        return float(value)

    def start_from(self, weights: Sequence[Tensor]) -> None:
        """Go back to earlier `masters`, and forget the gradients since."""
        _copy([weight.to(master.device) for weight, master in zip(weights, self.masters, strict=True)], self.masters)
        self.adamw.state.clear()
        self._publish()

    def _publish(self) -> None:
        # The fused step does not mark the weights as changed, and a backbone may keep copies laid out for speed.
        torch.autograd.graph.increment_version(self.masters)
        _copy(self.masters, self.working)


def load_weights(backbone: Backbone[Any], weights: dict[str, Tensor]) -> None:
    backbone.module.load_state_dict(weights)
    _copy(list(backbone.module.parameters()), list(backbone.working_module.parameters()))


def _copy(masters: Sequence[Tensor], working: Sequence[Tensor]) -> None:
    pairs = zip(working, masters, strict=True)
    _on_pairs(torch._foreach_copy_, [(copy, master) for copy, master in pairs if copy is not master])


@torch.no_grad()
def _on_pairs(operation: Callable[..., object], pairs: Sequence[tuple[Tensor, Tensor]]) -> None:
    """One call for all the tensors, which on a GPU is one kernel."""
    if pairs:
        operation(*zip(*pairs, strict=True))
