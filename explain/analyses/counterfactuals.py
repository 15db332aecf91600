"""What would change the decision?"""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Counterfactual:
    """New values for one or two inputs, with which the model decides otherwise."""

    changes: dict[str, object]
    prediction: float
    """The model's own probability for the positive class, or for the newly chosen one."""
    decision: int
    """In the coding of `Study.decide`."""
    distance: float
    """Summed over the changes: the share of known rows moved past; 0.5 for a category or a missing value."""


@dataclass(frozen=True)
class Counterfactuals:
    """The smallest changes first. If `complete`, the search left nothing out, so none found means none exists."""

    found: tuple[Counterfactual, ...]
    complete: bool

    def __len__(self) -> int:
        return len(self.found)

    def __iter__(self) -> Iterator[Counterfactual]:
        return iter(self.found)

    def __getitem__(self, position: int) -> Counterfactual:
        return self.found[position]
