"""What has shifted since training?"""

from explain.explanation.stability import Stability
from explain.figures.bars import Bar, bar_chart
from explain.report.blocks import Block, Exhibit, Field, Table
from explain.wording.words import Words

_MOST_BARS = 6


def stability_blocks(w: Words, result: Stability) -> list[Block]:
    """The features that have shifted; where none has, those that come nearest."""
    table, output, shifted = result.features, result.output, result.shifted
    shown = (table[table["shifted"]] if shifted else table).head(_MOST_BARS)
    names = [w.columns.name(name) for name in shown.index]
    moves, sizes = [w.outputs.change(move, output) for move in shown["moved"]], [w.fixed(v, 2) for v in shown["psi"]]
    bars = [
        Bar(name, value, w("stability.bar", moved=move, psi=size))
        for name, value, move, size in zip(names, shown["moved"], moves, sizes, strict=True)
    ]
    axis = w("stability.axis", unit=w.outputs.change_unit(output))
    fields = [
        Field("feature", w("column.feature"), names),
        Field("psi", w("stability.psi"), shown["psi"], texts=sizes),
        Field("moved", axis, shown["moved"], texts=moves),
    ]
    title = w("stability.title.none" if table["p_value"].notna().any() else "stability.title.untested")
    if shifted:
        title = w("stability.title", len(shifted), features=w.columns.names(shifted, most=3))
    levels = {"before": w.outputs.level(result.before, output), "after": w.outputs.level(result.after, output)}
    mean = w("stability.mean", output=w.outputs.quoted(output), psi=w.fixed(result.score["psi"], 2), **levels)
    note, factor = f"{mean} {w('stability.how')}", w.outputs.change_factor
    return [Exhibit(title, note, Table("stability", fields), lambda: bar_chart(w, bars, axis, factor=factor))]
