"""What every comparison of two models ends in."""

from typing import Literal

from pydantic import BaseModel

from qabandit.core.components import optional

type Verdict = Literal["better", "worse", "mixed", "cannot tell"]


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
