"""The built-in simulated users."""

from qabandit.core.components import Component, Options, hookimpl
from qabandit.rewards.judged import JudgedOptions
from qabandit.rewards.judges import F1, ExactMatch, F1Options, Graded
from qabandit.rewards.noisy_user import NoisyUser, NoisyUserOptions
from qabandit.rewards.pointing import Chooser, Corrector, CorrectorOptions
from qabandit.rewards.realistic import Realistic, RealisticOptions


@hookimpl
def qabandit_rewards() -> list[Component]:
    return [
        Component("exact-match", "Right if the normalised answer equals any gold answer.", Options, ExactMatch),
        Component("f1", "The token overlap with the best gold answer, graded or with a threshold.", F1Options, F1),
        Component("noisy-user", "Another reward, sometimes flipped or withheld.", NoisyUserOptions, NoisyUser),
        Component("graded", "Right for an exact match, partly right for a shared word, else wrong.", Options, Graded),
        Component("realistic", "Thumbs at the rates that people give them, and silence.", RealisticOptions, Realistic),
        Component("chooser", "Picks the best of the answers shown, or rejects them all.", JudgedOptions, Chooser),
        Component("corrector", "Sometimes highlights the right answer after a wrong one.", CorrectorOptions, Corrector),
    ]
