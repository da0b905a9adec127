"""What a study found, and what the reader must know beside it, in sentences."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean

from qabandit.judging.verdict import Verdict
from qabandit.report.study import Group, Study
from qabandit.report.text import counted, printable


@dataclass(frozen=True)
class Finding:
    headline: str
    detail: str = ""
    verdict: str = ""


def finding(study: Study) -> Finding:
    groups = [group for group in study.finished if not group.ceiling] or study.finished
    if not groups:
        return Finding("No run is complete, so there is no result yet.")
    synthetic = " on synthetic data" if all(group.synthetic for group in groups) else ""
    lead = f"With {'gold answers' if groups[0].ceiling else 'feedback'}{synthetic}"
    if len(groups) == 1:
        group = groups[0]
        setting = f"For {study.label(group)}. " if study.keys else ""
        return Finding(f"{lead}, {group.change}.", setting + _extent(group), group.change.verdict)

    verdicts = Counter(group.change.verdict for group in groups)
    metrics = " or ".join(dict.fromkeys(group.change.metric for group in groups))
    outcome = _tally(metrics, verdicts)
    alike = [group for group in groups if group.labelled] or groups
    alike.sort(key=lambda group: group.change.difference)
    ends = {"Highest": alike[-1], "Lowest": alike[0]} if len(alike) > 1 else {}
    detail = "\n".join(
        f"{end} ({study.label(group)}{', synthetic' * group.synthetic}): {group.change}." for end, group in ends.items()
    )
    verdict = next(iter(verdicts)) if len(verdicts) == 1 else ""
    return Finding(f"{lead}, {outcome}.", detail, verdict)


def cautions(study: Study) -> list[str]:
    found = []
    if unfinished := Counter(run.status for run in study.runs if run.status != "complete"):
        statuses = ", ".join(f"{number} {status}" for status, number in unfinished.items())
        found.append(
            f"Left out of the results: {unfinished.total()} of {counted(len(study.runs), 'run')} ({statuses})."
        )
    if any(group.synthetic for group in study.groups):
        found.append("Synthetic data was generated. Results on it say nothing about real questions.")
    if repeats := len(study.runs) - unfinished.total() - sum(len(group.runs) for group in study.groups):
        found.append(f"Counted once: {counted(repeats, 'run')} with the same settings and seed as another.")
    return found


def notes(study: Study) -> list[str]:
    """What the runs themselves noticed, each once."""
    owners: dict[str, list[str]] = {}
    for run in study.runs:
        for note in run.summary.notes:
            owners.setdefault(note, []).append(run.name)
    return [printable(note + _whose(names, len(study.runs))) for note, names in owners.items()]


def _tally(metric: str, verdicts: Counter[Verdict]) -> str:
    def share(number: int) -> str:
        if number < verdicts.total():
            return f"{number} of {verdicts.total()} settings"
        return "both settings" if number == 2 else f"all {number} settings"

    decided = [(verdict, number) for verdict, number in verdicts.most_common() if verdict != "cannot tell"]
    if not decided:
        return f"we cannot tell whether {metric} changed in any of {verdicts.total()} settings"
    (verdict, number), *opposite = decided
    text = f"{metric} got {verdict} in {share(number)}" + "".join(f" and {other} in {n}" for other, n in opposite)
    return text + (f"; in {verdicts['cannot tell']} we cannot tell" if verdicts["cannot tell"] else "")


def _whose(names: list[str], total: int) -> str:
    if len(names) == total:
        return ""
    return f" ({names[0] if len(names) == 1 else counted(len(names), 'run')})"


def _extent(group: Group) -> str:
    summary = group.runs[0].summary
    assert summary.final
    before, after = (group.scores(when) for when in ("initial", "final"))
    path = f"From {fmean(before):.1f} to {fmean(after):.1f}" if group.labelled else "Judged by the log's ratings"
    questions = counted(summary.final["questions"], "held-out question")
    seeds = f"The mean of {len(group.runs)} seeds."
    if len(group.runs) == 1:
        seeds = "One seed, so the interval allows for the choice of questions but not for the luck of training."
    return f"{path} on {questions}, after {counted(summary.interactions, 'interaction')}. {seeds}"
