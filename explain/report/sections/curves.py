"""The figures on costs, scores, calibration and residuals."""

from functools import partial

import numpy as np

from explain.analyses.checks.fit import miscalibrated
from explain.analyses.curves import calibration, cost_by_ratio, cost_by_threshold, residuals, scores_by_outcome
from explain.analyses.performance import performance
from explain.figures import performance as charts
from explain.inputs.bins import SMALLEST_SHOWN
from explain.report.blocks import Block, Exhibit, Field, Pair, Table, notes
from explain.report.sections.shared import not_shown, shown_outputs
from explain.wording.findings import measure
from explain.wording.words import Words


def curve_blocks(w: Words) -> list[Block]:
    study = w.study
    if len(study.judged) < 2 * SMALLEST_SHOWN:
        return []
    if w.task.kind == "regression":
        shown = shown_outputs(w)
        pairs: list[Block] = [Pair(calibration_exhibit(w, target), _residuals(w, target)) for target in shown]
        return pairs + notes(not_shown(w, "targets", len(shown), len(w.task.outputs)))
    if study.threshold is None:
        return [Pair(calibration_exhibit(w, None), calibration_exhibit(w, _least_calibrated(w)))]
    threshold = study.threshold.value
    if not np.ptp(study.judged.truth):
        return [calibration_exhibit(w, None)]
    return [Pair(_by_threshold(w, threshold), _by_ratio(w)), Pair(_scores(w, threshold), calibration_exhibit(w, None))]


def calibration_exhibit(w: Words, output: int | None) -> Exhibit:
    result = calibration(w.study, output)
    bands, position, bootstrap = result.bands, output or 0, w.study.judged.bootstrap
    kind = (
        "confidence" if w.task.kind == "multiclass" and output is None else w.task.kind.replace("multiclass", "binary")
    )
    verdict = {1: "high", -1: "low", 0: "uneven" if result.is_off else "fine"}[bootstrap.sign(result.bias)]
    gap = f"{w.change(abs(result.bias.value), position, signed=False)} {w.change_unit(position)}"
    title = w(f"calibration.title.{kind}.{verdict}", gap=gap, output=w.quoted_output(position))
    level = partial(w.level, output=position)
    table = Table(
        f"calibration{'' if output is None else f'_{output}'}",
        [
            Field("predicted", w("column.predicted"), bands["predicted"], level),
            Field("observed", w("column.observed"), bands["observed"], level),
            Field("n", w.nouns["Rows"], bands["n"], w.count),
        ],
    )
    title, note = title if bootstrap.supports_claims else w("calibration.title.unknown"), w("calibration.how")
    if bootstrap.supports_claims and verdict != "fine" and _passes_its_check(w, output):
        note = f"{note} {w('calibration.no-warning')}"
    return Exhibit(title, note, table, lambda: charts.calibration_chart(w, result, position, kind))


def _passes_its_check(w: Words, output: int | None) -> bool:
    """The check reads a classifier's first figure, or the first target's unless that is a quantile."""
    is_checked = output == 0 and not w.study.model.levels if w.task.kind == "regression" else output is None
    return is_checked and not list(miscalibrated(w.study))


def _least_calibrated(w: Words) -> int:
    """The class whose probabilities are furthest off, among the commonest."""
    return max(shown_outputs(w, 8), key=lambda output: calibration(w.study, output).gap)


def _by_threshold(w: Words, threshold: float) -> Exhibit:
    curve = cost_by_threshold(w.study)
    here, best = curve[curve["threshold"] == threshold].iloc[0], curve.iloc[int(curve["cost"].argmin())]
    is_near = not best["cost"] < min(here["cost"] / 1.1, performance(w.study).intervals["cost_per_100"].low)
    title = w(
        f"threshold.title.{'near' if is_near else 'far'}.{measure(w)}",
        best=w.percent(float(best["threshold"])),
        lowest=w.number(float(best["cost"])),
        here=w.number(float(here["cost"])),
    )
    table = Table(
        "cost_by_threshold",
        [
            Field("threshold", w("threshold.axis"), curve["threshold"], w.exact_percent),
            Field("cost", w.metric_name("cost_per_100"), curve["cost"], w.number),
            Field("misses", w("column.misses-per-100"), curve["misses"], w.number),
            Field("false_alarms", w("column.false-alarms-per-100"), curve["false_alarms"], w.number),
        ],
    )
    return Exhibit(title, w("threshold.how"), table, lambda: charts.cost_by_threshold_chart(w, curve, threshold))


def _by_ratio(w: Words) -> Exhibit:
    curve = cost_by_ratio(w.study)
    wins = curve["ratio"][curve["model"] < curve[["always", "never"]].min(axis=1)]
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


def _scores(w: Words, threshold: float) -> Exhibit:
    shares, rows = scores_by_outcome(w.study), w.study.judged
    medians = {side: w.percent(np.median(rows.scores[rows.truth == truth])) for side, truth in (("yes", 1), ("no", 0))}
    is_thin = min(rows.truth.sum(), (1 - rows.truth).sum()) < SMALLEST_SHOWN
    bands = [w.span(w.percent(low), w.percent(high)) for low, high in zip(shares["low"], shares["high"], strict=True)]
    table = Table(
        "scores_by_outcome",
        [
            Field("band", w("scores.axis.score"), bands),
            Field("positive", w.outcome(1), shares["positive"], w.percent),
            Field("negative", w.outcome(0), shares["negative"], w.percent),
        ],
    )
    title = w("scores.title.few") if is_thin else w("scores.title", **medians)
    return Exhibit(title, w("scores.how"), table, lambda: charts.scores_chart(w, shares, threshold))


def _residuals(w: Words, output: int) -> Exhibit:
    result = residuals(w.study, output)
    bands = [w.span(w.exact(low, 6), w.exact(high, 6)) for low, high, _ in result.histogram.to_numpy()]
    table = Table(
        f"residuals_{output}",
        [
            Field("band", w("residuals.axis.error", unit=w.change_unit(output)), bands),
            Field("share", w("residuals.axis.share"), result.histogram["share"], w.percent),
        ],
    )
    title = w("residuals.title", within=w.level(result.within, output))
    return Exhibit(title, w("residuals.how"), table, lambda: charts.residual_chart(w, result, output))
