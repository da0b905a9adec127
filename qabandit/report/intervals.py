"""Intervals that allow for both the choice of questions and the choice of seeds."""

from collections.abc import Sequence
from math import hypot, sqrt
from statistics import fmean, stdev

import numpy as np
import pandas as pd

from qabandit.core.statistics import paired_interval
from qabandit.judging.verdict import Comparison
from qabandit.report.runs import Run

REGRET_STRETCHES = 20


def change_over_seeds(runs: Sequence[Run]) -> Comparison:
    """The final models against the initial ones."""
    own = _pooled([run.summary.comparison for run in runs if run.summary.comparison])
    paired = _paired([(run, run) for run in runs], "initial") if runs[1:] else None
    return paired.model_copy(update={"parts": own.parts}) if paired else own


def f1_lead(pairs: Sequence[tuple[Run, Run]]) -> Comparison | None:
    """The final F1 of each run minus that of its rival."""
    return _paired(pairs, "final")


def regret_lead(pairs: Sequence[tuple[Run, Run]]) -> Comparison | None:
    """Each seed has a stream of its own. With only one, equal stretches of that stream stand in for the seeds."""
    curves = [run.curve("cumulative_regret") for pair in pairs for run in pair]
    stretches = min(REGRET_STRETCHES, min(map(len, curves), default=0) - 1)
    if stretches * len(pairs) < 2:
        return None
    regrets = []
    for x, y in (curve.to_numpy().T for curve in curves):
        regrets.append(np.diff(np.interp(np.linspace(0, x[-1], stretches + 1), x, y)) * stretches / x[-1])
    leads = np.subtract(regrets[::2], regrets[1::2])
    return widened("Regret", (leads.mean(axis=1) if pairs[1:] else leads[0]).tolist(), leads.mean(), leads.mean())


def widened(metric: str, differences: Sequence[float], low: float, high: float) -> Comparison:
    """Widen an interval over questions by Student's interval over each seed's difference, adding in quadrature.

    Resampling the seeds would be simpler, but with three of them a bootstrap is far too narrow.
    """
    mean, margin = fmean(differences), 0.0
    if differences[1:]:
        from scipy.special import stdtrit  # Slow to import, and a single run's report does not need it.

        margin = stdtrit(len(differences) - 1, 0.975) * stdev(differences) / sqrt(len(differences))
    low, high = mean - hypot(mean - low, margin), mean + hypot(high - mean, margin)
    return Comparison(metric=metric, difference=mean, low=round(low, 9), high=round(high, 9))


def _pooled(own: Sequence[Comparison]) -> Comparison:
    """For want of answers to pair, the runs' own margins stand in. The margin of their mean can only be narrower."""
    low, high = fmean(each.low for each in own), fmean(each.high for each in own)
    names = dict.fromkeys(name for each in own for name in each.parts)
    parts = {name: _pooled([each.parts[name] for each in own if name in each.parts]) for name in names}
    return widened(own[0].metric, [each.difference for each in own], low, high).model_copy(update={"parts": parts})


def _paired(pairs: Sequence[tuple[Run, Run]], when: str) -> Comparison | None:
    """None unless all answered the same questions. Seeds share those, so they are resampled only once."""
    first = pairs[0][0].answers
    if any(run.answers.empty or not run.answers.question.equals(first.question) for pair in pairs for run in pair):
        return None
    differences = pd.concat([run.answers.final - rival.answers[when] for run, rival in pairs], axis=1)
    _, low, high = paired_interval(differences.mean(axis=1).tolist(), first.passage.tolist())
    return widened("F1", differences.mean().tolist(), low, high)
