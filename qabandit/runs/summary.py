"""`summary.json`: what a run did and how it ended."""

from typing import Literal

from pydantic import BaseModel

from qabandit.core.components import optional
from qabandit.judging.verdict import Comparison, Scores, Verdict

FORMAT = 2
POOR_RECALL = 20


class PhaseSummary(BaseModel):
    """One stretch of a stream whose dataset changes."""

    name: str
    start: int
    interactions: int
    regret: float


class Recall(BaseModel):
    """How often the retriever found a test question's own passage, from 0 to 100."""

    recall: float
    """Among the passages that the model read."""
    recall_first: float
    passages: int
    """The size of the collection."""

    def __str__(self) -> str:
        found = f"{self.recall:.1f}% of the questions, and put it first for {self.recall_first:.1f}%"
        hint = " Retrieval needs questions that say which passage they mean." * (self.recall < POOR_RECALL)
        return f"Recall: among {self.passages:,} passages, the retriever found the right one for {found}.{hint}"


class Summary(BaseModel):
    format: int = FORMAT
    status: Literal["running", "interrupted", "failed", "complete"] = "running"
    error: str | None = None
    synthetic: bool = False
    """Whether the data was generated."""
    initial: Scores | None = None
    """Of the starting model: in a simulation after the warm start, and on a real log as it was given."""
    final: Scores | None = None
    comparison: Comparison | None = None
    verdict: Verdict | None = None
    interactions: int = 0
    rated: int = 0
    effort: dict[str, int] = {}
    """Questions `asked` about, the `answers_read` for them, and the `ratings`, `picks` and `corrections` given."""
    regret: float | None = None
    """The mean of 1 - clean rating. Unknown for a real log."""
    phases: list[PhaseSummary] = optional([])
    retrieval: Recall | None = optional(None)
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
    """Of each part of the data, of the starting `model` if it is a folder, and of each plugin file."""
