"""Linear layers that take the quickest way into oneDNN's kernels."""

from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

from qabandit.backbones.transformers.hardware import has_bfloat16, mkl_is_slow

# oneDNN picks a layout for inputs of about this many tokens.
TYPICAL_TOKENS = 2048

# Kept outside the layers, since a tensor in oneDNN's layout cannot be copied or saved with them.
_laid_out: WeakKeyDictionary[nn.Module, tuple[int, Tensor]] = WeakKeyDictionary()


def use_onednn(model: nn.Module) -> None:
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = _OneDnnLinear


class _OneDnnLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        if input.dtype == torch.float32 and mkl_is_slow(input.device):
            return self._as_convolution(input)
        if torch.is_grad_enabled() or not has_bfloat16(input.device):
            return super().forward(input)
        output: Tensor = torch.ops.mkldnn._linear_pointwise(input, self._laid_out_weight(), self.bias, "none", [], "")
        return output

    def _as_convolution(self, input: Tensor) -> Tensor:
        """A convolution goes to oneDNN."""
        # On one thread, torch uses oneDNN from 16 images on. The channels come last, so nothing is copied.
        images = input.reshape(16, -1, 1, self.in_features).permute(0, 3, 1, 2)
        output = nn.functional.conv2d(images, self.weight[:, :, None, None], self.bias)
        return output.permute(0, 2, 3, 1).reshape(*input.shape[:-1], self.out_features)

    def _laid_out_weight(self) -> Tensor:
        """Every product starts by rearranging the weight. While it does not change, once is enough."""
        found = _laid_out.get(self)
        if found is None or found[0] != self.weight._version:
            weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, TYPICAL_TOKENS)
            found = _laid_out[self] = (self.weight._version, weight)
        return found[1]
