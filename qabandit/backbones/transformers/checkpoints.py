"""Open a pretrained model and its tokenizer, around the traps in `from_pretrained`."""

from pathlib import Path
from typing import Any, NamedTuple

import torch
from huggingface_hub import HfApi, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]
from safetensors import SafetensorError
from transformers import AutoModelForQuestionAnswering, AutoTokenizer, logging
from transformers.models.auto.tokenization_auto import get_tokenizer_config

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


def _open(name: str, local: bool) -> Pretrained:
    # A ranker's config asks for one label, and a checkpoint would keep its stored precision.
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
    saved_as_reader = all("QuestionAnswering" in architecture for architecture in model.config.architectures or [])
    return Pretrained(model.eval(), tokenizer, saved_as_reader and not loaded["missing_keys"])
