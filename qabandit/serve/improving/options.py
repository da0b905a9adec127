"""The `improve.` keys of `qabandit serve`."""

from pydantic import Field

from qabandit.core.components import Options

# Lenient users make a gain of 8 F1 look like one of 5 points, which takes thousands of ratings to show. A longer trial
# than this many times a challenger's own ratings would hold up a successor that knows far more.
PATIENCE = 3


class ImproveOptions(Options):
    every: int = Field(300, ge=10)
    """New ratings that it takes to train a challenger."""
    trial: int = Field(1000, ge=10)
    """Ratings after which an undecided trial runs out, unless the challenger is ahead. Agreed answers count too."""
    cap_users: bool = True
    """Limit the weight of any one user. Then one user alone cannot improve the model."""
    disk_gb: float = Field(5.0, gt=0)
    """The room for earlier models and their data."""

    def trial_length(self, learned_from: int, is_ahead: bool) -> int:
        """The ratings at which the trial of a challenger runs out, as things stand."""
        return max(self.trial, PATIENCE * learned_from * is_ahead)
