"""From the starting point to the prediction, in figures that add up as printed."""

import numpy as np

from explain.arrays import Floats
from explain.explanation.trace import Trace
from explain.explanation.waterfall import bounded_steps
from explain.figures.case import WaterfallRow, waterfall_chart
from explain.report.blocks import Exhibit, Field, Table
from explain.wording.words import Words

_MOST_STEPS = 8


def waterfall_exhibit(w: Words, trace: Trace, key: str, *, brief: bool = False, beside: Trace | None = None) -> Exhibit:
    """`beside` is another case, to be drawn on the same scale."""
    inputs, moves = _largest_moves(w, trace, brief)
    order = _order(w, trace, moves)
    names = [w.join(inputs[at] for at in step) for step in order]
    changes = [sum(moves[at] for at in step) for step in order]
    decimals, factor = (w.outputs.decimals_apart(trace.prediction, trace.output), w.outputs.change_factor)
    printed = rounded_to_add_up(factor * trace.start, factor * np.array(changes), factor * trace.prediction, decimals)
    if w.task.kind != "regression":
        # Rounding must not take a running total past an end either.
        first = round(factor * trace.start, decimals)
        printed = np.diff(np.clip(first + np.cumsum([0, *printed]), min(0, first), max(factor, first))).round(decimals)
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
    if (0,) in order:
        size = steps[1 + order.index((0,))].text.lstrip("+−")
        title = w(
            f"waterfall.title.{'up' if moves[0] > 0 else 'down'}",
            input=inputs[0],
            size=w.outputs.in_change_unit(size, trace.output),
        )
    elif order:
        title = w("waterfall.title.offset", input=inputs[0])
    note = [w("waterfall.how", unit=unit)]
    note += [w("waterfall.shared")] if len(order) < len(moves) else []
    note += [w("waterfall.rescaled", scale=w(f"scale.{trace.shap.scale}.unit"))] if trace.shap.is_rescaled else []
    note += [] if trace.shap.exact else [w("waterfall.estimated")]
    note += [w("offset.case")] if trace.shap.model.offset else []
    note += [w("folds.case", fold=w.count(trace.fold))] if trace.fold else []
    span = [] if beside is None else _levels(w, beside, brief)
    return Exhibit(title, " ".join(note), Table(key, fields), lambda: waterfall_chart(w, trace, steps, span))


def _largest_moves(w: Words, trace: Trace, brief: bool) -> tuple[list[str], list[float]]:
    """The inputs with their values, and their contributions; the smaller ones as one."""
    most = _MOST_STEPS // 2 if brief else _MOST_STEPS
    moves = trace.contributions[trace.contributions.abs() > 1e-9 * max(abs(trace.start), abs(trace.prediction))]
    named = moves if len(moves) <= most + 1 else moves.iloc[:most]
    values = {entry.feature: entry.value for entry in trace.inputs}
    names = [
        f"{w.columns.name(str(name))}: {w.columns.value(str(name), values[str(name)], digits=4)}"
        for name in named.index
    ]
    if len(named) == len(moves):
        return names, list(named)
    return [*names, w("waterfall.others", len(moves) - most)], [*named, float(moves.iloc[most:].sum())]


def _order(w: Words, trace: Trace, moves: list[float]) -> list[tuple[int, ...]]:
    return [(at,) for at in range(len(moves))] if w.task.kind == "regression" else bounded_steps(trace.start, moves)


def _levels(w: Words, trace: Trace, brief: bool) -> list[float]:
    moves = _largest_moves(w, trace, brief)[1]
    return list(np.cumsum([trace.start, *(sum(moves[at] for at in step) for step in _order(w, trace, moves))]))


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
