"""The options of `likelihood`, apart from it so that validating a recipe imports no torch."""

from typing import Literal

from pydantic import Field

from qabandit.core.components import optional
from qabandit.core.learner import LearnerOptions


class LikelihoodOptions(LearnerOptions):
    schedule: Literal["linear", "constant"] = "linear"
    """`linear` rises over the first 5% of the run, and then decays to zero."""
    live: bool | None = None
    """Learn while answering. By default true in a simulation, and false on a real log."""
    epochs: int = Field(2, ge=1)
    """Passes over the whole log, when not `live`."""
    replay: float = Field(0.0, ge=0)
    """Earlier ratings to train on again for each fresh question, when `live`."""
    error_rate: float | None = Field(None, ge=0, lt=0.5)
    """How often users rate wrongly, in either direction. By default each direction is estimated from their ratings."""
    negligible: float = optional(0.002, ge=0)
    """The backward pass may leave out tokens whose gradient is smaller than this. 0 is exact, and slower."""
