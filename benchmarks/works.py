"""What is timed, on which shapes, against whom, and the ratio that we aim for."""

from dataclasses import dataclass

from benchmarks.shapes import HELD_OUT, SHAPES

_EXPLAINERS = ("shap", "shapiq", "Woodelf")
_SELF = ("one thread",)
_BOOSTERS = ("XGBoost", "LightGBM", "CatBoost")


@dataclass(frozen=True)
class Work:
    title: str
    target: float
    shapes: tuple[str, ...]
    peers: tuple[str, ...]
    """A model library counts only on its own models."""
    n_rows: int | None = None
    """By default a shape's test rows: 1,748 for Bikeshare, else 2,000."""
    n_background: int = 0
    pairs: bool = False
    profiles: bool = False
    is_prebuilt: bool = False
    """Whether the explainer is built before the clock starts."""
    n_jobs: int = 1

    def peers_on(self, shape: str) -> list[str]:
        return [peer for peer in self.peers if peer not in _BOOSTERS or peer == SHAPES[shape].library]


def _all_but(*left_out: str) -> tuple[str, ...]:
    return tuple(name for name in SHAPES if name not in left_out)


WORKS = {
    "shap": Work("Path-dependent SHAP, 2,000 rows", 20, _all_but(), _EXPLAINERS + _BOOSTERS),
    "shap-alone": Work(
        "Path-dependent SHAP, 1,748 rows, explainer already built",
        20,
        ("bike-forest", "bike-boosting"),
        ("shap",),
        is_prebuilt=True,
    ),
    "large": Work(
        "Path-dependent SHAP, 200,000 rows",
        5,
        ("depth-3", "depth-6", "depth-8", "wide", "missing"),
        ("Woodelf",),
        200_000,
    ),
    "background-100": Work(
        "Interventional SHAP, 100 background rows", 10, _all_but("depth-6"), _EXPLAINERS, n_background=100
    ),
    "background-5000": Work(
        "Interventional SHAP, 5,000 background rows",
        3,
        _all_but("bike-forest", "depth-6", "extra-trees", "catboost", "scaled-forest"),
        _EXPLAINERS,
        n_background=5000,
    ),
    # The values of 2,000 rows by 500 by 500 features would take 4 GB.
    "pairs": Work("Pair interactions", 10, _all_but("wide", "depth-6"), (*_EXPLAINERS, "XGBoost"), pairs=True),
    "profiles": Work(
        "All profiles plus 30 permutation repeats",
        50,
        ("bike-forest", "bike-boosting", "depth-8", "full-forest", "multiclass", "pipeline", "extra-trees", *HELD_OUT),
        ("scikit-learn",),
        profiles=True,
    ),
    # Woodelf keeps nothing between calls, so one row takes it as long as 2,000.
    "one-row": Work(
        "One row's SHAP, explainer already built", 1, _all_but(), ("shap", "shapiq", *_BOOSTERS), 1, is_prebuilt=True
    ),
    "threads": Work("SHAP on two threads, 2,000 rows", 1.8, ("bike-forest", "full-forest"), _SELF, n_jobs=2),
    "threads-large": Work("SHAP on two threads, 200,000 rows", 1.8, ("depth-3", "depth-8"), _SELF, 200_000, n_jobs=2),
}
