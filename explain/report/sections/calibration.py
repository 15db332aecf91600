"""The figure of observed against predicted."""

from functools import partial

import numpy as np

from explain.evaluation.calibration import Calibration
from explain.figures.bars import Bar, bar_chart
from explain.figures.performance import calibration_chart
from explain.figures.style import CONTEXT, HALF
from explain.report.blocks import Exhibit, Field, Table
from explain.wording.words import Words


def calibration_exhibit(w: Words, result: Calibration, *, is_gap_small: bool) -> Exhibit:
    """`is_gap_small` says that the gap, clear or not, is too small for the check to be raised."""
    output, bands, position, verdict = result.output, result.bands, result.output or 0, result.verdict
    kind = "regression" if w.task.kind == "regression" else "binary"
    if result.quantile is not None:
        kind = "quantile"
    elif w.task.kind == "multiclass" and output is None:
        kind = "confidence"

    def size(gap: float) -> str:
        return w.outputs.in_change_unit(w.outputs.change(gap, position, signed=False), position)

    aim = w.exact_percent(result.quantile or 0)
    title = w(
        f"calibration.title.{verdict if verdict in ('unknown', 'unsuited') else f'{kind}.{verdict}'}",
        gap=size(abs(result.bias.value)),
        output=w.outputs.quoted(position),
        share=w.percent(result.observed),
        aim=aim,
    )
    level = w.percent if kind == "quantile" else partial(w.outputs.level, output=position)
    fields = [Field(side, w(f"column.{side}"), bands[side], level) for side in ("predicted", "observed")]
    table = Table(
        f"calibration{'' if output is None else f'_{output}'}",
        [*fields, Field("n", w.nouns["Rows"], bands["n"], w.count)],
    )
    note = w("calibration.how.quantile", aim=aim) if kind == "quantile" else w("calibration.how")
    reach = max(-result.bias.low, result.bias.high)
    if verdict in ("high", "low", "uneven") and is_gap_small:
        note = f"{note} {w('calibration.no-warning')}"
    elif verdict == "fine" and kind != "quantile" and np.isfinite(reach):
        note = f"{note} {w('calibration.reach', gap=size(reach))}"
    if kind == "quantile":
        bars = [Bar(w.count(place), share, w.percent(share)) for place, share in enumerate(bands["observed"], 1)]
        for name, share in (("all", result.observed), ("aim", result.quantile or 0)):
            text = aim if name == "aim" else w.percent(share)
            bars.append(Bar(w(f"calibration.bar.{name}"), share, text, color=CONTEXT))
        axis = w("calibration.axis.observed.quantile")
        return Exhibit(title, note, table, lambda: bar_chart(w, bars, axis, width=HALF, factor=100))
    gap = w.outputs.change(abs(result.bias.value), position, signed=False)
    label = w("calibration.label", gap=gap) if verdict in ("high", "low") else ""
    return Exhibit(title, note, table, lambda: calibration_chart(w, result, position, kind, label))
