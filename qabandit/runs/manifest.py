"""`sweep.json`: the cells of a sweep, and what its grid gave each."""

import json
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from qabandit.core.errors import UserError
from qabandit.runs.folder import SWEEP

FORMAT = 1


class ListedCell(BaseModel):
    folder: str = ""
    """Relative to the sweep's."""
    settings: dict[str, Any] = {}
    """The value of each swept key."""
    labels: dict[str, str] = {}
    """Its choice on each linked axis."""


class Manifest(BaseModel):
    format: int = FORMAT
    axes: list[str]
    """The swept keys."""
    cells: list[ListedCell]

    @classmethod
    def read(cls, sweep: Path) -> Self:
        try:
            stored = json.loads((sweep / SWEEP).read_bytes())
            if stored["format"] > FORMAT:
                raise UserError(f"{sweep} was written by a newer qabandit (format {stored['format']}). Upgrade.")
            return cls.model_validate(stored)
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{sweep / SWEEP} is damaged. Run the sweep again to rewrite it.") from error
