"""The tables of a study."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import fmean, stdev

from qabandit.judging.verdict import Comparison
from qabandit.report.formats import Entry, Row, Table
from qabandit.report.intervals import regret_lead
from qabandit.report.rivals import Rivals
from qabandit.report.runs import Run
from qabandit.report.settings import FINGERPRINT, described, heading, shown, swept
from qabandit.report.study import Group, Study, essential
from qabandit.report.text import clipped, printable

LONGEST_ERROR = 600


def main_tables(study: Study, rivals: Rivals) -> Iterator[Table]:
    """Those that the terminal shows too."""
    caption = "The change is paired, with its 95% interval."
    seeds = {len(group.runs) for group in study.groups}
    if 1 in seeds and study.groups[1:]:
        caption += " With one seed, it does not allow for the luck of training."
    if 2 in seeds:
        caption += " Two seeds say little about a third, so their interval is wide."
    if any(run.summary.regret is not None for run in study.runs):
        caption += " Regret is the mean of 1 - rating over the stream, before any noise."
    yield Table("results", "Results", caption, [_result(study, group, rivals) for group in study.groups])

    rows = []
    for pair in rivals.pairs:
        keys = essential(study.groups, study.differing(pair.group, pair.rival))
        row: Row = {"Against": described(pair.rival.settings, keys), "Seeds": _number(len(pair.runs))}
        row |= _judged("Final F1 difference", pair.lead) | {"Regret difference": _interval(regret_lead(pair.runs), 3)}
        rows.append(_row(study, pair.group, row))
    caption = "Each row minus its rival, paired by seed and by question, with 95% intervals. Less regret is better."
    yield Table("learners", "Against the baseline" if study.baseline else "Learner against learner", caption, rows)

    rows = [
        _row(study, group, {"Questions": name, **_before_and_after(group, f"{name}/f1"), **_judged("Change", change)})
        for group in study.groups
        for name, change in group.change.parts.items()
    ]
    yield Table("parts", "Kinds of question and further test sets", "A clear fall in any makes a verdict mixed.", rows)

    rows = []
    for group in study.groups:
        for same in zip(*(run.summary.phases for run in group.runs), strict=False):
            row = {"Phase": same[0].name, "Starts at": _number(same[0].start)}
            rows.append(_row(study, group, row | {"Regret": _averaged([phase.regret for phase in same], 3)}))
    yield Table("phases", "Regret in each phase", "The mean of 1 - rating within the phase.", rows)

    rows, keys = [], list(dict.fromkeys([*study.keys, *swept(study.unfinished)]))
    for run in study.unfinished:
        error = "" if study.private else clipped(run.summary.error or "", LONGEST_ERROR)
        rows.append(identity(run, keys) | {"Status": run.status, "Error": error})
    yield Table("unfinished", "Runs without a result", "They count in no table or figure.", rows)


def detail_tables(study: Study) -> Iterator[Table]:
    rows = []
    for run, marks in ((run, group.marks) for group in study.groups for run in group.runs if study.runs[1:]):
        row = {"Change": _interval(run.summary.comparison), "Regret": _number(run.summary.regret, ".3f")}
        rows.append(identity(run, study.keys) | _before_and_after(Group([run])) | row | {"Note": ", ".join(marks)})
    yield Table("runs", "Each run", "One seed a row, with its own interval over questions.", rows)

    yield Table("scores", "Other scores", "", [_row(study, group, _other_scores(group)) for group in study.groups])

    changes = Counter(
        (change, "" if study.private else reason, count)
        for run in study.runs
        for change, reasons in run.summary.counts.items()
        for reason, count in reasons.items()
    )
    rows = [
        {"Change": change, "Reason": reason, "Rows": _number(count), "In runs": _number(runs) if study.runs[1:] else ""}
        for (change, reason, count), runs in sorted(changes.items())
    ]
    yield Table("data", "Rows repaired or skipped", "What reading the data changed or left out.", rows)

    every = [group.settings for group in study.groups]
    keys = dict.fromkeys(key for settings in every for key in settings if key not in (*study.keys, FINGERPRINT))
    varying = [key for key in keys if len({settings[key] for settings in every if key in settings}) > 1]
    rows = [_settings(group.runs[0], [*study.keys, *varying]) for group in study.groups if varying]
    caption = "These differ too, but only along with the columns of the results, as derived defaults do."
    yield Table("settings", "Other settings that differ", caption, rows)


def identity(run: Run, keys: Sequence[str]) -> Row:
    return {"Run": run.name} | _settings(run, keys) | {"Seed": _number(run.seed, "d")}


def _result(study: Study, group: Group, rivals: Rivals) -> Row:
    row = {"Seeds": _number(len(group.runs))} | _before_and_after(group)
    row |= {"Metric": "" if study.labelled == study.groups else group.change.metric} | _judged("Change", group.change)
    if rivals.contests and group.change.verdict in ("better", "worse"):
        row["Verdict"] = Entry(group.change.verdict, "than its start")
    if group.change.verdict == "mixed":
        row["Verdict"] = Entry("mixed", printable(f"({' and '.join(group.change.fallen)} fell)"))
    row["Among learners"] = rivals.standings.get(group, "")
    return _row(study, group, row | {"Regret": _averaged([run.summary.regret for run in group.runs], 3)})


def _other_scores(group: Group) -> Row:
    row: Row = {}
    summaries = [run.summary for run in group.runs]
    for name in (name for name in group.runs[0].scores("final") if name != "f1"):
        row |= _before_and_after(group, name, "EM" if name == "em" else heading(name).replace("/f1", " F1"))
    row["Questions"] = _number(summaries[0].final.questions if summaries[0].final else None)
    row["Recall"] = _averaged([each.retrieval.recall for each in summaries if each.retrieval])
    counts = [{"interactions": each.interactions, "rated": each.rated} | each.effort for each in summaries]
    for name in (name for name in counts[0] if name != "ratings"):  # That is `rated` again.
        row[heading(name)] = _number(round(fmean(each[name] for each in counts if name in each)) or None)
    return row | {"Questions a second": _averaged([summary.questions_per_second for summary in summaries], 0)}


def _row(study: Study, group: Group, entries: Row) -> Row:
    """The note counts the seeds that are missing from a mean."""
    missing = Counter(run.status for run in study.unfinished if run.point == group.runs[0].point)
    note = ", ".join(group.marks + [f"{number} {status}" for status, number in missing.items()])
    return _settings(group.runs[0], study.keys) | entries | {"Note": note}


def _settings(run: Run, keys: Sequence[str]) -> Row:
    """With its choices on linked axes, unless they only repeat a value."""
    values = {key: run.settings.get(key) for key in keys if run.recipe or run.settings.get(key) is not None}
    row: Row = {axis: label for axis, label in run.cell.labels.items() if label not in map(str, values.values())}
    for key, value in values.items():
        row[heading(key)] = Entry(shown(key, value), numbers={"": value} if isinstance(value, int | float) else {})
    return row


def _before_and_after(group: Group, score: str = "f1", title: str = "F1") -> Row:
    before, after = (_averaged(group.scores(when, score)) for when in ("initial", "final"))
    return {f"{title} before": before, f"{title} after": after}


def _judged(title: str, change: Comparison | None) -> Row:
    return {title: _interval(change), "Verdict": change.verdict if change else ""}


def _number(value: float | None, form: str = ",") -> Entry | str:
    return "" if value is None else Entry(format(value, form), numbers={"": value})


def _averaged(values: Sequence[float | None], digits: int = 1) -> Entry | str:
    if not (known := [value for value in values if value is not None]):
        return ""
    mean, spread = fmean(known), stdev(known) if known[1:] else None
    return Entry(f"{mean:,.{digits}f}", "" if spread is None else f"± {spread:,.{digits}f}", {"": mean, " sd": spread})


def _interval(change: Comparison | None, digits: int = 1) -> Entry | str:
    if change is None:
        return ""
    numbers = {"": change.difference, " low": change.low, " high": change.high}
    return Entry(f"{change.difference:+.{digits}f}", f"[{change.low:+.{digits}f}, {change.high:+.{digits}f}]", numbers)
