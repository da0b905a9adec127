"""The `improve.` keys of `qabandit serve`."""

from pydantic import Field

from qabandit.core.components import Options


class ImproveOptions(Options):
    every: int = Field(300, ge=10)
    """New ratings that it takes to train a challenger."""
    trial: int = Field(1000, ge=10)
    """Ratings after which an undecided trial runs out, those on which the models agreed included."""
    cap_users: bool = True
    """Limit the weight of any one user. Then one user alone cannot improve the model."""
    disk_gb: float = Field(5.0, gt=0)
    """The room for earlier models and their data."""
