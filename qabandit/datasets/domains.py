"""The command line's DOMAIN and DATA arguments."""

import os
from typing import Any

from qabandit.core.errors import UserError, suggest
from qabandit.datasets.options import MRQA_DOMAINS
from qabandit.registry.discovery import Registry


def domain_block(text: str, registry: Registry) -> dict[str, Any]:
    """The recipe's `dataset` block for a path, an MRQA domain, a registered dataset or hub:OWNER/NAME."""
    # Path.exists raises on a name that is too long.
    if os.path.exists(os.path.expanduser(text)):  # noqa: PTH110, PTH111
        return {"use": "files", "path": text}
    if text.lower() in MRQA_DOMAINS:
        return {"use": "mrqa", "domain": text.lower()}
    names = registry.names("dataset")
    if text in names:
        return {"use": text}
    if text.startswith("hub:"):
        return {"use": "hub", "name": text.removeprefix("hub:")}
    choices = {*MRQA_DOMAINS, *names} - {"files", "hub", "mrqa", "phases"}
    failures = "".join(f" The plugin {package} failed to load: {why}" for package, why in registry.broken.items())
    raise UserError(
        f"'{text}' is not a known domain, and no such file or folder exists. {suggest(text, choices)} "
        f"For a Hugging Face dataset, write hub:OWNER/NAME.{failures}"
    )
