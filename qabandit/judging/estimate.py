"""One model's mean rating: a point where the log supports one, and bounds always."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from qabandit.judging.evidence import Evidence
from qabandit.judging.intervals import Floats, lower_limit, standard_error
from qabandit.judging.support import FEW_EFFECTIVE_RATINGS, missing_support

Z = 1.96
HEAVIEST_SHARE, HARMLESS_WEIGHT = 0.05, 10


@dataclass(frozen=True)
class Range:
    low: float
    high: float

    def including(self, *values: float) -> Range:
        """Stretched to hold these values, but no further than ratings go."""
        ends = np.clip([self.low, self.high, *values], 0, 1)
        return Range(float(ends.min()), float(ends.max()))


@dataclass(frozen=True)
class Point:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Estimate:
    """What `estimate --json` prints. docs/estimate.md describes each field."""

    method: Literal["ips", "bounds"]
    reason: str | None
    interval: Range
    bounds: Range
    ips: Point | None
    snips: Point | None
    effective_sample_size: float
    mean_weight: float
    coverage: float
    agreement: float
    logged_rating: float
    interactions: int
    rated: int
    notes: list[str]
    trained_on: int = 0


def estimate(evidence: Evidence, silent: int = 0) -> Estimate:
    """`silent` counts the log's unrated interactions."""
    reason = missing_support(evidence)
    known = bounds(evidence)
    limits = Range(lower_limit(evidence.right, evidence.units), 1 - lower_limit(evidence.wrong, evidence.units))
    interval = limits.including(known.low, known.high)
    ips = snips = None
    if reason is None:
        weights, ratings = evidence.weights, evidence.ratings
        ips = _point(float(evidence.right.mean()), evidence.right, evidence, interval)
        value = float(np.average(ratings, weights=weights))
        snips = _point(value, weights * (ratings - value) / weights.mean(), evidence, interval)
        interval = Range(snips.low, snips.high)
    rated = len(evidence.rated)
    return Estimate(
        method="bounds" if reason else "ips",
        reason=reason,
        interval=interval,
        bounds=known,
        ips=ips,
        snips=snips,
        effective_sample_size=evidence.effective_size,
        mean_weight=float(evidence.weights.mean()),
        coverage=float(evidence.covered.mean()),
        agreement=float(1 - np.abs(evidence.covered - evidence.ratings).mean()),
        logged_rating=float(evidence.ratings.mean()),
        interactions=rated + silent,
        rated=rated,
        notes=_notes(evidence, silent, is_point=reason is None),
    )


def bounds(evidence: Evidence) -> Range:
    """The value if every answer that the log cannot speak for is wrong, and if every one is right."""
    # Cutting a weight only widens them, where one lucky draw would otherwise close them.
    weights = np.minimum(evidence.weights, max(HEAVIEST_SHARE * len(evidence.rated), HARMLESS_WEIGHT))
    total = max(float(weights.sum()), len(weights))
    low = float(weights @ evidence.ratings) / total
    return Range(low, low).including(low + 1 - float(weights.sum()) / total)


def silence_note(silent: int) -> str:
    return (
        f"Left out: {silent:,} unrated interactions. That assumes that whether a user rates does not depend on the "
        "answer. If unhappy users rate more often, the true rating is higher."
    )


def _point(value: float, influence: Floats, evidence: Evidence, safe: Range) -> Point:
    """The textbook interval misses when rare large weights went undrawn, so it is stretched to hold the safe one."""
    margin = Z * standard_error(influence, evidence.units)
    interval = safe.including(value - margin, value + margin)
    return Point(value, interval.low, interval.high)


def _notes(evidence: Evidence, silent: int, is_point: bool) -> list[str]:
    notes = []
    if silent:
        notes.append(silence_note(silent))
    if is_point and evidence.effective_size < FEW_EFFECTIVE_RATINGS:
        notes.append("Few ratings carry the weight. Go by the interval, not by the point.")
    return notes
