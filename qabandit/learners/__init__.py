"""The built-in learners."""

from qabandit.core.components import Component, hookimpl
from qabandit.core.learner import LearnerOptions
from qabandit.learners.likelihood.options import LikelihoodOptions
from qabandit.learners.offline_ips import OfflineIps, OfflineIpsOptions
from qabandit.learners.online import Online, RewardOptions
from qabandit.learners.supervised import Supervised


@hookimpl
def qabandit_learners() -> list[Component]:
    return [
        Component(
            "likelihood",
            "Treats ratings, picks and corrections as evidence about the right answer.",
            LikelihoodOptions,
            "qabandit.learners.likelihood.learner:Likelihood",
        ),
        Component("online", "The paper's online learner: one policy-gradient step a batch.", RewardOptions, Online),
        Component(
            "offline-ips",
            "The paper's offline learner: log first, then train with clipped importance weights.",
            OfflineIpsOptions,
            OfflineIps,
        ),
        Component(
            "supervised",
            "Learns from corrections alone. In a simulation it is given the gold answers, and marks the ceiling.",
            LearnerOptions,
            Supervised,
        ),
    ]
