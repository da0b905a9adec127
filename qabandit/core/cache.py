"""Where qabandit keeps what it can fetch or make again."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from qabandit.core.errors import UserError


def cache_folder() -> Path:
    return Path(os.environ.get("QABANDIT_CACHE") or user_cache_path("qabandit")).expanduser()


@contextmanager
def writing_to_cache(path: Path) -> Iterator[None]:
    """Say what to do if it cannot be written."""
    try:
        yield
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error}. Set QABANDIT_CACHE to another folder.") from error
