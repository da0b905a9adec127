"""Files that a user names and whose format has no room for a mark: replace only what qabandit wrote there."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from qabandit.core.errors import UserError
from qabandit.runs.files import write_json


def check_replaceable(path: Path) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise UserError(f"Cannot write to {path}. Name a new file in an existing folder.")
    if path.is_symlink() or (path.exists() and not (path.is_file() and _receipt(path).exists())):
        raise UserError(f"{path} exists, and this command did not write it as it is now. Name a new file.")


def write_output(path: Path, value: object) -> None:
    check_replaceable(path)
    write_json(path, value)
    with suppress(OSError):  # Without a receipt, the next write is refused.
        receipt = _receipt(path)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def _receipt(path: Path) -> Path:
    """An empty file whose name stands for this content at this place."""
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, lambda: hashlib.sha256(os.fsencode(path.resolve())))
    return user_state_path("qabandit") / "written" / digest.hexdigest()
