"""Reports on runs and sweeps. They read run folders alone: no torch, no plugin and no dataset."""

from collections.abc import Sequence
from pathlib import Path


def write_report(
    paths: Sequence[Path], out: Path, passages: bool = True, exports: bool = False, baseline: str | None = None
) -> str:
    """Write one page and, with `exports`, its tables and figures beside it. Returns its finding and main tables."""
    from qabandit.report.page import write_page  # Matplotlib and pandas are slow to import.
    from qabandit.report.study import Study

    return write_page(Study(paths, passages, baseline), out, exports)
