"""Saving and loading tensors and state."""

from pathlib import Path
from typing import Any

import torch

from qabandit.runs.files import replacing
from qabandit.runs.migrations import migrated_checkpoint
from qabandit.runs.summary import FORMAT


def save(path: Path, state: dict[str, Any], private: bool = False) -> None:
    """Atomic: if the disk fills up or the process dies, the earlier file stays."""
    with replacing(path, private) as partial, partial.open("wb") as file:
        try:
            torch.save(state, file)
        except RuntimeError as error:
            # Closing its archive, torch hides a failed write behind an error of its own.
            if isinstance(error.__context__, OSError):
                raise error.__context__ from None
            raise


def load(path: Path) -> dict[str, Any]:
    state: dict[str, Any] = torch.load(path, map_location="cpu", weights_only=True)
    return state


def save_run(path: Path, state: dict[str, Any], private: bool) -> None:
    save(path, state | {"format": FORMAT}, private)


def load_run(path: Path) -> dict[str, Any]:
    """Empty if there is no checkpoint yet."""
    return migrated_checkpoint(load(path)) if path.exists() else {}
