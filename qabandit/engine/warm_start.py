"""The warm start: a replay of labels, as a log of corrections, before a stream of no questions."""

from collections.abc import Sequence
from random import Random

from qabandit.core.errors import UserError
from qabandit.core.gold import Example
from qabandit.core.learner import LearnerOptions, Setting, epochs_over
from qabandit.core.records import Interaction
from qabandit.engine.loop import Loop
from qabandit.engine.streams import RecordedStream
from qabandit.engine.trainer import Trainer
from qabandit.learners.supervised import Supervised
from qabandit.models.model import Model
from qabandit.recipe.schema import WarmStart


class WarmStarter(Supervised):
    def __init__(self, options: WarmStart) -> None:
        steps = LearnerOptions(learning_rate=options.learning_rate, batch_size=options.batch_size, clip=1.0)
        super().__init__(steps, Setting(interactions=0, recorded=True))
        assert options.epochs, "the recipe is resolved"
        self.epochs = options.epochs

    def replay_points(self) -> Sequence[int]:
        return [0]

    def replay(self, log: Sequence[Interaction], rng: Random) -> Sequence[int]:
        return epochs_over(log, self.epochs, rng)

    def step_size(self, progress: float, replaying: bool) -> float:
        """Rise over the first tenth, while the answer head is still random, then decay."""
        return min(0.1 + 9 * progress, (1 - progress) / 0.9)


def warm_start_loop(model: Model, options: WarmStart, examples: Sequence[Example], seed: int) -> Loop:
    return Loop(Trainer(model.backbone, WarmStarter(options)), RecordedStream([]), seed, log=as_log(examples))


def as_log(examples: Sequence[Example]) -> list[Interaction]:
    """Each label that could be located, as an answer that its user confirmed."""
    labels = {example.question: example.correction for example in examples}
    return [Interaction(asked.id, asked, label, 1.0, 0.0, correction=label) for asked, label in labels.items() if label]


def count_unusable(model: Model, examples: Sequence[Example]) -> int:
    """The examples whose answer the model cannot give, and so cannot learn."""
    labels, decoding = (
        [(example.question, label) for example in examples if (label := example.correction)],
        model.decoding,
    )
    pairs = zip(labels, model.lengths(labels), strict=True)
    usable = sum(0 < n <= decoding.max_answer_tokens if label.text else decoding.abstain for (_, label), n in pairs)
    if not usable:
        raise UserError("No answer of the warm start is one that the model can give. `qabandit data check` shows why.")
    return len(examples) - usable
