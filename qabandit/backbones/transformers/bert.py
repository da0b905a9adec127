"""The quickest path: a reader of BERT's family on a CPU, run from its weights alone, without transformers."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import batched
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import embedding, layer_norm, linear

from qabandit.backbones.transformers.bert_layer import Layer, Style
from qabandit.backbones.transformers.pack import Pack
from qabandit.backbones.transformers.products import Prepared
from qabandit.backbones.transformers.thinning import Thinning
from qabandit.backbones.transformers.windows import Window


class Family(NamedTuple):
    """What a family's checkpoints call things."""

    encoder: str
    counts_from_padding: bool = False
    layer: str = "encoder.layer"
    parts: str = (
        "attention.self.query attention.self.key attention.self.value attention.output.dense "
        "attention.output.LayerNorm intermediate.dense output.dense output.LayerNorm"
    )
    settings: str = "num_hidden_layers num_attention_heads hidden_act"


FAMILIES = {
    "bert": Family("bert"),
    "electra": Family("electra"),
    "roberta": Family("roberta", counts_from_padding=True),
    "camembert": Family("roberta", counts_from_padding=True),
    "xlm-roberta": Family("roberta", counts_from_padding=True),
    "distilbert": Family(
        "distilbert",
        layer="transformer.layer",
        parts="attention.q_lin attention.k_lin attention.v_lin attention.out_lin "
        "sa_layer_norm ffn.lin1 ffn.lin2 output_layer_norm",
        settings="n_layers n_heads activation",
    ),
}


class Size(NamedTuple):
    layers: int
    width: int
    positions: int
    """The most tokens in a window."""


def is_bert(config: Mapping[str, Any]) -> bool:
    family = FAMILIES.get(config.get("model_type", ""))
    plain = config.get("position_embedding_type", "absolute") == "absolute" and not config.get("is_decoder")
    return family is not None and plain and config.get(family.settings.split()[-1]) == "gelu"


class Bert:
    """It reads the float32 weights in place, and follows their changes. A missing one is a `KeyError`."""

    def __init__(
        self, config: Mapping[str, Any], weights: Mapping[str, Tensor], dtype: torch.dtype, int8: bool
    ) -> None:
        family = FAMILIES[config["model_type"]]
        depth, heads, _ = (config[name] for name in family.settings.split())
        self.style = Style(heads, config.get("layer_norm_eps", 1e-12), dtype, int8)
        self.first_position = config["pad_token_id"] + 1 if family.counts_from_padding else 0

        def pair(name: str) -> list[Tensor]:
            return [weights[f"{name}.weight"], weights[f"{name}.bias"]]

        table = f"{family.encoder}.embeddings"
        self.words, self.positions = (weights[f"{table}.{kind}_embeddings.weight"] for kind in ("word", "position"))
        self.types = weights.get(f"{table}.token_type_embeddings.weight")
        self.norm, self.head = pair(f"{table}.LayerNorm"), pair("qa_outputs")
        self.widen = pair(f"{table}_project") if f"{table}_project.weight" in weights else None
        self.layers = []
        for number in range(depth):
            parts = (pair(f"{family.encoder}.{family.layer}.{number}.{part}") for part in family.parts.split())
            self.layers.append(Prepared(partial(Layer, self.style), [weight for part in parts for weight in part]))
        self.size = Size(depth, self.head[0].shape[1], len(self.positions) - self.first_position)

    def __call__(self, windows: Sequence[Window], negligible: float = 0) -> Tensor:
        """Start and end logits, of shape [2, tokens], for the windows laid end to end."""
        pack = Pack.of(windows, self.first_position)
        hidden, layers = self._embedded(pack), list(self.layers)
        learning = torch.is_grad_enabled()
        while layers and not (learning and any(each.requires_grad for each in (hidden, *layers[0].weights))):
            hidden = layers.pop(0)().forward(hidden, pack.windows)
        # The head stays in float32, since logits in bfloat16 are coarse enough for different spans to tie.
        if not layers:
            return linear(hidden.float(), *self.head)[: pack.tokens].T
        weights = [weight for layer in layers for weight in layer.weights]
        logits: Tensor = _Learning.apply([layer() for layer in layers], pack, negligible, hidden, *self.head, *weights)
        return logits[: pack.tokens].T

    def _embedded(self, pack: Pack) -> Tensor:
        # A step touches few rows of the words' table, so its gradient is sparse.
        hidden = embedding(torch.from_numpy(pack.ids), self.words, sparse=True)
        hidden = hidden + embedding(torch.from_numpy(pack.positions), self.positions)
        if self.types is not None:
            hidden = hidden + embedding(torch.from_numpy(pack.types), self.types)
        hidden = layer_norm(hidden, hidden.shape[1:], self.norm[0], self.norm[1], self.style.epsilon)
        hidden = linear(hidden, *self.widen) if self.widen else hidden
        return hidden if self.style.int8 else hidden.to(self.style.dtype)


class _Learning(torch.autograd.Function):
    """The layers that learn, and the head."""

    @staticmethod
    def forward(ctx: Any, layers: list[Layer], pack: Pack, negligible: float, *tensors: Tensor) -> Tensor:
        hidden, weight, bias, first_matrix, *_ = tensors
        saved: list[Tensor] = []
        for layer in layers:
            hidden = layer.forward(hidden, pack.windows, saved)
        ctx.layers, ctx.pack, ctx.negligible, ctx.matrices = layers, pack, negligible, first_matrix.requires_grad
        ctx.save_for_backward(hidden, weight, *saved)
        return linear(hidden.float(), weight, bias)

    @staticmethod
    def backward(ctx: Any, *outputs: Tensor) -> tuple[Tensor | None, ...]:
        (to_logits,) = outputs
        hidden, weight, *saved = ctx.saved_tensors
        thin = Thinning(ctx.pack, to_logits, ctx.negligible)
        to_hidden = (to_logits @ weight).to(hidden.dtype)
        to_weights: list[Tensor | None] = []
        by_layer = batched(saved, len(saved) // len(ctx.layers), strict=True)
        for layer, own in reversed(list(zip(ctx.layers, by_layer, strict=True))):
            to_hidden, to_own = layer.backward(to_hidden, ctx.pack.windows, own, thin, ctx.matrices)
            to_weights = to_own + to_weights
        return None, None, None, to_hidden, to_logits.T @ hidden.float(), to_logits.sum(0), *to_weights
