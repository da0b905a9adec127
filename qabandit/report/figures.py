"""The figures that a study's settings call for."""

from collections.abc import Iterator, Sequence
from statistics import stdev

import numpy as np
import pandas as pd
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from qabandit.report.canvas import FAINT, STYLE, Chart
from qabandit.report.settings import DATASET, EXAMPLES, FEW_SHOT, LOG, MODEL, NOISE, SOURCE, heading, shown
from qabandit.report.study import Study, alike, split
from qabandit.report.text import clipped
from qabandit.runs.summary import PhaseSummary

MOST_POINTS = 120
MOST_MARKERS = 15
MOST_TICKS = 8
RATING_STRETCHES = 10


def charts(study: Study) -> list[Chart]:
    with style.context(STYLE):
        found = [*_adaptation(study), *_curves(study), *_responses(study), *_sensitivity(study)]
    return [chart for chart in found if chart.figure.axes]


def _curves(study: Study) -> Iterator[Chart]:
    yield _lines(study, Chart("learning-curves", "Learning curve", "F1 on held-out questions."), "F1", "f1")
    for name in dict.fromkeys(name for run in study.runs if run.summary.final for name in run.summary.final.also):
        chart = Chart(f"learning-curves-{name}", f"Learning curve on {clipped(name, 60)}", "F1 on a further test set.")
        yield _lines(study, chart, f"F1 on {clipped(name, 30)}", f"{name}/f1")
    caption = "The lines count the answers that nobody rated as all wrong and as all right."
    chart = Chart("rating-bounds", "Bounds on the rating", caption)
    yield _lines(study, chart, "Rating on the held-out log", "rating_at_least", "rating_at_most")
    caption = "The sum of 1 - rating, before any noise: the wrong answers that users met."
    yield _lines(study, Chart("regret", "Cumulative regret", caption), "Cumulative regret", "cumulative_regret")
    # Several of these rough lines would hide one another, and a real log's ratings are of another model's answers.
    if len(study.groups) == 1 and LOG not in study.groups[0].settings:
        caption = "The mean rating that users gave, in equal stretches of the stream."
        yield _lines(study, Chart("ratings", "Ratings", caption), "Mean rating", "rating")


def _lines(study: Study, chart: Chart, label: str, *values: str) -> Chart:
    """One value along the stream with its spread over seeds, or two that are bounds. Blank if no run has them."""
    chart.curves = {run: curve for group in study.groups for run in group.runs if len(curve := run.curve(*values)) > 1}
    groups = [group for group in study.groups if chart.curves.keys() & group.runs]
    for axes, panel in chart.panels(study, groups, "Interactions", label) if groups else []:
        for (group, *_), look in panel:
            seeds = [chart.curves[run] for run in group.runs if run in chart.curves]
            count = min(RATING_STRETCHES if values == ("rating",) else MOST_POINTS, *map(len, seeds))
            # Point by point, not by position: a replay makes a curve rise with no new interaction.
            points = pd.concat(_shortened(curve, count) for curve in seeds).groupby(level=0)
            mean, spread = points.mean(), points.std().fillna(0) * (len(values) == 1)
            axes.plot(mean.interactions, mean[list(values)], **look, markevery=None if count <= MOST_MARKERS else [])
            low, high = (mean - spread)[values[0]], (mean + spread)[values[-1]]
            axes.fill_between(mean.interactions, low, high, color=look["color"], alpha=0.14, linewidth=0)
        _mark_stream(axes, [phase for (group, *_), _ in panel for phase in group.runs[0].summary.phases])
    if len(chart.curves) > len(groups) and len(values) == 1:
        chart.caption += " Lines are means over seeds, and bands one standard deviation."
    return chart


def _shortened(curve: pd.DataFrame, count: int) -> pd.DataFrame:
    """Ratings are averaged in stretches, since single batches are rough. Other curves keep both of their ends."""
    if "rating" in curve:
        return curve.groupby(np.arange(len(curve)) * count // len(curve)).mean()
    return curve.iloc[np.linspace(0, len(curve) - 1, count).round().astype(int)].reset_index(drop=True)


def _mark_stream(axes: Axes, phases: Sequence[PhaseSummary]) -> None:
    """Round ticks, and a line with its name where a phase begins."""
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 2.5, 5, 10]))
    if axes.get_xlim()[1] >= 10_000:
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    for start, names in alike((phase.start, clipped(phase.name, 24)) for phase in phases).items():
        axes.axvline(start, color=FAINT, linewidth=0.7, linestyle=":")
        label, top = " or ".join(dict.fromkeys(names)), axes.get_xaxis_transform()
        axes.annotate(label, (start, 1), (3, 0), top, "offset points", va="top", color=FAINT)
        axes.margins(y=0.14)


def _responses(study: Study) -> Iterator[Chart]:
    """How the final score responds to each setting that is a number."""
    for key in study.keys:
        groups = [group for group in study.labelled if isinstance(group.settings.get(key), int | float)]
        if len(split(groups, [other for other in study.keys if other != key])) == len(groups):
            continue
        label = {NOISE: "Ratings flipped", EXAMPLES: "Warm-start examples"}.get(key, heading(key))
        caption = "The final F1, with one standard deviation over seeds. Hollow points are the starting models."
        chart = Chart("noise", "Noise", caption) if key == NOISE else Chart(f"by-{key}", label, caption)
        groups.sort(key=lambda group: group.settings[key])
        ticks = list(dict.fromkeys(group.settings[key] for group in groups))
        for axes, panel in chart.panels(study, groups, label, "F1", along=[key]):
            for series, look in panel:
                x, after = [group.settings[key] for group in series], [group.f1() for group in series]
                axes.plot(x, [group.f1("initial") for group in series], "o:", color=FAINT, linewidth=0.8, mfc="white")
                axes.plot(x, after, **look)
                spreads = [stdev(group.scores("final")) if group.runs[1:] else 0 for group in series]
                axes.errorbar(x, after, spreads, fmt="none", color=look["color"], elinewidth=0.8, capsize=2)
            axes.set_xscale("log" if key != NOISE and 0 < 8 * ticks[0] <= ticks[-1] else "linear")
            marked = ticks[:: 1 + (len(ticks) - 1) // MOST_TICKS]
            axes.set_xticks(marked, [shown(key, tick) for tick in marked])
            axes.minorticks_off()
        yield chart


def _sensitivity(study: Study) -> Iterator[Chart]:
    settings = split(study.labelled, [key for key in study.keys if key != FEW_SHOT])
    if any(len({score for group in same for score in group.scores("initial")}) > 1 for same in settings):
        caption = "One point for each run. Those above the dotted line improved on their starting model."
        chart = Chart("sensitivity", "Sensitivity to the starting model", caption)
        for axes, panel in chart.panels(study, study.labelled, "F1 before", "F1 after", along=[FEW_SHOT]):
            for group, look in ((group, look) for series, look in panel for group in series):
                look["linestyle"] = ""
                axes.plot(group.scores("initial"), group.scores("final"), **look, markersize=5.5)
            axes.plot(axes.get_xlim(), axes.get_xlim(), color=FAINT, linewidth=0.8, linestyle=":", zorder=1)
        yield chart


def _adaptation(study: Study) -> Iterator[Chart]:
    source = SOURCE if SOURCE in study.keys else MODEL  # A source may come as a model that was trained on it.
    groups = [group for group in study.labelled if {source, DATASET} <= group.settings.keys()]
    # Sources and targets share one order, so that the pairs that a study leaves out fall on a diagonal.
    sources, targets = (sorted({group.settings[key] for group in groups}) for key in (source, DATASET))
    if min(len(sources), len(targets)) < 2 or len(split(groups, [source, DATASET])) < len(sources) * len(targets) / 2:
        return
    caption = "The mean change in F1, above the scores before and after. In brackets unless it is better or worse."
    chart = Chart("adaptation", "Adaptation from source to target", caption)
    # Only the pale half of the colours is used, since text must be read on them.
    reach = 2 * max(abs(group.change.difference) for group in groups) or 1
    side = 1.5 + 0.95 * max(len(sources), len(targets))
    for axes, ((panel, _),) in chart.panels(study, groups, "Target", "Source", along=[source, DATASET], side=side):
        changes = np.full((len(sources), len(targets)), np.nan)
        for group in panel:
            y, x = sources.index(group.settings[source]), targets.index(group.settings[DATASET])
            changes[y, x] = change = group.change.difference
            text = f"{change:+.1f}" if group.change.verdict in ("better", "worse") else f"({change:+.1f})"
            axes.text(x, y, text, ha="center", va="bottom", size=10.5, weight="bold")
            axes.text(x, y + 0.08, f"{group.f1('initial'):.1f} → {group.f1():.1f}", ha="center", va="top", size=8)
        axes.pcolormesh(*map(range, changes.T.shape), changes, cmap="RdBu", vmin=-reach, vmax=reach, ec="white")
        labels = [shown(DATASET, name) for name in targets]
        axes.set_xticks(range(len(targets)), labels, rotation=25 if max(map(len, labels)) > 14 else 0)
        axes.set_yticks(range(len(sources)), [shown(SOURCE, name) for name in sources])
        axes.set(frame_on=False, yinverted=True)
        axes.grid(False)
    yield chart
