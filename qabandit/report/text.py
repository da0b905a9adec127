"""Short, printable forms of users' text."""

import re
from collections import Counter
from collections.abc import Iterable

# Control characters drive terminals and break XML, and a lone surrogate cannot be encoded.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def clipped(text: str, limit: int) -> str:
    return printable(text if len(text) <= limit else f"{text[: limit // 2]} … {text[-limit // 2 :]}")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def short_names(paths: Iterable[str], private: bool) -> dict[str, str]:
    """For each path, its shortest ending that no other has. If `private`, its last part, with a number if need be."""
    parts = {path: re.split(r"[/\\]", path.rstrip("/\\")) for path in paths}
    endings = {path: ["/".join(own[-n:]) for n in range(1, len(own) + 1)] for path, own in parts.items()}
    uses = Counter(ending for own in endings.values() for ending in own)
    if private:
        return {path: name + f" ({n})" * (uses[name] > 1) for n, (path, (name, *_)) in enumerate(endings.items(), 1)}
    return {path: next((ending for ending in own if uses[ending] == 1), path) for path, own in endings.items()}
