"""`qabandit simulate`"""

from typing import Annotated

from typer import Option

from qabandit.cli.arguments import MODEL_HELP, LearnerName, Out, Overrides, Resume
from qabandit.cli.run import run_and_print

DOMAIN_HELP = "demo, squad, newsqa, triviaqa, searchqa, hotpotqa, nq, a folder with train.* and dev.*, or one file."


def simulate(
    domain: Annotated[str, Option("--domain", metavar="DOMAIN", help=DOMAIN_HELP)],
    overrides: Overrides = None,
    model: Annotated[str | None, Option(metavar="M", help=f"{MODEL_HELP} By default a small one.")] = None,
    source: Annotated[str | None, Option(metavar="DOMAIN", help="Warm-start on this domain.")] = None,
    examples: Annotated[int | None, Option(metavar="N", help="Warm-start on N labelled questions, 0 for none.")] = None,
    learner: LearnerName = None,
    reward: Annotated[str | None, Option(metavar="NAME", help="The user. By default `exact-match`.")] = None,
    noise: Annotated[float | None, Option(metavar="P", help="Flip each rating with this probability.")] = None,
    interactions: Annotated[int | None, Option(metavar="N", help="By default the whole stream.")] = None,
    seed: Annotated[int | None, Option(metavar="S", help="By default 0.")] = None,
    out: Out = None,
    resume: Resume = False,
) -> None:
    """Learn from users simulated on labelled data."""
    from qabandit.backbones.options import PLAIN_ENCODER
    from qabandit.datasets.domains import domain_block
    from qabandit.models.card import backbone_block
    from qabandit.recipe.draft import Draft

    changes = Draft().override(overrides or [])
    registry = changes.registry()
    flags = [
        ("--domain", "dataset", domain_block(domain, registry)),
        ("--model", "backbone", None if model is None else backbone_block(model, registry)),
        ("--source", "warm_start.dataset", None if source is None or examples == 0 else domain_block(source, registry)),
        ("--examples", "warm_start.examples", examples or None),
        ("--learner", "learner", learner),
        ("--reward", "reward" if noise is None else "reward.judge", reward),
        ("--noise", "reward.use", None if noise is None else "noisy-user"),
        ("--noise", "reward.flip", noise),
        ("--interactions", "interactions", interactions),
        ("--seed", "seed", seed),
    ]
    draft = Draft({}, {"": "simulate"}).with_flags(flags).override(overrides or [])
    if draft.mapping.get("warm_start"):
        draft = draft.with_default_model(PLAIN_ENCODER)
    run_and_print(draft, out=out, resume=resume)
