"""Load a recipe's data and divide it: warm start, stream and evaluation, with no question in two of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from qabandit.core.dataset import Audit, Dataset, Part, Phase
from qabandit.core.errors import UserError
from qabandit.core.gold import Example
from qabandit.core.randomness import generator, shuffled
from qabandit.core.records import Interaction
from qabandit.judging.judge import Judge
from qabandit.judging.labelled import LabelledJudge, fixed_subset
from qabandit.judging.logged import LogJudge
from qabandit.models.card import TrainedOn, model_fingerprint
from qabandit.reading.logs import read_log
from qabandit.recipe.errors import validated_block
from qabandit.recipe.schema import Recipe, WarmStart
from qabandit.registry.blocks import Block, class_versions
from qabandit.registry.discovery import file_hash
from qabandit.retrievers.pooled import Pool
from qabandit.runs.migrations import format_1_digests
from qabandit.runs.summary import Recall


@dataclass
class Material:
    warm_start: list[Example] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    """The stream of a simulation."""
    phases: list[tuple[str, int]] = field(default_factory=list)
    """The name and the length of each stretch of that stream, if it has several."""
    log: list[Interaction] = field(default_factory=list)
    """The stream of a run on real feedback."""
    evaluation: list[Example] = field(default_factory=list)
    """The labelled questions that are scored."""
    also: dict[str, list[Example]] = field(default_factory=dict)
    reserved: list[Example] = field(default_factory=list)
    """Every test question, scored or not. Nothing trains on them."""
    held_out: list[Interaction] = field(default_factory=list)
    """The part of a real log that stands in for labelled questions."""
    trained_on: TrainedOn = field(default_factory=TrainedOn)
    recall: Recall | None = None
    synthetic: bool = False
    audit: Audit = field(default_factory=Audit)
    fingerprints: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _pools: dict[str, Pool] = field(default_factory=dict)

    @property
    def stream(self) -> Sequence[Example | Interaction]:
        return self.log or self.examples

    @property
    def borders(self) -> set[int]:
        """The positions at which a phase ends."""
        return set(accumulate(length for _, length in self.phases))

    def judge(self) -> Judge:
        return LogJudge(self.held_out, self.trained_on) if self.held_out else LabelledJudge(self.evaluation, self.also)

    def pool(self, retriever: Block, block: Block) -> Pool:
        """All the passages of a dataset, indexed once."""
        if (key := repr(block.to_mapping())) not in self._pools:
            dataset = block.build()
            examples = dataset.load("train").examples + dataset.load("dev").examples
            self._pools[key] = Pool(retriever, (example.question for example in examples))
        return self._pools[key]

    def load(self, dataset: Dataset[Any], part: Part, role: str) -> list[Example]:
        split = dataset.load(part)
        if not split.examples:
            raise UserError(f"The dataset has no usable questions for the {role}.")
        self.synthetic |= dataset.synthetic
        self.record(role, split.fingerprint, split.audit)
        return list(split.examples)

    def record(self, role: str, fingerprint: str, audit: Audit) -> None:
        self.fingerprints[role] = fingerprint
        self.audit.repaired += Counter({f"{role}: {reason}": n for reason, n in audit.repaired.items()})
        self.audit.skipped += Counter({f"{role}: {reason}": n for reason, n in audit.skipped.items()})

    def leave_out(self, count: int, role: str, reason: str) -> None:
        if count:
            self.audit.skipped[f"{role}: {reason}"] += count
            self.notes.append(f"Kept out of the {role}: {count:,} question{'s' * (count > 1)} ({reason}).")

    def apart[T: (Example, Interaction)](
        self, items: list[T], role: str, others: Iterable[Example | Interaction], theirs: str
    ) -> list[T]:
        """The items whose question is not among the others. Those left out are counted."""
        questions = [other.question for other in others]
        # Digests read whole passages, so only questions with the same wording get them.
        shared = {question.wording for question in questions} & {item.question.wording for item in items}
        taken = {digest for question in questions if question.wording in shared for digest in question.digests}
        kept = [
            item for item in items if item.question.wording not in shared or taken.isdisjoint(item.question.digests)
        ]
        self.leave_out(len(items) - len(kept), role, f"also in the {theirs}")
        return kept


def gather_tests(recipe: Recipe, part: Part) -> Material:
    """What a recipe's model is scored on, and nothing to learn from."""
    model = getattr(recipe.backbone.options, "model", None)
    material = Material(trained_on=TrainedOn.of(model))
    if recipe.dataset:
        material.evaluation, material.recall = _test_set(material, recipe, recipe.dataset, part, "evaluation")
    synthetic = material.synthetic
    for name, block in recipe.evaluation.also.items():
        material.also[name], _ = _test_set(material, recipe, block, part, f"evaluation '{name}'")
    material.synthetic = synthetic  # A further test set does not make the run's own results synthetic.
    return material


def gather(recipe: Recipe) -> Material:
    material = gather_tests(recipe, "test" if recipe.log else "dev")
    material.fingerprints |= {f"plugin {path}": file_hash(path) for path in recipe.plugins} | class_versions(recipe)
    if fingerprint := model_fingerprint(getattr(recipe.backbone.options, "model", None)):
        material.fingerprints["model"] = fingerprint
    if recipe.log:
        _take_log(material, recipe)
    else:
        _take_stream(material, recipe)

    available = len(material.stream)
    if not available and recipe.interactions != 0:
        raise UserError("No question is left for the stream: all are in the warm start or the evaluation.")
    if (recipe.interactions or 0) > available:
        material.notes.append(f"The stream has {available:,} questions, not the {recipe.interactions:,} asked for.")
    material.examples, material.log = material.examples[: recipe.interactions], material.log[: recipe.interactions]
    if recipe.retrieval and recipe.dataset and material.examples:
        material.examples = material.pool(recipe.retrieval, recipe.dataset).retrieve(material.examples).examples
    return material


def _test_set(
    material: Material, recipe: Recipe, block: Block, part: Part, role: str
) -> tuple[list[Example], Recall | None]:
    examples = material.load(block.build(), part, role)
    material.reserved += examples
    unseen = [e for e in examples if recipe.evaluation.keep_trained_on or e.question not in material.trained_on]
    if not unseen:
        raise UserError(
            f"The model has trained on all {len(examples):,} questions of the {role}, so they cannot judge it. "
            "Give other questions, or to score these all the same, add evaluation.keep_trained_on=true."
        )
    material.leave_out(len(examples) - len(unseen), role, "the model has trained on it")
    scored = list(fixed_subset(unseen, recipe.evaluation.questions))
    if not recipe.retrieval:
        return scored, None
    pool = material.pool(recipe.retrieval, block)
    found = pool.retrieve(scored)
    recall = Recall(recall=100 * found.recall, recall_first=100 * found.recall_first, passages=len(pool.passages))
    return found.examples, recall


def _take_log(material: Material, recipe: Recipe) -> None:
    assert recipe.log
    log = read_log(recipe.log)
    material.record("log", log.fingerprint, log.audit)
    material.log = material.apart(log.interactions, "log", material.reserved, "evaluation")
    if not recipe.dataset:
        material.log, material.held_out = _hold_out(material.log, recipe.evaluation.held_out)
    if all(interaction.rating is None for interaction in material.log):
        raise UserError("The log has no rated interaction left to learn from. `qabandit data check` shows why.")
    if recipe.warm_start:
        _draw_warm_start(material, recipe.warm_start, recipe.seed, [])
        material.warm_start = material.apart(material.warm_start, "warm start", material.held_out, "held-out log")


def _take_stream(material: Material, recipe: Recipe) -> None:
    assert recipe.dataset
    dataset = recipe.dataset.build()
    phases = dataset.phases() or [Phase("", dataset)]
    left: dict[Dataset[Any], list[Example]] = {}
    for phase in phases:
        if phase.dataset not in left:
            role = f"stream of {phase.name}" if left else "stream"
            left[phase.dataset] = _shuffled_training(material, phase.dataset, "train", role, recipe.seed)
    if recipe.warm_start:
        _draw_warm_start(material, recipe.warm_start, recipe.seed, left[phases[0].dataset])
        left = {
            source: material.apart(pool, "stream", material.warm_start, "warm start") for source, pool in left.items()
        }
    for phase in phases:
        taken = left[phase.dataset][: phase.interactions]
        del left[phase.dataset][: phase.interactions]
        if len(taken) < (phase.interactions or 0):
            material.notes.append(f"The phase {phase.name} has {len(taken):,} questions, not {phase.interactions:,}.")
        room = len(taken) if recipe.interactions is None else recipe.interactions - len(material.examples)
        material.examples += taken
        if phase.name and (length := min(len(taken), room)) > 0:
            material.phases.append((phase.name, length))


def _shuffled_training(material: Material, dataset: Dataset[Any], part: Part, role: str, seed: int) -> list[Example]:
    examples = material.apart(material.load(dataset, part, role), role, material.reserved, "evaluation")
    return shuffled(examples, generator(seed, "order"))


def _draw_warm_start(material: Material, options: WarmStart, seed: int, stream: list[Example]) -> None:
    """From its own data, or else out of the stream."""
    pool = stream
    if options.file:
        block = validated_block("dataset", {"use": "files", "path": options.file})
        pool = _shuffled_training(material, block.build(), "test", "warm start", seed)
    elif options.dataset:
        pool = _shuffled_training(material, options.dataset.build(), "train", "warm start", seed)
    count = options.examples or len(pool)
    if not 0 < count <= len(pool):
        raise UserError(f"The warm start needs {max(count, 1):,} examples, but its data has {len(pool):,}.")
    # From the tail, so that runs with warm starts of different sizes meet the same stream.
    material.warm_start = pool[-count:]
    del pool[-count:]


def _hold_out(log: list[Interaction], share: float) -> tuple[list[Interaction], list[Interaction]]:
    """Set whole questions aside, the same for every seed."""
    rated = {item.question.digest: item.question for item in log if item.rating is not None}
    if len(rated) < 2:
        raise UserError("The log has too few rated questions to hold some out. Give labelled data with --eval.")
    order = sorted(rated, key=lambda digest: format_1_digests(rated[digest]))  # As stored runs drew theirs.
    aside = set(generator(0, "held out").sample(order, max(int(share * len(rated)), 1)))
    kept = [item for item in log if item.question.digest not in aside]
    return kept, [item for item in log if item.question.digest in aside]
