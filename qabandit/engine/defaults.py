"""The defaults that depend on the model or the data. Filled in, they make a recipe that repeats the run."""

from collections.abc import Sequence
from heapq import nlargest
from math import ceil, sqrt
from typing import Any

from qabandit.core.backbone import LONGEST_ANSWER_TOKENS, Decoding
from qabandit.core.gold import Example
from qabandit.core.records import Answer, Interaction, Question
from qabandit.engine.material import Material
from qabandit.models.model import Model
from qabandit.recipe.schema import Recipe, WarmStart

CURVE_POINTS = 4
WARM_START_RATE_MULTIPLE = 2
# A setting changes only for what is approved on this many questions, and on this share of all approved ones.
FEWEST_QUESTIONS, SMALLEST_SHARE = 3, 0.02

type Approved = list[tuple[Question, Answer]]


def fitted(model: Model, recipe: Recipe, material: Material) -> tuple[Model, list[str]]:
    """Abstention and the answer length follow the labels and what users approved, unless the recipe sets them.

    Also returns a sentence for each change.
    """
    given: Any = recipe.backbone.options
    abstain, tokens, notes = model.decoding.abstain, model.decoding.max_answer_tokens, []
    labels, stream, approved = _labels(material.warm_start), _labels(material.examples), _approved(material.log)
    for source, right in {"warm start": labels, "stream": stream, "log": approved}.items():
        blank = sum(not answer.text for _, answer in right)
        if given.abstain is None and not abstain and blank >= _enough(right):
            abstain = True
            notes.append(
                f'"No answer" is right for {blank:,} questions of the {source}, so backbone.abstain is now true.'
            )
    for source, right in {"warm start": labels, "log": approved}.items():
        if given.max_answer_tokens is None and (needed := _needed_tokens(model, right)) > tokens:
            notes.append(
                f"The {source} has long right answers, so backbone.max_answer_tokens rose from {tokens} to {needed}."
            )
            tokens = needed
    return model.with_decoding(Decoding(abstain=abstain, max_answer_tokens=tokens)), notes


def resolved(recipe: Recipe, material: Material, given: Model, model: Model) -> Recipe:
    """`given` is the model as it was opened, and `model` the one that will train."""
    suited = model.backbone.learning_rate
    learner: Any = recipe.learner.options
    rate = learner.learning_rate or _rounded(suited * recipe.learner.load().rate_multiple)
    interactions = len(material.stream)
    evaluation: dict[str, Any] = {"every": recipe.evaluation.every or max(ceil(interactions / CURVE_POINTS), 1)}
    # A simulation starts after its warm start. Any other run is compared with the model as its owner serves it.
    differs = (recipe.log and given.backbone.trained) if recipe.warm_start else model.decoding != given.decoding
    if differs and not recipe.evaluation.before:
        evaluation["before"] = given.decoding
    return recipe.model_copy(
        update={
            "backbone": model.block,
            "learner": recipe.learner.with_options(learning_rate=rate),
            "warm_start": recipe.warm_start and _warm_start(recipe.warm_start, len(material.warm_start), suited),
            "interactions": interactions,
            "evaluation": recipe.evaluation.model_copy(update=evaluation),
        }
    )


def _warm_start(options: WarmStart, examples: int, suited_rate: float) -> WarmStart:
    epochs = options.epochs or min(max(ceil(80 / sqrt(examples)), 2), 10)
    rate = options.learning_rate or _rounded(suited_rate * WARM_START_RATE_MULTIPLE)
    return options.model_copy(update={"examples": examples, "epochs": epochs, "learning_rate": rate})


def _labels(examples: Sequence[Example]) -> Approved:
    return [(example.question, label) for example in examples if (label := example.correction)]


def _approved(log: Sequence[Interaction]) -> Approved:
    """The answers that users gave or called right, one for each question."""
    liked = (item for item in log if item.correction or (item.rating or 0) > 0.5)
    return list({item.question.digest: (item.question, item.correction or item.answer) for item in liked}.values())


def _enough(right: Approved) -> int:
    return max(FEWEST_QUESTIONS, ceil(SMALLEST_SHARE * len(right)))


def _needed_tokens(model: Model, right: Approved) -> int:
    """The length that enough of the answers reach. A few longer ones are not worth a wider search on every question."""
    enough = _enough(right)
    longest = nlargest(10 * enough, right, key=lambda pair: len(pair[1].text.encode(errors="replace")))
    lengths = sorted(model.lengths(longest), reverse=True)
    return min(lengths[enough - 1], LONGEST_ANSWER_TOKENS) if len(lengths) >= enough else 0


def _rounded(rate: float) -> float:
    return float(f"{rate:.2g}")
