"""What a fitted estimator shows of how it was trained."""

from typing import Any

from explain.arrays import Floats


class Training:
    """The defaults follow scikit-learn's conventions."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @property
    def weighs_classes(self) -> bool:
        weights = getattr(self.estimator, "class_weight", None)
        return len({1, *weights.values()}) > 1 if isinstance(weights, dict) else weights is not None

    @property
    def parameters(self) -> dict[str, Any]:
        return dict(self.estimator.get_params(deep=False)) if hasattr(self.estimator, "get_params") else {}

    @property
    def constraints(self) -> dict[int, int]:
        """By column: 1 or -1 where training had to make the score rise or fall with it. Others are 0 or absent."""
        given = getattr(self.estimator, "monotonic_cst", None)
        if isinstance(given, dict):
            return {at: int(given.get(name, 0)) for at, name in enumerate(self.estimator.feature_names_in_)}
        return {} if given is None else dict(enumerate(map(int, given)))

    @property
    def shows_offset(self) -> bool:
        """Whether the fitted model bears the marks of training with an offset. False proves nothing."""
        return False

    def gains(self) -> tuple[Floats, str] | None:
        """How much the splits on each column improved the training criterion, and the criterion's name."""
        return None
