"""Means over seeds, and intervals that allow for both the choice of questions and the choice of seeds."""

from collections.abc import Mapping, Sequence
from math import hypot, sqrt
from statistics import fmean, stdev

from qabandit.core.statistics import paired_interval
from qabandit.judging.verdict import Comparison
from qabandit.report.runs import Run


def mean_and_spread(values: Sequence[float]) -> tuple[float, float | None]:
    """The spread is the sample standard deviation, which one value does not have."""
    return fmean(values), stdev(values) if len(values) > 1 else None


def change_over_seeds(runs: Sequence[Run]) -> Comparison:
    """The final models against the initial ones."""
    own = [run.summary.comparison for run in runs if run.summary.comparison]
    if len(own) == 1:
        return own[0]
    changes = [{name: scored.final - scored.initial for name, scored in run.questions.items()} for run in runs]
    if paired := _paired(changes, runs[0]):
        return paired
    # With no answers to pair, the runs' own margins stand in. The margin of their mean can only be narrower.
    low, high = fmean(each.low for each in own), fmean(each.high for each in own)
    return with_seed_variation(own[0].metric, [each.difference for each in own], low, high)


def lead_over(runs: Sequence[Run], rivals: Sequence[Run]) -> Comparison | None:
    """The final F1 of each run against that of its rival. None unless all answered the same questions."""
    if any(run.questions.keys() != rival.questions.keys() for run, rival in zip(runs, rivals, strict=True)):
        return None
    leads = [
        {name: scored.final - rival.questions[name].final for name, scored in run.questions.items()}
        for run, rival in zip(runs, rivals, strict=True)
    ]
    return _paired(leads, runs[0])


def with_seed_variation(metric: str, differences: Sequence[float], low: float, high: float) -> Comparison:
    """Widen an interval over questions by Student's interval over each seed's difference, adding in quadrature.

    Resampling the seeds would be simpler, but with three of them a bootstrap is far too narrow.
    """
    mean, spread = mean_and_spread(differences)
    margin = 0.0
    if spread:
        from scipy.special import stdtrit  # Slow to import, and a single run's report does not need it.

        margin = float(stdtrit(len(differences) - 1, 0.975)) * spread / sqrt(len(differences))
    low, high = mean - hypot(mean - low, margin), mean + hypot(high - mean, margin)
    return Comparison(metric=metric, difference=mean, low=round(low, 9), high=round(high, 9))


def _paired(seeds: Sequence[Mapping[str, float]], run: Run) -> Comparison | None:
    """From each seed's difference on each question. Seeds share their questions, so these are resampled only once."""
    if not seeds[0] or any(seed.keys() != seeds[0].keys() for seed in seeds):
        return None
    means = [fmean([seed[name] for seed in seeds]) for name in run.questions]
    _, low, high = paired_interval(means, [scored.passage for scored in run.questions.values()])
    return with_seed_variation("F1", [fmean(seed.values()) for seed in seeds], low, high)
