"""A table, and its forms as CSV, Markdown, LaTeX and plain text. In each, users' text stays text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from qabandit.report.text import printable

LONGEST_UNWRAPPED = 45
_MARKDOWN_SPECIAL = re.compile(r"[\\`*_\[\]<>|~$&!#@]|:(?=//)|(?<=www)\.")
# The escapes of pandas and tabulate miss some of these. After the end of a row, [ and * would be its arguments.
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "*": "{*}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$", "…": r"\dots{}"}
)


@dataclass(frozen=True)
class Entry:
    """What stands in one row and column."""

    text: str
    aside: str = ""
    """What follows the text in small print, such as a spread."""
    numbers: Mapping[str, float | None] = field(default_factory=dict)
    """Unrounded for CSV, by the suffix of their column's heading."""

    def __str__(self) -> str:
        return f"{self.text} {self.aside}".rstrip()


type Row = dict[str, Entry | str]


class Table:
    def __init__(self, name: str, title: str, caption: str, rows: Sequence[Row]) -> None:
        """`name` is for files. A column that is empty in every row is dropped."""
        frame = pd.DataFrame(rows, dtype=object).fillna("").rename(columns=printable)
        self.frame = frame.loc[:, frame.ne("").any()].map(lambda x: Entry(printable(x)) if isinstance(x, str) else x)
        self.numeric = [any(entry.numbers for entry in column) for _, column in self.frame.items()]
        spread = any(entry.aside.startswith("±") for entry in self.frame.to_numpy().flat)
        self.name, self.title = name, title
        self.caption = f"Mean ± standard deviation over seeds. {caption}".rstrip() if spread else caption

    def __len__(self) -> int:
        return len(self.frame)

    def csv(self, points: pd.DataFrame | None = None) -> str:
        """A row is repeated for each of the `points` that has its index."""
        exact = {name: [_exact(entry) for entry in self.frame[name]] for name in self.frame.columns}
        columns = [pd.DataFrame(values, dtype=object).add_prefix(name) for name, values in exact.items()]
        frame = pd.concat(columns, axis=1).join(pd.DataFrame() if points is None else points)
        return frame.rename(columns=_inert).to_csv(index=False, lineterminator="\n")

    def markdown(self) -> str:
        frame = self.frame.map(lambda entry: str(entry) if entry.numbers else _markdown(str(entry)))
        return f"{self._aligned(frame.rename(columns=_markdown), 'pipe')}\n\n{self.caption}".rstrip() + "\n"

    def plain(self) -> str:
        return f"{self.title}\n{self._aligned(self.frame.map(str), 'simple')}\n{self.caption}"

    def latex(self) -> str:
        frame = self.frame.map(lambda entry: _latex(str(entry)).replace("-", "$-$" if entry.numbers else "-"))
        wide = self.frame.map(lambda entry: len(str(entry))).max() > LONGEST_UNWRAPPED
        columns = ("r" if right else "p{18em}" if long else "l" for right, long in zip(self.numeric, wide, strict=True))
        tabular = frame.rename(columns=_latex).style.hide().to_latex(column_format="".join(columns), hrules=True)
        return (
            "% Needs \\usepackage{booktabs,graphicx}.\n\\begin{table}\n\\centering\\small\n"
            f"\\caption{{{_latex(f'{self.title}. {self.caption}'.rstrip())}}}\n\\label{{tab:{self.name}}}\n"
            "\\smallskip\\resizebox{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}{!}{%\n"
            f"{tabular.rstrip()}}}\n\\end{{table}}\n"
        )

    def _aligned(self, frame: pd.DataFrame, style: str) -> str:
        sides = ["right" if numeric else "left" for numeric in self.numeric]
        return frame.to_markdown(index=False, tablefmt=style, colalign=sides, disable_numparse=True)


def _exact(entry: Entry) -> dict[str, object]:
    return dict(entry.numbers) or {"": _inert(entry.text)}


def _inert(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _markdown(text: str) -> str:
    return _MARKDOWN_SPECIAL.sub(r"\\\g<0>", text)


def _latex(text: str) -> str:
    return text.translate(_LATEX)
