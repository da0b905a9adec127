"""A checkpoint's weights on their device, and the quickest path that runs them."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor

from qabandit.backbones.options import TransformersOptions
from qabandit.backbones.transformers import copies, hardware, tuning
from qabandit.backbones.transformers.bert import Bert, is_bert
from qabandit.backbones.transformers.products import can_use_int8
from qabandit.backbones.transformers.ranks import RankPenalty
from qabandit.backbones.transformers.stored import open_stored
from qabandit.backbones.transformers.windows import Window


class Paths(NamedTuple):
    """Each gives the start and end logits, of shape [2, tokens], for windows laid end to end."""

    learning: Callable[[Sequence[Window]], Tensor]
    answering: Callable[[Sequence[Window]], Tensor]


class Loaded(NamedTuple):
    """transformers' own objects."""

    model: Any
    working: Any
    tokenizer: Any
    has_answer_head: bool


class Network:
    """transformers is imported only once something needs it, as learning and saving do."""

    def __init__(self, options: TransformersOptions) -> None:
        self.options = options
        self.device = hardware.pick_device(options.device)
        self.dtype = hardware.pick_dtype(options.precision, self.device)
        self.int8 = options.precision == "int8" and can_use_int8(self.device)
        self._may_be_bert = options.packed and self.device.type == "cpu" and options.tune != "lora"
        if self._may_be_bert and not options.frozen_layers and (stored := open_stored(options.model)):
            self.vocabulary, self.trained = stored.vocabulary, True
            self.size = self._use_bert(stored.config, stored.weights).size
            self.rank_penalty = RankPenalty(stored.config, self.device)
        else:
            from qabandit.backbones.transformers.checkpoints import size_of, vocabulary_of

            model, _, tokenizer, self.trained = self.loaded
            self.vocabulary, self.size = vocabulary_of(tokenizer), size_of(model)

    @cached_property
    def loaded(self) -> Loaded:
        from qabandit.backbones.transformers import checkpoints, forward

        model, tokenizer, has_answer_head = checkpoints.open_pretrained(self.options.model)
        tuning.restrict_training(model, self.options)
        working, config = model.to(self.device), model.config.to_dict()
        self.rank_penalty = RankPenalty(config, self.device)
        self.rank_penalty.attach(model)
        if self._may_be_bert and is_bert(config):
            self._use_bert(config, dict(model.named_parameters()))
        else:
            # A step touches few rows of this table. On a GPU, sorting them out would make the host wait.
            model.get_input_embeddings().sparse = self.device.type == "cpu"
            packs = self.options.packed and forward.can_pack(model.config, self.device, self.dtype)
            path = forward.Packed if packs else forward.Padded
            working = copies.in_precision(model, self.dtype)
            typed = "token_type_ids" in tokenizer.model_input_names
            learning = path(working, typed)
            self.paths = Paths(learning, path(copies.in_int8(model), typed) if self.int8 else learning)
        return Loaded(model, working, tokenizer, has_answer_head)

    def logits(self, windows: Sequence[Window], negligible: float) -> Tensor:
        if torch.is_inference_mode_enabled():
            return self.paths.answering(windows)
        if torch.is_grad_enabled():
            _ = self.loaded  # Gradients must reach the weights that train.
        learning = self.paths.learning
        return learning(windows, negligible) if isinstance(learning, Bert) else learning(windows)

    def save(self, folder: Path) -> None:
        model, _, tokenizer, _ = self.loaded
        plain = tuning.merged(model) if self.options.tune == "lora" else model
        plain.save_pretrained(folder, state_dict=self.rank_penalty.weights_to_save(plain))
        tokenizer.save_pretrained(folder)

    def _use_bert(self, config: dict[str, Any], weights: dict[str, Tensor]) -> Bert:
        learning = Bert(config, weights, self.dtype, int8=False)
        self.paths = Paths(learning, Bert(config, weights, self.dtype, int8=True) if self.int8 else learning)
        return learning
