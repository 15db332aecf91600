"""What a model was trained to estimate, which decides how it may be judged."""

from dataclasses import dataclass
from typing import Literal

Estimates = Literal[
    "probability",
    "class",  # a label, with no probability behind it
    "mean",
    "median",
    "typical",  # a central value that is neither mean nor median, as under Huber's loss or a percentage error
    "quantile",
    "expectile",
    "rank",  # only the order of scores within a query means anything
    "hazard",  # a risk relative to other rows, or its logarithm
    "survival-time",  # fitted to times of which some are only bounds
    "unknown",
]
Loss = Literal["poisson_deviance", "gamma_deviance", "tweedie_deviance", "pinball"]


@dataclass(frozen=True)
class Objective:
    """A model's training objective.

    Attributes
    ----------
    name : str
        The library's own name for it; "custom" for a user's function.
    estimates : str
        What a prediction stands for.
    loss : str or None
        The loss that was minimised, where it is one that the usual metrics do not cover and that can be computed.
    power : float or None
        Of the Tweedie deviance.
    levels : tuple of float
        The quantiles or expectiles that the outputs stand for.
    """

    name: str
    estimates: Estimates
    loss: Loss | None = None
    power: float | None = None
    levels: tuple[float, ...] = ()

    @property
    def is_judgeable(self) -> bool:
        """Whether the difference between a prediction and an outcome means anything."""
        return self.estimates not in ("rank", "hazard", "survival-time", "unknown")
