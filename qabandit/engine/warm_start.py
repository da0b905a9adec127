"""The supervised warm start as a loop."""

from collections.abc import Sequence
from typing import Any

from qabandit.core.backbone import Backbone
from qabandit.core.gold import Example
from qabandit.core.learner import LearnerOptions
from qabandit.engine.loop import Loop
from qabandit.engine.streams import RecordedStream
from qabandit.engine.supervised import WarmStarter
from qabandit.recipe.schema import WarmStart


def warm_start_loop(backbone: Backbone[Any], options: WarmStart, examples: Sequence[Example], seed: int) -> Loop:
    assert options.epochs, "the recipe is resolved"
    steps = LearnerOptions(learning_rate=options.learning_rate, batch_size=options.batch_size, clip=1.0)
    learner = WarmStarter(steps, examples, options.epochs)
    return Loop(backbone, learner, RecordedStream([]), seed, learner.log)
