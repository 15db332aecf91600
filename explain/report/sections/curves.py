"""The figures on costs, scores, calibration and residuals."""

from functools import partial

from explain.checks.conclusions.performance import CurveConclusions, ThresholdConclusions
from explain.evaluation.curves import (
    Calibration,
    Residuals,
)
from explain.figures import performance as charts
from explain.report.blocks import Block, Exhibit, Field, Pair, Table, notes
from explain.report.sections.shared import not_shown
from explain.wording.findings import measure
from explain.wording.words import Words


def curve_blocks(w: Words, found: CurveConclusions) -> list[Block]:
    calibrations = [
        _calibration(w, result, is_gap_small=found.is_gap_small and result is found.calibrations[0])
        for result in found.calibrations
    ]
    if found.residuals:
        pairs: list[Block] = [
            Pair(left, _residuals(w, right)) for left, right in zip(calibrations, found.residuals, strict=True)
        ]
        return pairs + notes(not_shown(w, "targets", len(pairs), len(w.task.outputs)))
    if (at := found.threshold) is not None:
        return [Pair(_by_threshold(w, at), _by_ratio(w, at)), Pair(_scores(w, at), calibrations[0])]
    return [Pair(*calibrations)] if len(calibrations) == 2 else list(calibrations)


def _calibration(w: Words, result: Calibration, *, is_gap_small: bool) -> Exhibit:
    output, bands, position, verdict = result.output, result.bands, result.output or 0, result.verdict
    kind = (
        "confidence" if w.task.kind == "multiclass" and output is None else w.task.kind.replace("multiclass", "binary")
    )
    gap = f"{w.outputs.change(abs(result.bias.value), position, signed=False)} {w.outputs.change_unit(position)}"
    title = w(
        "calibration.title.unknown" if verdict == "unknown" else f"calibration.title.{kind}.{verdict}",
        gap=gap,
        output=w.outputs.quoted(position),
    )
    level = partial(w.outputs.level, output=position)
    table = Table(
        f"calibration{'' if output is None else f'_{output}'}",
        [
            Field("predicted", w("column.predicted"), bands["predicted"], level),
            Field("observed", w("column.observed"), bands["observed"], level),
            Field("n", w.nouns["Rows"], bands["n"], w.count),
        ],
    )
    note = w("calibration.how")
    if verdict not in ("fine", "unknown") and is_gap_small:
        note = f"{note} {w('calibration.no-warning')}"
    return Exhibit(title, note, table, lambda: charts.calibration_chart(w, result, position, kind))


def _by_threshold(w: Words, found: ThresholdConclusions) -> Exhibit:
    curve, threshold = found.by_threshold, found.threshold
    here, best = curve[curve["threshold"] == threshold].iloc[0], curve.iloc[int(curve["cost"].argmin())]
    title = w(
        f"threshold.title.{'near' if found.is_near_best else 'far'}.{measure(w)}",
        best=w.percent(float(best["threshold"])),
        lowest=w.number(float(best["cost"])),
        here=w.number(float(here["cost"])),
    )
    table = Table(
        "cost_by_threshold",
        [
            Field("threshold", w("threshold.axis"), curve["threshold"], w.exact_percent),
            Field("cost", w.metrics.name("cost_per_100"), curve["cost"], w.number),
            Field("misses", w("column.misses-per-100"), curve["misses"], w.number),
            Field("false_alarms", w("column.false-alarms-per-100"), curve["false_alarms"], w.number),
        ],
    )
    return Exhibit(title, w("threshold.how"), table, lambda: charts.cost_by_threshold_chart(w, curve, threshold))


def _by_ratio(w: Words, found: ThresholdConclusions) -> Exhibit:
    curve, wins = found.by_ratio, found.winning_ratios
    title = w("ratio.title.never")
    if len(wins):
        title = w(
            "ratio.title" if len(wins) > 1 else "ratio.title.one",
            low=w.exact(wins.min(), 3),
            high=w.exact(wins.max(), 3),
        )
    fields = [Field("ratio", w("ratio.axis"), curve["ratio"], lambda ratio: w.exact(ratio, 3))]
    fields += [Field(kind, w(f"baseline.{kind}"), curve[kind], w.number) for kind in ("model", "always", "never")]
    return Exhibit(title, w("ratio.how"), Table("cost_by_ratio", fields), lambda: charts.cost_by_ratio_chart(w, curve))


def _scores(w: Words, found: ThresholdConclusions) -> Exhibit:
    shares, threshold, medians = found.scores, found.threshold, found.median_scores
    bands = [w.span(w.percent(low), w.percent(high)) for low, high in zip(shares["low"], shares["high"], strict=True)]
    table = Table(
        "scores_by_outcome",
        [
            Field("band", w("scores.axis.score"), bands),
            Field("positive", w.outputs.outcome(1), shares["positive"], w.percent),
            Field("negative", w.outputs.outcome(0), shares["negative"], w.percent),
        ],
    )
    title = (
        w("scores.title.few")
        if medians is None
        else w("scores.title", yes=w.percent(medians[0]), no=w.percent(medians[1]))
    )
    return Exhibit(title, w("scores.how"), table, lambda: charts.scores_chart(w, shares, threshold))


def _residuals(w: Words, result: Residuals) -> Exhibit:
    output = result.output
    bands = [w.span(w.exact(low, 6), w.exact(high, 6)) for low, high, _ in result.histogram.to_numpy()]
    table = Table(
        f"residuals_{output}",
        [
            Field("band", w("residuals.axis.error", unit=w.outputs.change_unit(output)), bands),
            Field("share", w("residuals.axis.share"), result.histogram["share"], w.percent),
        ],
    )
    title = w("residuals.title", within=w.outputs.level(result.within, output))
    return Exhibit(title, w("residuals.how"), table, lambda: charts.residual_chart(w, result, output))
