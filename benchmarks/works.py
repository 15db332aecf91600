"""What is timed, on which shapes, against whom, and the ratio that we aim for."""

from dataclasses import dataclass, field

from benchmarks.shapes import HELD_OUT, SHAPES

_EXPLAINERS = ("shap", "shapiq", "Woodelf")
_BOOSTERS = ("XGBoost", "LightGBM", "CatBoost")


@dataclass(frozen=True)
class Work:
    title: str
    goal: float | None
    shapes: tuple[str, ...]
    peers: tuple[str, ...]
    """A model library counts only on its own models."""
    n_rows: int | None = None
    """By default a shape's test rows: 1,748 for Bikeshare, else 2,000."""
    n_background: int = 0
    pairs: bool = False
    profiles: bool = False
    goal_by_shape: dict[str, float] = field(default_factory=dict)

    def goal_on(self, shape: str) -> float | None:
        return self.goal_by_shape.get(shape, self.goal)

    def peers_on(self, shape: str) -> list[str]:
        return [peer for peer in self.peers if peer not in _BOOSTERS or peer == SHAPES[shape].library]


def _all_but(*left_out: str) -> tuple[str, ...]:
    return tuple(name for name in SHAPES if name not in left_out)


WORKS = {
    "shap": Work("Path-dependent SHAP, 2,000 rows", 20, _all_but(), _EXPLAINERS + _BOOSTERS),
    "large": Work(
        "Path-dependent SHAP, 200,000 rows",
        10,
        ("depth-3", "depth-6", "depth-8", "wide", "missing"),
        ("Woodelf",),
        200_000,
        goal_by_shape={"wide": 5},
    ),
    "background-100": Work(
        "Interventional SHAP, 100 background rows", None, _all_but("depth-6"), _EXPLAINERS, n_background=100
    ),
    "background-5000": Work(
        "Interventional SHAP, 5,000 background rows",
        None,
        _all_but("bike-forest", "depth-6", "extra-trees", "catboost", "scaled-forest"),
        _EXPLAINERS,
        n_background=5000,
    ),
    # The values of 2,000 rows by 500 by 500 features would take 4 GB.
    "pairs": Work("Pair interactions", None, _all_but("wide", "depth-6"), (*_EXPLAINERS, "XGBoost"), pairs=True),
    "profiles": Work(
        "All profiles plus 30 permutation repeats",
        50,
        ("bike-forest", "bike-boosting", "depth-8", "full-forest", "multiclass", "pipeline", "extra-trees", *HELD_OUT),
        ("scikit-learn",),
        profiles=True,
    ),
}
