"""What qabandit keeps beside a saved model, and what the `M` of `--model M` refers to."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from qabandit.core.dataset import fingerprint_of
from qabandit.core.errors import UserError
from qabandit.core.records import Question
from qabandit.registry.discovery import Registry, installed
from qabandit.runs.files import write_json, write_text
from qabandit.runs.folder import MODEL, RunFolder
from qabandit.runs.migrations import format_1_digests
from qabandit.runs.summary import FORMAT

CARD = "qabandit.json"
TRAINED_ON = "trained-on.txt"

# These describe one run or one machine, not the model.
_NOT_INHERITED = {"model", "device", "precision", "chunk_tokens", "packed", "tune", "lora_rank", "frozen_layers"}
# People keep such files beside a model, and they do not change it.
_NO_PART_OF_A_MODEL = {".csv", ".html", ".jsonl", ".lock", ".log", ".md"}


@dataclass(frozen=True)
class TrainedOn:
    """The questions that qabandit has trained a model and its ancestors on."""

    digests: frozenset[str] = frozenset()

    @classmethod
    def of(cls, model: str | None) -> Self:
        listing = model and Path(model_location(model)) / TRAINED_ON
        return cls(frozenset(listing.read_text().split())) if listing and listing.is_file() else cls()

    def __contains__(self, question: object) -> bool:
        if not (self.digests and isinstance(question, Question)):
            return False
        return not self.digests.isdisjoint([*question.digests, *format_1_digests(question)])


def model_location(model: str) -> str:
    """A run folder stands for its `model/`."""
    folder = RunFolder(Path(model))
    if not folder.exists:
        return model
    if not (folder.path / MODEL).is_dir():
        raise UserError(f"The run {model} has no model yet: its status is '{folder.summary().status}'.")
    return str(folder.path / MODEL)


def model_fingerprint(model: str | None) -> str | None:
    """Changes with the files of a model folder. None for a hub name."""
    if not model or not (folder := Path(model_location(model))).is_dir():
        return None
    hashes = []
    for path in sorted(folder.glob("[!.]*")):
        if path.is_file() and path.suffix not in _NO_PART_OF_A_MODEL:
            with path.open("rb") as file:
                hashes.append((path.name, hashlib.file_digest(file, "sha256").hexdigest()))
    return fingerprint_of(hashes)


def saved_backbone(model: str | None) -> dict[str, Any]:
    """The backbone block that a model was saved with. Empty for a model that qabandit did not save."""
    card = model and Path(model_location(model)) / CARD
    if not card or not card.is_file():
        return {}
    try:
        stored = json.loads(card.read_bytes())
        if stored["format"] > FORMAT:
            raise UserError(f"{model} was saved by a newer qabandit (format {stored['format']}). Upgrade.")
        return dict(stored["backbone"])
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{card} is damaged. Restore it, or delete it to open the model with defaults.") from error


def backbone_block(model: str, registry: Registry | None = None) -> dict[str, Any]:
    """The recipe block for a hub name, a model folder, a run folder or a backbone's own name, such as `lexical`."""
    registry = registry or installed()
    if not Path(model).exists() and model in registry.names("backbone"):
        return {"use": model}
    use = saved_backbone(model).get("use", "transformers")
    if use not in registry.names("backbone"):
        # A model folder may come from anyone, so it never gets to name the code that runs.
        raise UserError(
            f"'{model}' was saved by the backbone '{use}', which is not installed. "
            f"If a file defines it, add 'plugins=[FILE.py]'.{registry.failures}"
        )
    return {"use": use, "model": model}


def write_card(folder: Path, backbone: Mapping[str, Any], digests: Iterable[str]) -> None:
    inherited = {key: value for key, value in backbone.items() if key not in _NOT_INHERITED}
    write_json(folder / CARD, {"format": FORMAT, "backbone": inherited})
    write_text(folder / TRAINED_ON, "".join(f"{digest}\n" for digest in sorted(digests)))
