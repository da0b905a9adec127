"""Open a pretrained model and its tokenizer, around the traps in `from_pretrained`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch
from huggingface_hub import HfApi, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]
from safetensors import SafetensorError
from tokenizers import Tokenizer
from transformers import AutoModelForQuestionAnswering, AutoTokenizer, logging
from transformers.models.auto.tokenization_auto import get_tokenizer_config

from qabandit.backbones.transformers.bert import Size
from qabandit.backbones.transformers.forward import first_position
from qabandit.backbones.transformers.stored import is_reader
from qabandit.backbones.transformers.windows import Vocabulary
from qabandit.core.errors import UserError

HUB_TIMEOUT_SECONDS = 10


class Pretrained(NamedTuple):
    model: Any
    tokenizer: Any
    has_answer_head: bool


def open_pretrained(name: str) -> Pretrained:
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        if Path(name).is_dir():
            return _open(name, local=True)
        validate_repo_id(name)
        if isinstance(try_to_load_from_cache(name, "config.json"), str):
            try:
                return _open(name, local=True)
            except OSError, ValueError:
                pass  # Only part of it is cached.
        _check_hub_has(name)
        return _open(name, local=False)
    except HFValidationError:
        raise UserError(f"The model '{name}' is neither a folder nor a name on the Hugging Face hub.") from None
    except (OSError, ValueError, SafetensorError) as error:
        raise UserError(f"Cannot open the model '{name}': {str(error).splitlines()[0]}") from error


def vocabulary_of(tokenizer: Any) -> Vocabulary:
    """With a copy of the tokenizer, so that the one that is saved keeps its settings."""
    copied = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    return Vocabulary(copied, "token_type_ids" in tokenizer.model_input_names, tokenizer.model_max_length)


def size_of(model: Any) -> Size:
    config = model.config
    positions = getattr(config, "max_position_embeddings", 512) - first_position(model)
    return Size(config.num_hidden_layers, config.hidden_size, positions)


def _check_hub_has(name: str) -> None:
    """One request with a short limit, since `from_pretrained` retries every file for long when there is no network."""
    try:
        HfApi().get_hf_file_metadata(url=hf_hub_url(name, "config.json"), timeout=HUB_TIMEOUT_SECONDS)
    except HfHubHTTPError as error:
        raise UserError(
            f"The model '{name}' is not a folder here, and the Hugging Face hub does not serve it "
            f"(HTTP {error.response.status_code}). Check the spelling, or log in if it is private."
        ) from error
    except Exception as error:  # The hub client passes on the errors of whichever HTTP library it uses.
        raise UserError(
            f"The model '{name}' is not a folder or in the cache, and the Hugging Face hub cannot be reached: {error}"
        ) from error


@contextmanager
def _no_conversion() -> Iterator[None]:
    """For a `pytorch_model.bin`, transformers would start a thread that asks the hub to convert it, on every load."""
    switch = "DISABLE_SAFETENSORS_CONVERSION"
    ours = switch not in os.environ
    os.environ.setdefault(switch, "1")
    try:
        yield
    finally:
        if ours:
            os.environ.pop(switch, None)


def _open(name: str, local: bool) -> Pretrained:
    # A ranker's config asks for one label, and a checkpoint would keep its stored precision.
    with _no_conversion():
        model, loaded = AutoModelForQuestionAnswering.from_pretrained(
            name,
            num_labels=2,
            dtype=torch.float32,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
            local_files_only=local,
        )
    tokenizer: Any = AutoTokenizer.from_pretrained(name, local_files_only=local)
    if not tokenizer.is_fast or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("it has no fast tokenizer, which character offsets need. Save one into its folder.")
    # With no tokenizer config, BertTokenizer lower-cases even a cased vocabulary, such as SpanBERT's.
    lowers_cased = getattr(tokenizer, "do_lower_case", False) and tokenizer.backend_tokenizer.token_to_id("The")
    if lowers_cased and "do_lower_case" not in get_tokenizer_config(name, local_files_only=local):
        tokenizer = AutoTokenizer.from_pretrained(name, do_lower_case=False, local_files_only=local)
    return Pretrained(model.eval(), tokenizer, is_reader(model.config.to_dict()) and not loaded["missing_keys"])
