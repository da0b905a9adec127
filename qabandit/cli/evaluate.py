"""`qabandit evaluate`"""

import json
from pathlib import Path
from time import perf_counter
from typing import Annotated

from typer import Argument, Option

from qabandit.cli.arguments import Json, Model, Overrides


def evaluate(
    data: Annotated[str, Argument(metavar="DATA", help="A file of labelled questions, or a domain for its dev part.")],
    model: Model,
    overrides: Overrides = None,
    limit: Annotated[int | None, Option(metavar="N", min=1, help="Score the subset that a run would.")] = None,
    as_json: Json = False,
    predictions: Annotated[Path | None, Option(metavar="FILE", help="Write each question's answer here.")] = None,
) -> None:
    """Score a model on labelled questions."""
    from qabandit.cli.display import console, scores_table
    from qabandit.datasets.domains import domain_block
    from qabandit.engine.material import gather_tests
    from qabandit.models.card import backbone_block
    from qabandit.recipe.draft import Draft
    from qabandit.runs.outputs import check_replaceable, write_output
    from qabandit.watching import watching

    registry = Draft().override(overrides or []).registry()
    flags = [
        ("DATA", "dataset", domain_block(data, registry)),
        ("--model", "backbone", backbone_block(model, registry)),
    ]
    recipe = Draft({"evaluation": {"questions": limit}}).with_flags(flags).override(overrides or []).validate()
    if predictions:
        check_replaceable(predictions)
    material = gather_tests(recipe, "test")
    judge = material.judge()

    from qabandit.models.opening import open_model

    with watching() as progress:
        opened = open_model(recipe.backbone)
        started = perf_counter()
        answers = opened.answers(judge.questions, lambda done: progress.stage("evaluation", done, len(judge.questions)))
        speed = round(len(answers) / (perf_counter() - started), 2)
    scores = judge.score(answers)
    if predictions:
        named = zip(material.evaluation, answers, strict=False)
        write_output(predictions, {example.question.id: answer.text for example, answer in named})
    counts = {"repaired": material.audit.repaired.total(), "skipped": material.audit.skipped.total()}
    if not opened.decoding.abstain and any(not example.gold.answerable for example in material.evaluation):
        material.notes.append(
            'This model never says "no answer". To score it with that allowed: backbone.abstain=true.'
        )
    if as_json:
        facts = {"synthetic": material.synthetic, "questions_per_second": speed, "notes": material.notes}
        recall = {"retrieval": material.recall.model_dump()} if material.recall else {}
        print(json.dumps(scores.model_dump() | counts | opened.decoding.model_dump() | facts | recall))
        return
    console().print(scores_table({f"{scores.questions:,}{' synthetic' * material.synthetic} questions": scores}))
    if material.recall:
        print(material.recall)
    if any(counts.values()):
        print("Rows repaired: {repaired:,}; skipped: {skipped:,}. `qabandit data check` says why.".format(**counts))
    for note in material.notes:
        console().print(note, style="yellow")
