"""Run a function in a new interpreter, for what this one's imports and hash seed would hide."""

import json
import os
import pkgutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from qabandit.core.components import Kind
from qabandit.kit.checks.expectations import expect
from qabandit.registry.blocks import Block, entries_in, resolve
from qabandit.registry.discovery import Registry

_PROGRAM = """
import json, pkgutil, sys
function, arguments = json.load(sys.stdin)
print("", json.dumps(pkgutil.resolve_name(function)(*arguments)), sep="\\n")
"""


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """The arguments and the result travel as JSON."""
    hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    child = subprocess.run(
        [sys.executable, "-P", "-c", _PROGRAM],
        input=json.dumps([_name(function), arguments]),
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": hash_seed},
        capture_output=True,
        text=True,
    )
    last_words = child.stderr.strip().rpartition("\n")[2]
    expect(child.returncode == 0, f"In a new process, it fails: {last_words}")
    return json.loads(child.stdout.splitlines()[-1])


def with_block_in_new_process(function: Callable[[Block], Any], block: Block) -> Any:
    files = sorted({entry.package for entry in entries_in(block) if entry.from_file})
    return in_new_process(_with_block, _name(function), block.entry.kind, block.to_mapping(), files)


def _with_block(function: str, kind: Kind, mapping: dict[str, Any], files: list[str]) -> Any:
    return pkgutil.resolve_name(function)(resolve(kind, mapping, Registry(map(Path, files))))


def _name(function: Callable[..., Any]) -> str:
    return f"{function.__module__}:{function.__name__}"
