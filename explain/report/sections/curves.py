"""The figures on how scores relate to outcomes."""

from explain.checks.conclusions.performance import CurveConclusions, ThresholdConclusions
from explain.evaluation.actual_expected import ActualOverExpected
from explain.evaluation.curves import Residuals
from explain.figures import performance as charts
from explain.report.blocks import Block, Exhibit, Field, Pair, Table, notes
from explain.report.sections.calibration import calibration_exhibit
from explain.report.sections.lift import gains_exhibit, lift_table, ranking_exhibit, ratios_exhibit
from explain.report.sections.shared import not_shown
from explain.wording.findings import measure
from explain.wording.words import Words


def curve_blocks(
    w: Words, found: CurveConclusions, ratios: ActualOverExpected | None = None
) -> tuple[list[Block], list[Block]]:
    """What a report shows, and what gave way to that, which the JSON and a notebook still have."""
    calibrations = [
        calibration_exhibit(w, result, is_gap_small=is_small)
        for result, is_small in zip(found.calibrations, found.small_gaps, strict=True)
    ]
    if found.residuals:
        spreads = [_residuals(w, result) for result in found.residuals]
        if ratios is not None and not w.problem.is_weighted:
            return [Pair(calibrations[0], ratios_exhibit(w, ratios, is_half=True))], [*spreads]
        pairs: list[Block] = [*map(Pair, calibrations, spreads)]
        pairs += notes(not_shown(w, "targets", len(pairs), len(w.task.outputs)))
        return pairs if ratios is None else [ratios_exhibit(w, ratios), *pairs], []
    at, ranking = found.threshold, found.ranking
    if at is None:
        return [Pair(*calibrations)] if len(calibrations) == 2 else [*calibrations], []
    shown, others = Pair(_by_threshold(w, at), calibrations[0]), Pair(_by_ratio(w, at), _scores(w, at))
    if ranking is None:
        return [shown, others], []
    blocks: list[Block] = [Pair(gains_exhibit(w, ranking.lift, ranking.reach), ranking_exhibit(w, ranking))]
    if ranking.reach is None:
        return [*blocks, shown], [others, lift_table(w, ranking.lift)]
    return [*blocks, lift_table(w, ranking.lift), shown], [others]


def _by_threshold(w: Words, found: ThresholdConclusions) -> Exhibit:
    curve, threshold = found.by_threshold, found.threshold
    here, best = curve[curve["threshold"] == threshold].iloc[0], curve.iloc[int(curve["cost"].argmin())]
    title = w(
        f"threshold.title.{'near' if found.is_near_best else 'far'}.{measure(w)}",
        best=w.percent(float(best["threshold"])),
        lowest=w.metrics.money(w.number(float(best["cost"]))),
        here=w.metrics.money(w.number(float(here["cost"]))),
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
    note = f"{w('threshold.how')} {_ratio_title(w, found)}." if w.problem.costs else w("threshold.how")
    if w.problem.threshold and w.problem.threshold.capacity:
        note = w("threshold.how.capacity")
    return Exhibit(
        title,
        note,
        table,
        lambda: charts.cost_by_threshold_chart(w, curve, threshold, shows_best=not found.is_near_best),
    )


def _ratio_title(w: Words, found: ThresholdConclusions) -> str:
    wins, tried = found.winning_ratios, found.by_ratio["ratio"]
    key = "ratio.title" if len(wins) > 1 else "ratio.title.one" if len(wins) else "ratio.title.never"
    ends = wins if len(wins) else tried
    return w(key, low=w.exact(ends.min(), 3), high=w.exact(ends.max(), 3))


def _by_ratio(w: Words, found: ThresholdConclusions) -> Exhibit:
    curve, title = found.by_ratio, _ratio_title(w, found)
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
    return Exhibit(title, w("scores.how"), table, lambda: charts.scores_chart(w, shares, threshold, medians or ()))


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
