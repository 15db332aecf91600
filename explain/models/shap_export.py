"""Hand SHAP values to the shap package."""

from collections.abc import Sequence
from typing import Any

from explain.arrays import Floats


def to_explanation(
    values: Floats,
    base_values: Floats,
    data: Any,
    feature_names: Sequence[str],
    output_names: Sequence[str] | None = None,
) -> Any:
    """A `shap.Explanation`, for shap's own plots.

    Parameters
    ----------
    values : array, shaped (rows, features) or (rows, features, outputs)
    base_values : array, shaped (rows,) or (rows, outputs)
    data : frame or array, shaped (rows, features)
    feature_names, output_names : sequence of str
        The latter is used only with an axis of outputs.
    """
    import shap

    return shap.Explanation(
        values=values,
        base_values=base_values,
        data=data.to_numpy() if hasattr(data, "to_numpy") else data,
        feature_names=list(feature_names),
        output_names=list(output_names) if output_names is not None and values.ndim == 3 else None,
    )
