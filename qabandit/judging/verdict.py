"""What every comparison of two models ends in."""

from typing import Any, Literal

from pydantic import BaseModel

from qabandit.core.components import optional

type Verdict = Literal["better", "worse", "mixed", "cannot tell"]


class Scores(BaseModel, frozen=True):
    """One model's scores, from 0 to 100. Labelled questions give F1 and EM, and a log gives bounds on the rating."""

    f1: float | None = optional(None)
    em: float | None = optional(None)
    rating_at_least: float | None = optional(None)
    rating_at_most: float | None = optional(None)
    coverage: float | None = optional(None)
    questions: int
    answerable: Scores | None = optional(None)
    """This and `unanswerable` are there if the questions are of both kinds."""
    unanswerable: Scores | None = optional(None)
    also: dict[str, Scores] = optional({})
    """Those on the further test sets of `evaluation.also`."""

    def __getitem__(self, key: str) -> Any:
        """As in `summary.json`."""
        return self.model_dump()[key]

    @property
    def parts(self) -> dict[str, Scores]:
        """Under the names that `Comparison.parts` uses."""
        kinds = {"answerable": self.answerable, "unanswerable": self.unanswerable}
        return {name: scores for name, scores in kinds.items() if scores} | self.also

    def flattened(self) -> dict[str, float]:
        """The scores alone, and those of a further test set as in `home/f1`."""
        own = {name: value for name, value in self if isinstance(value, float)}
        return own | {f"{name}/{key}": v for name, part in self.also.items() for key, v in part.flattened().items()}


class Comparison(BaseModel, frozen=True):
    """A new model against an old one, with a 95% interval."""

    metric: str
    difference: float
    low: float
    high: float
    parts: dict[str, Comparison] = optional({})
    """The same for answerable and unanswerable questions apart, and for further test sets."""

    @property
    def fallen(self) -> list[str]:
        """The parts that clearly got worse."""
        return [name for name, part in self.parts.items() if part.verdict in ("worse", "mixed")]

    @property
    def verdict(self) -> Verdict:
        if self.high < 0:
            return "worse"
        if self.fallen:
            return "mixed"
        return "better" if self.low > 0 else "cannot tell"

    def __str__(self) -> str:
        interval = f"95% interval {self.low:+.1f} to {self.high:+.1f}"
        sentence = f"{self.metric} changed by {self.difference:+.1f} ({interval}): {self.verdict}"
        if self.verdict != "mixed":
            return sentence
        falls = [f"{name} ({self.parts[name].difference:+.1f})" for name in self.fallen]
        return f"{sentence}, with a clear fall in {' and '.join(falls)}"
