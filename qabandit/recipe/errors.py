"""Validation that reports every mistake at once, each with the place where it was made."""

from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError

from qabandit.core.components import Kind, Options
from qabandit.core.errors import UserError
from qabandit.registry.blocks import Block, resolve
from qabandit.registry.discovery import Registry

Location = tuple[int | str, ...]
Locate = Callable[[Location], str | None]

# A message repeats the wrong value, which may be most of a file.
_LONGEST_LINE = 1000


def validated[OptionsT: Options](
    options: type[OptionsT], mapping: Mapping[str, Any], registry: Registry | None = None, locate: Locate | None = None
) -> OptionsT:
    try:
        return options.model_validate(mapping, context=registry)
    except ValidationError as invalid:
        raise _explain(invalid, locate) from None


def validated_block(kind: Kind, value: object, registry: Registry | None = None) -> Block:
    try:
        return resolve(kind, value, registry)
    except ValidationError as invalid:
        raise _explain(invalid) from None


def _explain(invalid: ValidationError, locate: Locate | None = None) -> UserError:
    lines = []
    for error in invalid.errors():
        parts = (locate(error["loc"]) if locate else None, ".".join(map(str, error["loc"])), error["msg"])
        line = ": ".join(part for part in parts if part)
        lines.append(line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}...")
    return UserError(lines[0] if len(lines) == 1 else "\n  ".join([f"{len(lines)} mistakes:", *lines]))
