"""What a transformers backbone makes of a few questions."""

import torch
from tiny_models import TEXT

from qabandit.api import Question
from qabandit.models.opening import open_model
from qabandit.registry.blocks import resolve

QUESTIONS = [
    Question("short", "Who wrote it?", "A clerk wrote the letter."),
    Question("long", "Where was it sent, and when?", TEXT * 4),
    Question("odd", "When?", "  In 1871 \N{GRINNING FACE} the caf\u00e9 [SEP] \u6e2f opened.\n"),
]


def backbone_of(folder, **options):
    return open_model(
        resolve("backbone", {"use": "transformers", "model": str(folder), **options}), untrained=True
    ).backbone


def scores_and_gradients(backbone):
    spans = backbone.score(backbone.encode(QUESTIONS))
    weights = [weight for weight in backbone.working_module.parameters() if weight.requires_grad]
    gradients = torch.autograd.grad(spans.log_prob([[1], [301], [0]]).sum(), weights, allow_unused=True)
    flat = torch.cat([gradient.to_dense().float().flatten() for gradient in gradients if gradient is not None])
    return spans.log_probs.detach().clamp(min=-100).cpu(), flat.cpu()
