"""`qabandit estimate`"""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from qabandit.cli.arguments import Json, Model, paths_and_overrides

if TYPE_CHECKING:
    from qabandit.judging.estimate import Estimate, Point, Range


def estimate(
    logs: Annotated[
        list[str], Argument(metavar="LOG... [KEY=VALUE]...", help="Feedback logs, then `log.` and `backbone.` options.")
    ],
    model: Model,
    as_json: Json = False,
) -> None:
    """Estimate from a feedback log alone how users would rate a model."""
    from qabandit.cli.display import console
    from qabandit.core.errors import UserError
    from qabandit.judging.logged import LogJudge
    from qabandit.models.card import backbone_block
    from qabandit.reading.logs import read_log
    from qabandit.recipe.draft import Draft
    from qabandit.watching import watching

    paths, overrides = paths_and_overrides(logs)
    registry = Draft().override(overrides).registry()
    flags = [("LOG", "log.paths", paths), ("--model", "backbone", backbone_block(model, registry))]
    draft = Draft().with_flags(flags).override(overrides)
    if strangers := draft.mapping.keys() - {"log", "backbone", "plugins"}:
        raise UserError(f"Unknown key '{min(strangers)}'. Options of `estimate` start with `log.` or `backbone.`.")
    recipe = draft.validate()
    assert recipe.log
    log = read_log(recipe.log)
    if all(interaction.rating is None for interaction in log.interactions):
        raise UserError("The log has no rated interaction. `qabandit data check` shows what was read.")

    from qabandit.models.opening import open_model

    with watching() as progress:
        opened = open_model(recipe.backbone)
        judge = LogJudge(log.interactions, opened.trained_on)
        answers = opened.answers(judge.questions, lambda done: progress.stage("answering", done, len(judge.questions)))
    found, settings, skipped = judge.estimate(answers), opened.decoding.model_dump(), log.audit.skipped.total()
    if as_json:
        print(json.dumps(asdict(found) | settings | {"repaired": log.audit.repaired.total(), "skipped": skipped}))
        return
    print(_describe(found, judge.explored))
    print(f"\nThe model answered with {' '.join(f'backbone.{key}={json.dumps(v)}' for key, v in settings.items())}.")
    if skipped:
        print(f"Rows skipped: {skipped:,}. `qabandit data check` says why.")
    for note in found.notes:
        console().print(note, style="yellow")


def _describe(found: Estimate, explored: bool) -> str:
    rows = {"bounds": f"{_between(found.bounds)}  (95% interval {_between(found.interval)})"}
    if found.ips and found.snips:
        points = {"self-normalised IPS": found.snips, "IPS": found.ips}
        rows = {name: f"{point.value:.3f}  (95% interval {_between(point)})" for name, point in points.items()}
        rows["effective sample size"] = f"{found.effective_sample_size:,.0f}"
    rows |= {
        "coverage": f"{found.coverage:.1%} of the rated answers are the model's own",
        "agreement": f"{found.agreement:.1%}: it repeats an answer rated right, or avoids one rated wrong",
        "the log's own rating": f"{found.logged_rating:.3f}",
    }
    lines = [f"The model's mean rating, from 0 to 1, by {found.rated:,} rated interactions:\n"]
    lines += [f"{name:<23}{value}" for name, value in rows.items()]
    if found.reason:
        lines += [
            f"\nOnly bounds are possible. {found.reason}",
            "To know more, label a few hundred questions, or collect ratings of this model's own answers with "
            f"`qabandit serve`.{'' if explored else ' With its --explore, one log can also judge similar models.'}",
        ]
    return "\n".join(lines)


def _between(ends: Range | Point) -> str:
    return f"{ends.low:.3f} to {ends.high:.3f}"
