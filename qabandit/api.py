"""Everything that a plugin imports. Importing it loads no torch."""

from importlib import import_module
from typing import TYPE_CHECKING

from pydantic import Field

from qabandit.core.backbone import Backbone, BackboneOptions
from qabandit.core.components import API_VERSION, Component, Options, hookimpl
from qabandit.core.dataset import Audit, Dataset, Part, Phase, Split
from qabandit.core.encoded import Encoded
from qabandit.core.errors import UserError
from qabandit.core.gold import Example, Gold
from qabandit.core.launcher import Launcher, Task
from qabandit.core.learner import Learner, LearnerOptions, Rated, Setting, epochs_over
from qabandit.core.records import NO_ANSWER, PASSAGE_BREAK, Answer, Interaction, Question, Span, occurrences
from qabandit.core.retriever import Retriever, RetrieverOptions
from qabandit.core.reward import Feedback, Reward
from qabandit.core.scoring import exact_match, f1, words
from qabandit.core.tracker import Tracker
from qabandit.datasets.splitting import part_of
from qabandit.registry.blocks import Block, DatasetBlock, RetrieverBlock, RewardBlock, named

if TYPE_CHECKING:
    from qabandit.core.spans import SpanDistribution
    from qabandit.kit.testing import assert_contract, build_component

__all__ = [
    "API_VERSION",
    "NO_ANSWER",
    "PASSAGE_BREAK",
    "Answer",
    "Audit",
    "Backbone",
    "BackboneOptions",
    "Block",
    "Component",
    "Dataset",
    "DatasetBlock",
    "Encoded",
    "Example",
    "Feedback",
    "Field",
    "Gold",
    "Interaction",
    "Launcher",
    "Learner",
    "LearnerOptions",
    "Options",
    "Part",
    "Phase",
    "Question",
    "Rated",
    "Retriever",
    "RetrieverBlock",
    "RetrieverOptions",
    "Reward",
    "RewardBlock",
    "Setting",
    "Span",
    "SpanDistribution",
    "Split",
    "Task",
    "Tracker",
    "UserError",
    "assert_contract",
    "build_component",
    "epochs_over",
    "exact_match",
    "f1",
    "hookimpl",
    "named",
    "occurrences",
    "part_of",
    "words",
]

# These load on first use: the first needs torch, and only tests need the others.
_LAZY = {"SpanDistribution": "core.spans", "assert_contract": "kit.testing", "build_component": "kit.testing"}

if not TYPE_CHECKING:  # A type checker that saw this would accept any misspelt name.

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"qabandit.{_LAZY[name]}"), name)
