"""What a study found, and what the reader must know beside it, in sentences."""

from collections import Counter
from collections.abc import Iterator, Sequence

from qabandit.report.rivals import Rivals
from qabandit.report.study import Group, Study, alike
from qabandit.report.text import counted, printable

_OUTCOMES = {"better": "got better", "worse": "got worse", "mixed": "had a mixed result"}


def finding(study: Study, rivals: Rivals) -> Iterator[str]:
    """The headline, and then the detail."""
    groups = [group for group in study.groups if not group.ceiling] or study.groups
    data = " on synthetic data" if all(group.synthetic for group in groups) else ""
    lead = f"With {'gold answers' if all(group.ceiling for group in groups) else 'feedback'}{data}"
    if not groups:
        yield "No run is complete, so there is no result yet."
    elif len(groups) == 1:
        yield f"{lead}, {groups[0].change}."
        yield (f"For {study.label(groups[0])}. " if study.keys else "") + _extent(groups[0])
    else:
        yield from _winners(rivals, data)
        metric = " or ".join(dict.fromkeys(group.change.metric for group in groups))
        outcomes = [_OUTCOMES.get(group.change.verdict) for group in groups]
        yield f"{lead}, {metric} {_tally(outcomes, 'showed no clear change', 'settings')}."
        ranked = sorted((group for group in groups if group in study.labelled), key=lambda g: g.change.difference)
        if ranked[1:] and not rivals.contests:
            for end, group in {"Highest": ranked[-1], "Lowest": ranked[0]}.items():
                yield f"{end} ({', '.join([study.label(group), *group.marks])}): {group.change}."


def cautions(study: Study, rivals: Rivals) -> Iterator[str]:
    if unfinished := Counter(run.status for run in study.unfinished):
        statuses = ", ".join(f"{number} {status}" for status, number in unfinished.items())
        yield f"Left out of the results: {unfinished.total()} of {counted(len(study.runs), 'run')} ({statuses})."
    for run in (run for run in study.runs if run.damaged_files):
        files = " and ".join(run.damaged_files)
        yield f"Damaged or incomplete, and not used: {files} of {run.name}. That run's scores still count."
    if unpaired := sum(pair.lead is None for pair in rivals.pairs):
        yield f"F1 is not compared in {counted(unpaired, 'pair')}, for want of the same seeds and questions."
    if any(group.synthetic for group in study.groups):
        yield "Synthetic data was generated. Results on it say nothing about real questions."
    if len({(run.summary.format, run.summary.versions.get("qabandit")) for g in study.groups for run in g.runs}) > 1:
        yield "These runs come from different releases of qabandit, whose learners and defaults may differ."
    if repeats := len(study.runs) - unfinished.total() - sum(len(group.runs) for group in study.groups):
        yield f"Counted once: {counted(repeats, 'run')} with the same settings and seed as another."
    if study.private and any(run.summary.notes or run.summary.error for run in study.runs):
        yield "Notes and errors are left out, since they may quote the data. Each run's summary.json has them."


def notes(study: Study) -> Iterator[str]:
    """What the runs themselves noticed, each once."""
    noted = alike((note, run) for run in study.runs for note in run.summary.notes)
    for note, runs in () if study.private else noted.items():
        whose = counted(len(runs), "run") if runs[1:] else runs[0].name
        yield printable(note if len(runs) == len(study.runs) else f"{note} ({whose})")


def _winners(rivals: Rivals, data: str) -> Iterator[str]:
    winners = [f"{rivals.names[pair.group]} won" if pair.won else None for pair in rivals.contests]
    if len(winners) > 1:
        yield f"Among the learners{data}, {_tally(winners, 'none clearly did', 'comparisons')}."
    elif winners:
        (pair,) = rivals.contests
        own = pair.group.change.verdict
        doubt = f", but against its own start it {_OUTCOMES[own]}" if pair.won and own in ("worse", "mixed") else ""
        yield f"{winners[0] or 'No learner clearly won'}{data}{doubt}."
        best, rival = (f"{group.f1():.1f} for {rivals.names[group]}" for group in (pair.group, pair.rival))
        margin = f" (95% interval of the lead: {pair.lead.low:+.1f} to {pair.lead.high:+.1f})" if pair.lead else ""
        yield f"The final F1 is {best} and {rival}{margin}."


def _tally(outcomes: Sequence[str | None], undecided: str, unit: str) -> str:
    """How often each outcome came about, with the undecided last."""
    counts = [*Counter(filter(None, outcomes)).most_common(), (undecided, outcomes.count(None))]
    first, *others = (f"{outcome} in {number}" for outcome, number in counts if number)
    if others:
        return ", ".join([f"{first} of {len(outcomes)} {unit}", *others[:-1], f"and {others[-1]}"])
    return f"{outcomes[0] or undecided} in {'both' if len(outcomes) == 2 else f'all {len(outcomes)}'} {unit}"


def _extent(group: Group) -> str:
    summary = group.runs[0].summary
    assert summary.final
    path = f"From {group.f1('initial'):.1f} to {group.f1():.1f}" if group.scores("final") else "Judged by the ratings"
    questions = counted(summary.final.questions, "held-out question")
    seeds = f"The mean of {len(group.runs)} seeds."
    if len(group.runs) == 1:
        seeds = "One seed, so the interval allows for the choice of questions but not for the luck of training."
    return f"{path} on {questions}, after {counted(summary.interactions, 'interaction')}. {seeds}"
