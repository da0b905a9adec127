"""Load a recipe's data and divide it: warm start, stream and evaluation, with no question in two of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from qabandit.core.dataset import Audit, Part
from qabandit.core.errors import UserError
from qabandit.core.gold import Example
from qabandit.core.randomness import generator, shuffled
from qabandit.core.records import Interaction, Question
from qabandit.reading.logs import read_log
from qabandit.recipe.errors import validated_block
from qabandit.recipe.schema import Recipe, WarmStart
from qabandit.registry.blocks import Block
from qabandit.registry.discovery import file_hash


@dataclass
class Material:
    warm_start: list[Example] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    """The stream of a simulation."""
    log: list[Interaction] = field(default_factory=list)
    """The stream of a run on real feedback."""
    evaluation: list[Example] = field(default_factory=list)
    held_out: list[Interaction] = field(default_factory=list)
    """The part of a real log that stands in for labelled evaluation questions."""
    synthetic: bool = False
    audit: Audit = field(default_factory=Audit)
    fingerprints: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def stream(self) -> Sequence[Example | Interaction]:
        return self.log or self.examples

    def load(self, block: Block, part: Part, role: str) -> list[Example]:
        dataset = block.build()
        split = dataset.load(part)
        if not split.examples:
            raise UserError(f"The dataset '{block.name}' has no usable questions for the {role}.")
        self.synthetic |= dataset.synthetic
        self.record(role, split.fingerprint, split.audit)
        return list(split.examples)

    def record(self, role: str, fingerprint: str, audit: Audit) -> None:
        self.fingerprints[role] = fingerprint
        self.audit.repaired += Counter({f"{role}: {reason}": n for reason, n in audit.repaired.items()})
        self.audit.skipped += Counter({f"{role}: {reason}": n for reason, n in audit.skipped.items()})

    def apart[Asked: (Example, Interaction)](
        self, items: list[Asked], role: str, others: Iterable[Example], their_role: str
    ) -> list[Asked]:
        """The items whose question is not among the others. Those left out are counted."""
        questions = [other.question for other in others]
        # Digests read whole passages, so only questions with the same wording get one.
        shared = {_wording(question) for question in questions} & {_wording(item.question) for item in items}
        taken = {question.digest for question in questions if _wording(question) in shared}
        kept = [item for item in items if _wording(item.question) not in shared or item.question.digest not in taken]
        if left_out := len(items) - len(kept):
            self.audit.skipped[f"{role}: also in the {their_role}"] += left_out
            self.notes.append(f"Kept out of the {role}: {left_out:,} whose question is also in the {their_role}.")
        return kept


def gather(recipe: Recipe) -> Material:
    material = Material(fingerprints={f"plugin {path}": file_hash(path) for path in recipe.plugins})
    if recipe.dataset:
        material.evaluation = material.load(recipe.dataset, "test" if recipe.log else "dev", "evaluation")
    if recipe.log:
        log = read_log(recipe.log)
        material.record("log", log.fingerprint, log.audit)
        material.log = material.apart(log.interactions, "log", material.evaluation, "evaluation")
        if not recipe.dataset:
            material.log, material.held_out = _hold_out(material.log, recipe.evaluation.held_out)
        if all(interaction.rating is None for interaction in material.log):
            raise UserError("The log has no rated interaction left to learn from. `qabandit data check` shows why.")
    elif recipe.dataset:
        material.examples = _shuffled_training(material, recipe.dataset, "train", "stream", recipe.seed)
    if recipe.warm_start:
        _draw_warm_start(material, recipe.warm_start, recipe.seed)

    available = len(material.stream)
    if not available and recipe.interactions != 0:
        raise UserError("No question is left for the stream: all are in the warm start or the evaluation.")
    if (recipe.interactions or 0) > available:
        material.notes.append(f"The stream has {available:,} questions, not the {recipe.interactions:,} asked for.")
    material.examples, material.log = material.examples[: recipe.interactions], material.log[: recipe.interactions]
    return material


def _shuffled_training(material: Material, block: Block, part: Part, role: str, seed: int) -> list[Example]:
    examples = material.apart(material.load(block, part, role), role, material.evaluation, "evaluation")
    return shuffled(examples, generator(seed, "order"))


def _draw_warm_start(material: Material, options: WarmStart, seed: int) -> None:
    pool = material.examples
    if options.file:
        block = validated_block("dataset", {"use": "files", "path": options.file})
        pool = _shuffled_training(material, block, "test", "warm start", seed)
    elif options.dataset:
        pool = _shuffled_training(material, options.dataset, "train", "warm start", seed)
    count = options.examples or len(pool)
    if not 0 < count <= len(pool):
        raise UserError(f"The warm start needs {max(count, 1):,} examples, but its data has {len(pool):,}.")
    # From the tail, so that runs with warm starts of different sizes meet the same stream.
    material.warm_start = pool[-count:]
    if pool is material.examples:
        material.examples = pool[:-count]
    material.examples = material.apart(material.examples, "stream", material.warm_start, "warm start")


def _hold_out(log: list[Interaction], share: float) -> tuple[list[Interaction], list[Interaction]]:
    """Set whole questions aside, the same for every seed."""
    digests = [interaction.question.digest for interaction in log]
    rated = sorted({digest for digest, item in zip(digests, log, strict=True) if item.rating is not None})
    if len(rated) < 2:
        raise UserError("The log has too few rated questions to hold some out. Give labelled data with --eval.")
    aside = set(generator(0, "held out").sample(rated, max(int(share * len(rated)), 1)))
    kept = [item for digest, item in zip(digests, log, strict=True) if digest not in aside]
    return kept, [item for digest, item in zip(digests, log, strict=True) if digest in aside]


def _wording(question: Question) -> str:
    return "".join(question.text.split()).casefold()
