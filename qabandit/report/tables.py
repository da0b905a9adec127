"""The tables of a study."""

from collections import Counter
from collections.abc import Sequence

from qabandit.report.cells import Cell, Number, Table, averaged, interval, number
from qabandit.report.intervals import lead_over
from qabandit.report.runs import Run
from qabandit.report.settings import LEARNER, also_differing, heading, shown
from qabandit.report.study import Group, Study, split
from qabandit.report.text import clipped, score_name

Row = dict[str, Cell]

SPREAD = "Mean ± standard deviation over seeds."
LONGEST_ERROR = 600


def main_tables(study: Study) -> list[Table]:
    """Those that the terminal shows too."""
    return [table for table in (_results(study), _head_to_head(study), _unfinished(study)) if table.rows]


def detail_tables(study: Study) -> list[Table]:
    tables = (_scores(study), _rows_changed(study), _other_settings(study), _each_run(study))
    return [table for table in tables if table.rows]


def marks(group: Group) -> str:
    return ", ".join(["ceiling"] * group.ceiling + ["synthetic"] * group.synthetic)


def _results(study: Study) -> Table:
    rows = []
    for group in study.groups if study.finished else []:
        row = _settings(group, study.keys) | {"Seeds": number(len(group.runs))}
        row |= dict.fromkeys(["F1 before", "F1 after", "Metric", "Change", "Verdict", "Regret"], "")
        if group.runs:
            row |= _before_and_after(group, "f1")
            row["Metric"] = "" if all(each.labelled for each in study.finished) else group.change.metric
            row |= {"Change": interval(group.change), "Verdict": group.change.verdict}
            row["Regret"] = averaged([run.summary.regret for run in group.runs], 3)
        missing = Counter(run.status for run in group.members if run.status != "complete")
        remarks = [marks(group), *(f"{count} {status}" for status, count in missing.items())]
        rows.append(row | {"Note": ", ".join(filter(None, remarks))})
    caption = f"{SPREAD} " * any(len(group.runs) > 1 for group in study.groups)
    caption += "The change is paired, with its 95% interval."
    if study.groups[1:] and any(len(group.runs) == 1 for group in study.groups):
        caption += " With one seed, it does not allow for the luck of training."
    if any(len(group.runs) == 2 for group in study.groups):
        caption += " Two seeds say little about a third, so their interval is wide."
    if any(row["Regret"] for row in rows):
        caption += " Regret is the mean of 1 - rating over the stream, before any noise."
    return Table("results", "Results", caption, rows)


def _head_to_head(study: Study) -> Table:
    # An option that each learner has only one value of is part of that learner.
    own = [key for key in study.keys if key.startswith(LEARNER) and not _varies_for_a_learner(study, key)]
    others = [key for key in study.keys if key not in own]
    rows = []
    for baseline, *rivals in split(study.finished, others):
        by_seed = {run.seed: run for run in baseline.runs}
        for group in rivals:
            runs = [run for run in group.runs if run.seed in by_seed]
            if not runs or not (lead := lead_over(runs, [by_seed[run.seed] for run in runs])):
                continue
            regrets = [(run.summary.regret, by_seed[run.seed].summary.regret) for run in runs]
            row = _settings(group, [*others, LEARNER]) | {"Against": shown(LEARNER, baseline.settings[LEARNER])}
            row |= {"Seeds": number(len(runs)), "Final F1 difference": interval(lead), "Verdict": lead.verdict}
            row["Regret difference"] = averaged([a - b for a, b in regrets if a is not None and b is not None], 3)
            rows.append(row | {"Note": marks(group)})
    caption = "Each learner minus the first, paired by seed and by question, with its 95% interval."
    return Table("learners", "Learner against learner", caption, rows)


def _varies_for_a_learner(study: Study, key: str) -> bool:
    return len(split(study.finished, [LEARNER, key])) > len(split(study.finished, [LEARNER]))


def _unfinished(study: Study) -> Table:
    rows = [
        _identity(study, group, run) | {"Status": run.status, "Error": clipped(run.summary.error or "", LONGEST_ERROR)}
        for group in study.groups
        for run in group.members
        if run.status != "complete"
    ]
    return Table("unfinished", "Runs without a result", "They count in no table or figure.", rows)


def _scores(study: Study) -> Table:
    names = dict.fromkeys(name for group in study.finished for name in group.runs[0].scores("final") if name != "f1")
    rows = []
    for group in study.finished:
        row = _settings(group, study.keys)
        for name in names:
            row |= _before_and_after(group, name)
        summaries = [run.summary for run in group.runs]
        row["Questions"] = number(summaries[0].final.questions if summaries[0].final else None)
        row["Interactions"] = number(max(summary.interactions for summary in summaries))
        row["Rated"] = number(round(sum(summary.rated for summary in summaries) / len(summaries)))
        row["Questions a second"] = averaged([summary.questions_per_second for summary in summaries], 0)
        rows.append(row | {"Note": marks(group)})
    return Table("scores", "Other scores", SPREAD * any(len(group.runs) > 1 for group in study.groups), rows)


def _rows_changed(study: Study) -> Table:
    found = Counter(
        (change, reason, count)
        for run in study.runs
        for change, reasons in run.summary.counts.items()
        for reason, count in reasons.items()
    )
    rows: list[Row] = [
        {"Change": change, "Reason": reason, "Rows": number(count), "In runs": number(runs) if study.runs[1:] else ""}
        for (change, reason, count), runs in sorted(found.items())
    ]
    return Table("data", "Rows repaired or skipped", "What reading the data changed or left out.", rows)


def _other_settings(study: Study) -> Table:
    keys = also_differing([group.settings for group in study.finished], study.keys)
    rows = [_settings(group, [*study.keys, *keys]) for group in study.finished if keys]
    caption = "These differ too, but only along with the columns of the results, as derived defaults do."
    return Table("settings", "Other settings that differ", caption, rows)


def _each_run(study: Study) -> Table:
    rows = []
    for group in study.finished if study.runs[1:] else []:
        for run in group.runs:
            row = _identity(study, group, run)
            row["F1 before"] = number(run.scores("initial").get("f1"), ".1f")
            row["F1 after"] = number(run.scores("final").get("f1"), ".1f")
            row |= {"Change": interval(run.summary.comparison), "Regret": number(run.summary.regret, ".3f")}
            rows.append(row | {"Note": marks(group)})
    return Table("runs", "Each run", "One seed a row, with its own interval over questions.", rows)


def _identity(study: Study, group: Group, run: Run) -> Row:
    return {"Run": run.name} | _settings(group, study.keys) | {"Seed": number(run.seed, "d")}


def _settings(group: Group, keys: Sequence[str]) -> Row:
    row: Row = {}
    for key, value in zip(keys, group.values(keys), strict=True):
        text = shown(key, value)
        row[heading(key)] = Number(text, {"": value}) if isinstance(value, int | float) else text
    return row


def _before_and_after(group: Group, score: str) -> Row:
    name = score_name(score)
    return {
        f"{name} before": averaged(group.scores("initial", score)),
        f"{name} after": averaged(group.scores("final", score)),
    }
