"""`summary.json`: what a run did and how it ended."""

from typing import Any, Literal

from pydantic import BaseModel

from qabandit.judging.verdict import Comparison, Verdict

FORMAT = 1


class Summary(BaseModel):
    format: int = FORMAT
    status: Literal["running", "interrupted", "failed", "complete"] = "running"
    error: str | None = None
    synthetic: bool = False
    """Whether the data was generated."""
    initial: dict[str, Any] | None = None
    """Scores after the warm start: `f1`, `em` and `questions`, and the same under `answerable` and `unanswerable`
    if there are both. A run judged on a held-out log has an estimate here, and no `f1`."""
    final: dict[str, Any] | None = None
    comparison: Comparison | None = None
    verdict: Verdict | None = None
    interactions: int = 0
    rated: int = 0
    regret: float | None = None
    """The mean of 1 - clean rating. Unknown for a real log."""
    questions_per_second: float | None = None
    seconds: dict[str, float] = {}
    notes: list[str] = []
    """Sentences for the reader: what was left out, and what the learner noticed."""
    counts: dict[str, dict[str, int]] = {}
    """Rows that were `repaired` or `skipped`, by reason."""
    versions: dict[str, str] = {}
    device: str = ""
    precision: str = ""
    fingerprints: dict[str, str] = {}
    """Of each part of the data, and of each plugin file."""
