"""Use a second core for what a large model needs once: its fingerprint, and the lists of splits behind SHAP values."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from explain import kernels
from explain.explanation.bound_model import BoundModel

_LARGE_MODEL = 200_000
"""In nodes."""


@contextmanager
def preparing(bound: BoundModel) -> Iterator[None]:
    """Both are kept with the model, and neither calls it. Whoever needs one later finds it, or meets its error."""
    ensemble = bound.model.ensemble
    with ThreadPoolExecutor(1) as pool:
        if ensemble is not None and bound.n_jobs > 1 and len(ensemble.trees.left) > _LARGE_MODEL:
            pool.submit(kernels.shap_work, ensemble.trees)
            pool.submit(bound.model.fingerprint)
        yield
