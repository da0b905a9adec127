"""What the figures share: their panels, and how a setting looks in each of them."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from math import ceil
from pathlib import Path
from textwrap import fill
from typing import Any

import pandas as pd
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qabandit.report.runs import Run
from qabandit.report.settings import DATASET, LEARNER, LOG, described
from qabandit.report.study import Group, Study, essential, split

STYLE: list[Any] = ["default", Path(__file__).with_name("templates") / "figures.mplstyle"]
FAINT = "#6b7280"
# Okabe and Ito's colours, which colour-blind readers can tell apart, and three of Paul Tol's.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#999933", "#882255")
DASHES = ("-", (0, (4, 1.6)), (0, (1, 1.2)), (0, (5, 1.4, 1, 1.4)))
MARKERS = "os^DvPX"
MOST_SERIES = 6
PAGE_INCHES = 9.6
_UNLABELLED = re.compile(r"_child\d+|_nolegend_")


class Chart:
    def __init__(self, name: str, title: str, caption: str) -> None:
        self.name, self.title, self.caption = re.sub(r"[\W_]+", "-", name), title, caption
        self.figure = Figure()
        self.curves: dict[Run, pd.DataFrame] = {}
        """What it shows of each run, if it runs along the stream."""

    def panels(
        self, study: Study, groups: list[Group], x: str, y: str, along: Sequence[str] = (), side: float | None = None
    ) -> Iterator[tuple[Axes, list[tuple[list[Group], dict[str, Any]]]]]:
        """A panel for each domain, and in it a series for each of the other settings, with the look of its line.

        The settings in `along` are plotted within a series. A map gives its `side` in inches, and is a panel alone.
        """
        keys = sorted(study.keys, key=lambda key: (key not in (DATASET, LOG), key != LEARNER))
        keys = [key for key in keys if key not in along]
        # What follows from the domain, the learner or a map's two axes needs no panel or series of its own.
        needed = essential(groups, [*along, *keys] if side else keys) + essential(groups, [LEARNER])
        keys = [key for key in keys if key in needed]
        series_keys = [key for key in keys if key not in (DATASET, LOG) and not side]
        while len(split(groups, series_keys)) > MOST_SERIES and series_keys[1:]:
            del series_keys[1]
        panel_keys = [key for key in keys if key not in series_keys]
        parts = split(groups, panel_keys)
        columns = min(2 if len(parts) == 4 else len(parts), max(int(PAGE_INCHES / (side or 3)), 1))
        rows = ceil(len(parts) / columns)
        for place, part in enumerate(parts):
            axes = self.figure.add_subplot(rows, columns, place + 1)
            axes.set(title=fill(described(part[0].settings, panel_keys), 44), ylabel=y if place % columns == 0 else "")
            axes.set_xlabel(x if place + columns >= len(parts) else "")
            yield axes, [(same, _look(same[0], study, groups, series_keys)) for same in split(part, series_keys)]
        width = side * columns if side else PAGE_INCHES / (1 if columns > 1 else 2.05 if series_keys else 3.1)
        legend_height = self._legend(width) if series_keys else 0
        self.figure.set_size_inches(width, 0.35 + (0.7 * side if side else 2.2) * rows + legend_height)
        # Say on the figure itself what must not be lost when it is copied out of the page.
        synthetic = "Synthetic data" if all(group.synthetic for group in groups) else "Partly synthetic data"
        remarks = {synthetic: any(g.synthetic for g in groups), "Supervised ceiling": all(g.ceiling for g in groups)}
        if stamp := ". ".join(filter(remarks.get, remarks)):
            self.figure.supxlabel(stamp, x=0.99, ha="right", size=8, style="italic", color=FAINT)

    def render(self, kind: str) -> bytes:
        image = io.BytesIO()
        with style.context(STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # A browser draws an SVG's text with its own fonts.
            self.figure.savefig(image, format=kind, metadata={"Date" if kind == "svg" else "CreationDate": None})
        return image.getvalue()

    def _legend(self, width: float) -> float:
        """Returns its height in inches."""
        lines = {str(line.get_label()): line for axes in self.figure.axes for line in axes.lines}
        lines = {label: line for label, line in lines.items() if not _UNLABELLED.fullmatch(label)}
        rows = ceil(len(lines) / max(int(width / (0.6 + 0.054 * max(map(len, lines)))), 1))
        self.figure.legend(lines.values(), lines, loc="outside upper center", ncols=ceil(len(lines) / rows))
        return 0.3 + 0.19 * rows


def _look(group: Group, study: Study, groups: Sequence[Group], keys: Sequence[str]) -> dict[str, Any]:
    """The first setting picks the colour, the same in every figure, and the others the dash and the marker."""
    hue, shape = (
        [same[0].values(own) for same in split(among, own)].index(group.values(own))
        for among, own in ((study.groups, keys[:1]), (groups, keys[1:]))
    )
    look = {"color": FAINT if group.ceiling and LEARNER in keys else COLOURS[hue % len(COLOURS)]}
    look |= {"marker": MARKERS[(shape if keys[1:] else hue) % len(MARKERS)], "label": described(group.settings, keys)}
    return look | {"linestyle": DASHES[(shape + hue // len(COLOURS)) % len(DASHES)]}
