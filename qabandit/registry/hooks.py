"""The hooks. Each only returns descriptions of components, and imports nothing heavy."""

import pluggy

from qabandit.core.components import Component

hookspec = pluggy.HookspecMarker("qabandit")


@hookspec
def qabandit_datasets() -> list[Component]:  # type: ignore[empty-body]
    """Sources of labelled questions: subclasses of `Dataset`."""


@hookspec
def qabandit_rewards() -> list[Component]:  # type: ignore[empty-body]
    """Simulated users: subclasses of `Reward`."""


@hookspec
def qabandit_learners() -> list[Component]:  # type: ignore[empty-body]
    """Ways to learn from ratings: subclasses of `Learner`."""


@hookspec
def qabandit_backbones() -> list[Component]:  # type: ignore[empty-body]
    """Models that score spans: subclasses of `Backbone`."""


@hookspec
def qabandit_retrievers() -> list[Component]:  # type: ignore[empty-body]
    """Ways to find a question's passages: subclasses of `Retriever`."""


@hookspec
def qabandit_trackers() -> list[Component]:  # type: ignore[empty-body]
    """Followers of a run's numbers: subclasses of `Tracker`."""


@hookspec
def qabandit_launchers() -> list[Component]:  # type: ignore[empty-body]
    """Places to run a sweep's cells: subclasses of `Launcher`."""
