"""The change in mean rating from one model to another, on the same log."""

from dataclasses import dataclass

import numpy as np

from qabandit.judging.estimate import Range, bounds
from qabandit.judging.evidence import Evidence, alike
from qabandit.judging.intervals import Floats, lower_limit
from qabandit.judging.support import missing_support


@dataclass(frozen=True)
class Difference:
    value: float
    """With only bounds, the least change that they allow."""
    interval: Range
    changed: int
    """The rated interactions that the two models answer differently."""
    reason: str | None
    """Why only bounds are possible."""


def difference(old: Evidence, new: Evidence) -> Difference:
    """Paired: where the models answer alike, the change is 0 whatever the rating."""
    if old.overruled or new.overruled:
        old, new = old.unweighted(), new.unweighted()
    changed = np.array([not alike(*answers) for answers in zip(old.answers, new.answers, strict=True)])

    def lead(winner: Evidence, loser: Evidence) -> Floats:
        """1 more than the winner's lead, with every unknown rating counted against it. Never negative."""
        return np.where(changed, winner.right + loser.wrong, 1.0)

    gain, loss = lead(new, old), lead(old, new)
    low, high = np.clip(sorted([lower_limit(gain, new.units) - 1, 1 - lower_limit(loss, new.units)]), -1, 1).tolist()
    reason = missing_support(new) or missing_support(old)
    if reason:
        # By the two models' own bounds, which one lucky draw with a huge weight cannot close.
        before, after = bounds(old), bounds(new)
        value = float(np.median([after.low - before.high, 0, after.high - before.low]))
        low, high = min(low, value), max(high, value)
    else:
        value = float(np.clip((gain.mean() - loss.mean()) / 2, low, high))
    return Difference(value, Range(low, high), int(changed.sum()), reason)
