"""From the starting point to the prediction, in figures that add up as printed."""

import numpy as np

from explain.arrays import Floats
from explain.explanation.trace import Trace
from explain.figures.case import WaterfallRow, waterfall_chart
from explain.report.blocks import Exhibit, Field, Table
from explain.wording.words import Words

_MOST_STEPS = 8


def waterfall_exhibit(w: Words, trace: Trace, key: str, *, brief: bool = False, beside: Trace | None = None) -> Exhibit:
    """`beside` is another case, to be drawn on the same scale."""
    most = _MOST_STEPS // 2 if brief else _MOST_STEPS
    moves = trace.contributions[trace.contributions.abs() > 1e-9 * max(abs(trace.start), abs(trace.prediction))]
    named = moves if len(moves) <= most + 1 else moves.iloc[:most]
    values = {entry.feature: entry.value for entry in trace.inputs}
    names = [
        f"{w.columns.name(str(name))}: {w.columns.value(str(name), values[str(name)], digits=4)}"
        for name in named.index
    ]
    changes = list(named)
    if len(named) < len(moves):
        names.append(w("waterfall.others", len(moves) - len(named)))
        changes.append(float(moves.iloc[len(named) :].sum()))
    decimals, factor = (w.outputs.decimals_apart(trace.prediction, trace.output), w.outputs.change_factor)
    printed = rounded_to_add_up(factor * trace.start, factor * np.array(changes), factor * trace.prediction, decimals)
    levels = trace.start + np.append(0, np.cumsum(changes))
    steps = [WaterfallRow(w("waterfall.start"), None, trace.start, shown_level(w, trace, trace.start))]
    steps += [
        WaterfallRow(name, levels[row], levels[row + 1], w.fixed(printed[row], decimals, signed=True))
        for row, name in enumerate(names)
    ]
    steps.append(WaterfallRow(w("waterfall.end"), None, trace.prediction, shown_level(w, trace, trace.prediction)))
    fields = [
        Field("step", w("column.step"), [step.name for step in steps]),
        Field(
            "value", w("column.value"), [trace.start, *changes, trace.prediction], texts=[step.text for step in steps]
        ),
    ]
    unit = w.outputs.change_unit(trace.output)
    title = w("waterfall.title.none")
    if names:
        title = w(
            f"waterfall.title.{'up' if changes[0] > 0 else 'down'}",
            input=names[0],
            size=steps[1].text.lstrip("+−"),
            unit=unit,
        )
    note = [w("waterfall.how", unit=unit)]
    note += [w("waterfall.rescaled", scale=w(f"scale.{trace.shap.scale}.unit"))] if trace.shap.is_rescaled else []
    note += [] if trace.shap.exact else [w("waterfall.estimated")]
    span = [] if beside is None else [beside.start, *(beside.start + beside.contributions.cumsum())]
    return Exhibit(title, " ".join(note), Table(key, fields), lambda: waterfall_chart(w, trace, steps, span))


def shown_level(w: Words, trace: Trace, value: float) -> str:
    decimals = w.outputs.decimals_apart(trace.prediction, trace.output)
    if w.task.kind == "regression":
        return w.columns.with_unit(w.task.targets[trace.output], w.fixed(value, decimals))
    return w.percent(value, decimals)


def rounded_to_add_up(start: float, changes: Floats, end: float, decimals: int) -> Floats:
    """Round each change up or down so that together they span the rounded start and end."""
    scale = 10.0**decimals
    units = changes * scale
    whole = np.round(units)
    missing = round((round(end, decimals) - round(start, decimals)) * scale - whole.sum())
    nearest_to_tipping = np.argsort(np.sign(missing) * (whole - units), kind="stable")
    np.add.at(whole, np.resize(nearest_to_tipping, abs(missing) if len(whole) else 0), np.sign(missing))
    return whole / scale
