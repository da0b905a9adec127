"""What a finished run leaves: its model, its answers and the summary that marks it as complete."""

from qabandit.engine.curve import effort
from qabandit.engine.loop import Loop
from qabandit.engine.training import Training
from qabandit.runs.files import write_json, write_lines
from qabandit.runs.folder import ANSWERS, MODEL, PREDICTIONS, RunFolder
from qabandit.runs.summary import FORMAT, PhaseSummary, Summary


def conclude(training: Training, loop: Loop, opening: Summary) -> Summary:
    material, judge, seconds = training.material, training.curve.judge, training.recorder.seconds
    out, initial, final = training.recorder.writer.path, training.curve.initial, training.curve.latest
    assert initial and final
    training.recorder.writer.lengths()
    rated = [interaction.question for interaction in loop.log if interaction.rating is not None]
    training.model.save(out / MODEL, [*(example.question for example in material.warm_start), *rated])
    if rows := list(judge.side_by_side(initial, final)):
        write_json(out / PREDICTIONS, {row["id"]: row["final"]["answer"] for row in rows})
        write_lines(out / ANSWERS, rows)

    summary = opening.model_copy(deep=True)
    summary.status, summary.format = "complete", FORMAT
    summary.initial, summary.final = judge.score(initial), judge.score(final)
    summary.comparison = judge.compare(initial, final)
    summary.verdict = summary.comparison.verdict
    summary.interactions, summary.rated, summary.effort = loop.position, len(rated), effort(loop)
    summary.phases = _phases(material.phases, RunFolder(out))
    summary.seconds = {stage: round(spent, 3) for stage, spent in seconds.items()}
    summary.notes += loop.learner.notes() + judge.notes(initial, final)
    if loop.learner.is_ceiling and not material.log:
        summary.notes.append("This is a ceiling: the learner was given the gold answers, which no user gives.")
    if loop.position:
        summary.questions_per_second = round(loop.position / seconds["feedback"], 2)
        summary.regret = None if loop.stream.regret is None else loop.stream.regret / loop.position
    for kind, count in (+loop.stream.unusable).items():
        summary.counts["skipped"][f"log: the model cannot show this {kind}"] = count
        summary.notes.append(
            f"Not learned from: {count:,} logged {kind}s that are too long, empty or untokenised. "
            "backbone.max_answer_tokens and backbone.abstain say what the model can show."
        )
    return summary


def _phases(phases: list[tuple[str, int]], folder: RunFolder) -> list[PhaseSummary]:
    """A batch ends at each change of phase, so the steps have the regret up to there."""
    steps = folder.steps() if phases else ()
    regret = {0: 0.0} | {
        step["interactions"]: step["cumulative_regret"] for step in steps if "cumulative_regret" in step
    }
    found, start = [], 0
    for name, count in phases:
        mean = (regret[start + count] - regret[start]) / count
        found.append(PhaseSummary(name=name, start=start, interactions=count, regret=mean))
        start += count
    return found
