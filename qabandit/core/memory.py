"""The process's memory: keeping it for reuse, and running out of it."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

from qabandit.core.errors import RunStopped

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -2, -3, -8


def keep_freed_memory() -> None:
    """Stop glibc from returning large blocks at once, or each step would fault its activations in anew.

    It changes the whole process, so only the command line and a sweep's workers call it.
    """
    if platform.system() == "Linux" and platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_ARENA_MAX, 1)
        mallopt(_MMAP_THRESHOLD, 2**25)
        mallopt(_TRIM_THRESHOLD, 2**31 - 1)
        mallopt(_TOP_PAD, 2**26)


@contextmanager
def explaining_shortage(chunk_tokens: int) -> Iterator[None]:
    """Turn the way each device runs out of memory into advice."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not ("out of memory" in str(error) or "CPUAllocator" in str(error)):
            raise
        raise RunStopped(
            f"There is not enough memory to read {chunk_tokens:,} tokens at once. Try "
            f"backbone.chunk_tokens={max(chunk_tokens // 4, 16)}, with --resume if this was a run."
        ) from error
