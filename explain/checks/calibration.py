"""Are predictions far enough from outcomes to matter?"""

from collections.abc import Iterator

import numpy as np

from explain.checks.finding import Finding, Severity
from explain.evaluation.calibration import Calibration, calibration
from explain.evaluation.predictions import Predictions

_FAR_RATIO, _SERIOUS_RATIO = 1.1, 1.5
_FAR_SPREADS = 0.2
_FAR_POINTS, _FAR_ACROSS_BANDS, _SERIOUS_POINTS = 0.05, 0.07, 0.2


def miscalibrated(rows: Predictions, *, is_rebalanced: bool = False) -> Iterator[Finding]:
    """`is_rebalanced` says that training gave the classes other shares than they have, which shifts probabilities."""
    outputs = rows.problem.main_outputs() if rows.task.kind == "regression" else [None]
    found = (calibration_finding(rows, calibration(rows, output), is_rebalanced=is_rebalanced) for output in outputs)
    yield from sorted(filter(None, found), key=lambda finding: finding.severity != "serious")[:1]


def calibration_finding(rows: Predictions, result: Calibration, *, is_rebalanced: bool = False) -> Finding | None:
    """None unless the gap is both clear and large."""
    if result.verdict not in ("high", "low", "uneven"):
        return None
    is_biased, size = result.verdict != "uneven", abs(result.bias.value)
    figures = result.observed, result.predicted
    factor = max(figures) / min(figures) if min(figures) > 0 else np.inf

    def finding(variant: str, is_serious: bool, observed: float, predicted: float) -> Finding:
        severity: Severity = "serious" if is_serious else "warning"
        evidence = {"observed": float(observed), "predicted": float(predicted), "output": result.output or 0}
        return Finding(rows.problem, "miscalibrated", variant, severity, (), evidence)

    if result.quantile is not None:
        return finding("quantile", size > _SERIOUS_POINTS, *figures) if is_biased and size > _FAR_POINTS else None
    if rows.task.kind == "regression":
        outcomes = rows.compared(result.output)[0]
        if is_biased and outcomes.min() >= 0 and factor > _FAR_RATIO:
            return finding("ratio", factor > _SERIOUS_RATIO, *figures)
        spread = np.sqrt(np.average(np.square(outcomes - result.observed), weights=rows.weight))
        return finding("level", False, *figures) if is_biased and size > _FAR_SPREADS * spread else None
    is_binary = rows.task.kind == "binary"
    is_far = is_biased and ((is_binary and size > _FAR_POINTS) or factor > _SERIOUS_RATIO)
    if is_far and is_binary and is_rebalanced:
        return finding("rebalanced", False, *figures)
    if result.is_off and result.gap > _FAR_ACROSS_BANDS:
        off = result.bands[result.bands["biased"] != 0]
        worst = off.iloc[int((off["bias"].abs() * off["n"]).argmax())]
        is_serious = result.gap > _SERIOUS_POINTS and (is_binary or result.bias.value >= 0)
        return finding("band" if is_binary else "confidence", is_serious, worst["observed"], worst["predicted"])
    return finding("rate" if is_binary else "confidence", False, *figures) if is_far else None
