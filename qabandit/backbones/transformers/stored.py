"""Open a plainly stored reader of BERT's family without importing transformers, which takes seconds.

Whatever is in any way unusual is left to `checkpoints`.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor

from qabandit.backbones.transformers.bert import Bert, is_bert
from qabandit.backbones.transformers.windows import Vocabulary

_WORD_PIECES = {"bert", "distilbert", "electra"}
_AS_STORED = {"pretrainedtokenizer", "tokenizersbackend"}


class Stored(NamedTuple):
    config: dict[str, Any]
    weights: dict[str, Tensor]
    vocabulary: Vocabulary


def open_stored(name: str) -> Stored | None:
    """From a folder, or from the hub's cache."""
    try:
        folder = Path(name) if Path(name).is_dir() else _cached(name)
        config = json.loads((folder / "config.json").read_bytes())
        if not (is_bert(config) and is_reader(config) and (vocabulary := _vocabulary(folder, config["model_type"]))):
            return None
        weights = {key: weight.float() for key, weight in load_file(folder / "model.safetensors").items()}
        complete = len(Bert(config, weights, torch.float32, int8=False).head[0]) == 2
        return Stored(config, weights, vocabulary) if complete else None
    except OSError, ValueError, KeyError, TypeError, AttributeError, SafetensorError:
        return None


def is_reader(config: dict[str, Any]) -> bool:
    return all("QuestionAnswering" in architecture for architecture in config.get("architectures") or [])


def _cached(name: str) -> Path:
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(found := try_to_load_from_cache(name, "config.json"), str):
        raise FileNotFoundError(name)
    return Path(found).parent


def _vocabulary(folder: Path, family: str) -> Vocabulary | None:
    """transformers builds most tokenizers anew from their settings, so `tokenizer.json` must agree with those."""
    settings = json.loads((folder / "tokenizer_config.json").read_bytes())
    text = (folder / "tokenizer.json").read_text(encoding="utf-8")
    try:
        tokenizer = Tokenizer.from_str(text)
    except Exception:  # tokenizers raises nothing more specific.
        return None
    kind = settings.get("tokenizer_class", family).lower().removesuffix("fast")
    if kind not in _AS_STORED:
        kind = kind.removesuffix("tokenizer")
    if kind in _WORD_PIECES:
        stored = [getattr(tokenizer.normalizer, key) for key in ("lowercase", "handle_chinese_chars", "strip_accents")]
        wanted = settings["do_lower_case"], settings.get("tokenize_chinese_chars", True), settings.get("strip_accents")
        agrees = stored == list(wanted) and tokenizer.encode("a", "b").type_ids[-1] == 1
    elif kind == "roberta":
        agrees = tokenizer.pre_tokenizer.add_prefix_space == settings.get("add_prefix_space", False)
        agrees &= tokenizer.normalizer is None and tokenizer.num_special_tokens_to_add(True) == 4
    else:
        agrees = kind in _AS_STORED
    typed = "token_type_ids" in settings.get("model_input_names", ["token_type_ids"] * (kind in ("bert", "electra")))
    return Vocabulary(tokenizer, typed, settings.get("model_max_length")) if agrees else None
