"""For each kind of component, the class that it extends and the options that all of its kind take."""

from qabandit.core.backbone import Backbone, BackboneOptions
from qabandit.core.components import KINDS, Kind, Options
from qabandit.core.dataset import Dataset
from qabandit.core.launcher import Launcher
from qabandit.core.learner import Learner, LearnerOptions
from qabandit.core.retriever import Retriever, RetrieverOptions
from qabandit.core.reward import Reward
from qabandit.core.tracker import Tracker

BASES: dict[Kind, type] = {
    "dataset": Dataset,
    "reward": Reward,
    "learner": Learner,
    "backbone": Backbone,
    "retriever": Retriever,
    "tracker": Tracker,
    "launcher": Launcher,
}
BASE_OPTIONS: dict[Kind, type[Options]] = dict.fromkeys(KINDS, Options)
BASE_OPTIONS |= {"learner": LearnerOptions, "backbone": BackboneOptions, "retriever": RetrieverOptions}


def flaw_of(kind: Kind, implementation: type) -> str | None:
    """Why a class cannot be a component of this kind, if it cannot."""
    name, base = implementation.__name__, BASES[kind]
    if not issubclass(implementation, base):
        return f"{name} must be a subclass of {base.__name__}."
    if missing := sorted(getattr(implementation, "__abstractmethods__", ())):
        return f"{name} does not define {', '.join(missing)}."
    return None
