"""What the commands print of scores and of a finished run."""

from math import inf
from pathlib import Path

from rich.console import Console
from rich.table import Table

from qabandit.judging.verdict import Scores
from qabandit.runs.folder import MODEL, REPORT
from qabandit.runs.summary import Summary


def console(stderr: bool = False) -> Console:
    """Brackets and colons in users' text are not markup."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def scores_table(columns: dict[str, Scores]) -> Table:
    """One column for each set of scores."""
    table = Table("", box=None, pad_edge=False)
    for heading in columns:
        table.add_column(heading, justify="right")
    first = next(iter(columns.values()))
    for name in first.flattened():
        if "/" not in name:
            label = name.upper() if name in ("f1", "em") else name.replace("_", " ")
            table.add_row(label, *(f"{scores[name]:.1f}" for scores in columns.values()))
    for name, part in first.parts.items():
        table.add_row(f"F1, {part.questions:,} {name}", *(f"{one.parts[name].f1:.1f}" for one in columns.values()))
    return table


def print_outcome(summary: Summary, out: Path) -> None:
    assert summary.initial and summary.final
    show = console().print
    data = "synthetic questions" if summary.synthetic else "questions"
    show(f"\nScored on {summary.final.questions:,} {data}, after {summary.interactions:,} interactions:\n")
    show(scores_table({"before": summary.initial, "after": summary.final}))
    show(f"\n{summary.comparison}.", style="bold")
    if summary.regret is not None:
        show(f"Regret {summary.regret:.3f}, at {summary.questions_per_second:,.0f} questions a second.")
    for phase in summary.phases:
        show(f"  {phase.name}: regret {phase.regret:.3f} over {phase.interactions:,} interactions.")
    effort = summary.effort
    if effort.get("picks") or effort.get("corrections") or effort.get("asked", inf) < summary.interactions:
        given = "{ratings:,} ratings, {picks:,} picks and {corrections:,} corrections".format(**effort)
        show(f"Users were asked about {effort['asked']:,} questions, and gave {given}.")
    if summary.retrieval:
        show(str(summary.retrieval))
    for change, reasons in summary.counts.items():
        if reasons:
            show(f"Rows {change}: {sum(reasons.values()):,}. summary.json counts them by reason.")
    for note in summary.notes:
        show(note, style="yellow")
    show(f"\nRun     {out}\nModel   {out / MODEL}")
    if (out / REPORT).exists():
        show(f"Report  {out / REPORT}")
