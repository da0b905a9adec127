"""`qabandit learn`"""

from typing import Annotated

from typer import Argument, Option

from qabandit.cli.arguments import LearnerName, Model, Out, Resume, paths_and_overrides
from qabandit.cli.run import run_and_print


def learn(
    logs: Annotated[
        list[str], Argument(metavar="LOG... [KEY=VALUE]...", help="Feedback logs, then changes to the recipe.")
    ],
    model: Model,
    evaluation: Annotated[
        str | None, Option("--eval", metavar="DATA", help="Labelled questions. Without, part of the log is held out.")
    ] = None,
    learner: LearnerName = None,
    out: Out = None,
    resume: Resume = False,
) -> None:
    """Learn from a log of real feedback, and say whether the model got better."""
    from qabandit.datasets.domains import domain_block
    from qabandit.models.card import backbone_block
    from qabandit.recipe.draft import Draft

    paths, overrides = paths_and_overrides(logs)
    registry = Draft().override(overrides).registry()
    flags = [
        ("LOG", "log.paths", paths),
        ("--model", "backbone", backbone_block(model, registry)),
        ("--eval", "dataset", None if evaluation is None else domain_block(evaluation, registry)),
        ("--learner", "learner", learner),
    ]
    draft = Draft({"evaluation": {"questions": None}}, {"": "learn"}).with_flags(flags)
    run_and_print(draft, *overrides, out=out, resume=resume)
