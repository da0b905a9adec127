"""Checks that every kind of component takes."""

import inspect
import sys
import traceback
from functools import cache
from pathlib import Path
from typing import Any

from qabandit.core.errors import UserError
from qabandit.kit.checks.expectations import Breach, Checks, expect
from qabandit.kit.checks.processes import in_new_process
from qabandit.registry.blocks import Block
from qabandit.registry.discovery import Registry
from qabandit.registry.kinds import flaw_of


def _loads(block: Block) -> None:
    try:
        implementation = block.load()
    except UserError as error:
        raise Breach(str(error)) from None
    if inspect.isclass(implementation) and (flaw := flaw_of(block.entry.kind, implementation)):
        raise Breach(flaw)


def _registers_without_torch(block: Block) -> None:
    entry = block.entry
    place = _torch_import(entry.package, entry.version if entry.from_file else None)
    expect(
        not place,
        f"{place} imports torch while the plugin registers, which slows `validate` and `plugins` by seconds. "
        'Import it inside the method or under TYPE_CHECKING, or register the implementation as "module:Class".',
    )


@cache
def _torch_import(package: str, file_version: str | None) -> str | None:
    place: str | None = in_new_process(_find_torch_import, package, file_version is not None)
    return place


class _TorchImported(BaseException):
    """Not an `Exception`, which the registry would take for a broken plugin."""


def _find_torch_import(package: str, from_file: bool) -> str | None:
    """Register this plugin alone. Returns the line of it, if any, that leads to an import of torch."""

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "import" and arguments[0].partition(".")[0] == "torch":
            raise _TorchImported

    sys.addaudithook(watch)
    try:
        Registry([Path(package)] if from_file else [], packages=[package])
    except _TorchImported as stopped:
        frames = traceback.extract_tb(stopped.__traceback__)
        theirs = [frame for frame in frames if frame.name == "<module>" or frame.name.startswith("qabandit_")]
        return f"{theirs[0].filename}:{theirs[0].lineno}" if theirs else package
    return None


CHECKS: Checks = {"loads": _loads, "no torch at registration": _registers_without_torch}
