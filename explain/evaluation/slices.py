"""Where do the errors concentrate?"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from explain.arrays import Flags, Floats
from explain.evaluation.boxes import Binned, Box, bin_columns, without
from explain.evaluation.predictions import Predictions, some_groups
from explain.evaluation.resampling import FEWEST_GROUPS, Estimate
from explain.evaluation.result import Result
from explain.inputs.conditions import Condition, all_hold
from explain.inputs.sampling import Sample, spread_sample
from explain.memo import once

_RISK = 0.02
"""Of naming any segment where the errors are mere noise."""
_FEWEST_ROWS = 15
_FEWEST_CLUSTERS = 5
_LARGEST_SHARE = 0.6
_LEAST_RATIO = 1.2
_MOST_CANDIDATES = 4
_MOST_BINS = 24
_MOST_SEARCHED_CELLS = 4_000_000
_MOST_SEARCHED_ROWS = 50_000
_BOUND_PRICE = 2.0
"""In squared standard errors."""
_LEVELS = (0.0, 0.1, 0.3, 0.8, 2.0)
"""Standard deviations above the mean loss. Each favours segments of another size."""


@dataclass(frozen=True)
class Segment:
    """Rows on which the model does worse than on the rest.

    `excess`, the segment's loss minus the rest's, and `p_value`, corrected for all that were tested, come
    from the confirming groups alone. The other figures are on all judged rows. `observed` and `predicted` are
    of the first output; with several classes, the share of right decisions and the confidence in them.
    """

    conditions: tuple[Condition, ...]
    n: int
    share: float
    loss: float
    rest_loss: float
    excess: Estimate
    observed: float
    predicted: float
    p_value: float
    error_rate: float | None = None
    rest_error_rate: float | None = None
    mae: float | None = None
    rest_mae: float | None = None

    @property
    def errors(self) -> tuple[float, float]:
        """The error rate, or the mean absolute error, here and in the other rows."""
        if self.mae is not None:
            return self.mae, self.rest_mae or 0.0
        return self.error_rate or 0.0, self.rest_error_rate or 0.0


@dataclass(frozen=True, eq=False)
class Slices(Result):
    """Weak segments, found on some groups of rows and confirmed on the others.

    `n_tested` candidates went on to be confirmed. `searched` is false with too few groups or rows to try.
    """

    segments: tuple[Segment, ...]
    n_tested: int
    searched: bool
    sample: Sample | None = field(repr=False)

    def __len__(self) -> int:
        return len(self.segments)

    def __iter__(self) -> Iterator[Segment]:
        return iter(self.segments)

    def text(self, *, lang: str = "en") -> str:
        """The segments as sentences."""
        return self._display(lang).text()

    def frame(self) -> pd.DataFrame:
        """One row per segment."""
        display = self._display("en")
        error = "error_rate" if self.problem.task.classes else "mae"
        names = ("n", "share", "loss", "rest_loss", error, f"rest_{error}", "observed", "predicted", "p_value")
        table = {"segment": [display.conditions(segment.conditions) for segment in self]}
        table |= {name: [getattr(segment, name) for segment in self] for name in names}
        for heading, name in (("excess", "value"), ("excess_low", "low"), ("excess_high", "high")):
            table[heading] = [getattr(segment.excess, name) for segment in self]
        return pd.DataFrame(table)


@once
def find_slices(rows: Predictions) -> Slices:
    """Segments of one or two conditions with a clearly higher loss."""
    names = list(dict.fromkeys((*rows.problem.columns.features, *filter(None, [rows.problem.by]))))
    if rows.bootstrap.n_groups < 2 * FEWEST_GROUPS or len(rows) < 8 * _FEWEST_ROWS or not names:
        return Slices(rows.problem, (), 0, False, rows.sample)
    # The halves are drawn without a look at the losses, so that one says nothing about the other.
    is_confirming = some_groups(rows, 0.5, np.zeros(len(rows)))
    searched, confirming = rows.where(~is_confirming), rows.where(is_confirming)
    size = min(_MOST_SEARCHED_ROWS, max(2_000, _MOST_SEARCHED_CELLS // len(names)))
    candidates = list(_candidates(searched.take(spread_sample(len(searched), size, rows.problem.seed)), names))
    loss = rows.task.loss(confirming.truth, confirming.scores)
    is_free = np.ones(len(confirming), dtype=bool)
    segments: list[Segment] = []
    for conditions, share in zip(candidates, _risk_shares(len(candidates)), strict=True):
        inside = all_hold(conditions, confirming.frame)
        excess, p_value = _test(confirming, loss, inside, np.ones_like(inside))
        if rows.task.classes:
            # Log loss can rest on a few clipped certainties, so the bounded Brier score must agree.
            brier = np.square(confirming.scores - confirming.truth).sum(axis=1)
            p_value = max(p_value, _test(confirming, brier, inside, np.ones_like(inside))[1])
        # A segment must be mostly new rows, and stand out once those already named are set aside.
        is_mostly_new = 2 * (inside & is_free).sum() >= inside.sum()
        is_news = not segments or (is_mostly_new and _test(confirming, loss, inside, is_free)[1] <= _RISK)
        if p_value <= share * _RISK and is_news:
            segment = _segment(rows, conditions, excess, p_value / share)
            if segment.loss >= _LEAST_RATIO * segment.rest_loss:
                segments.append(segment)
                is_free &= ~inside
    return Slices(rows.problem, tuple(segments), len(candidates), True, rows.sample)


def _risk_shares(count: int) -> list[float]:
    """A weighted Bonferroni correction: the candidates that looked strongest get the larger shares."""
    weights = 0.5 ** np.arange(count)
    return [float(weight / weights.sum()) for weight in weights]


def _candidates(rows: Predictions, names: list[str]) -> Iterator[tuple[Condition, ...]]:
    """The most telling segment, then the most telling among the other rows, and so on."""
    binned = bin_columns(rows.problem.columns, rows.frame, names, most=_MOST_BINS, emphasis=rows.weight)
    loss = rows.loss
    # A few huge errors would each claim a segment that no other rows can confirm.
    loss = np.minimum(loss, np.sort(loss)[-min(len(loss), 5)])
    weight = rows.weight.copy()
    for _ in range(_MOST_CANDIDATES if binned.axes else 0):
        mean = np.average(loss, weights=weight)
        spread = np.sqrt(np.average((loss - mean) ** 2, weights=weight))
        box = _Scan(binned, (loss - mean) / spread, weight).best() if spread > 1e-9 * mean else {}
        if not box:
            return
        yield binned.conditions(box)
        weight[binned.inside(box)] = 0


@dataclass(frozen=True, eq=False)
class _Scan:
    """Scores a box by the square of its standardised loss's z statistic, less a price for its bounds."""

    binned: Binned
    loss: Floats
    weight: Floats

    def best(self) -> Box:
        singles = self._extended({}, 4)
        if not singles:
            return {}
        pairs = [pair for _, box in singles for pair in self._extended(box, 1)]
        pairs += [other for _, box in pairs for other in self._extended(without(box, next(iter(box))), 1)]
        score, box = max(pairs, key=lambda entry: entry[0], default=singles[0])
        # The best of many second conditions always gains a little, and more where losses are widely spread.
        inside = self.binned.inside(singles[0][1]) & (self.weight > 0)
        luck = np.log(_MOST_BINS * len(self.binned.axes)) * max(1.0, float(self.loss[inside].var()))
        return box if score > singles[0][0] + luck else singles[0][1]

    def _extended(self, box: Box, count: int) -> list[tuple[float, Box]]:
        """The best boxes with one more condition, each on another axis."""
        binned, total = self.binned, self.weight.sum()
        cells = np.stack(
            [binned.sums(values, box) for values in (self.weight * self.loss, self.weight, np.sign(self.weight))],
            axis=-1,
        )
        levels, prices = np.array(_LEVELS), np.full(len(_LEVELS), _BOUND_PRICE)
        passes = binned.best_sets(cells[..., :2].copy(), levels, prices).passes.swapaxes(0, 1)
        excess, weight, n_rows = np.moveaxis(passes @ cells, -1, 0)
        is_allowed = (n_rows >= _FEWEST_ROWS) & (weight <= _LARGEST_SHARE * total) & (excess > 0)
        is_allowed[list(box)] = False
        scores = excess**2 / np.where(is_allowed, weight * (1 - weight / total), np.inf)
        return [
            (float(scores[axis].max()), box | {axis: passes[axis, scores[axis].argmax()]})
            for axis in np.argsort(-scores.max(axis=1), kind="stable")[:count].tolist()
            if scores[axis].max() > 0
        ]


def _test(rows: Predictions, loss: Floats, inside: Flags, among: Flags) -> tuple[Estimate, float]:
    """The loss inside minus that outside, and a one-sided p-value, with whole groups as the units."""
    sides = np.where(among, inside, 2)
    weights, totals = (rows.bootstrap.cluster_totals(values, sides, 3)[:, :2] for values in (1.0, loss))
    n_clusters = np.count_nonzero(weights, axis=0)
    if n_clusters.min() < _FEWEST_CLUSTERS or np.bincount(sides)[:2].min() < _FEWEST_ROWS:
        return Estimate(np.nan, np.nan, np.nan), 1.0
    sizes = weights.sum(axis=0)
    means = totals.sum(axis=0) / sizes
    # Leaving out one group at a time allows for groups that weigh far more than others.
    without_each = ((totals.sum(axis=0) - totals) / (sizes - weights)) @ [-1.0, 1.0]
    excess = float(means[1] - means[0])
    own = np.square(without_each - excess).sum()
    # Losses are skewed: a side that happens to hold no large one understates its spread, so borrow from both.
    squares = np.square(rows.weight)
    pooled = np.cov(loss[among], aweights=rows.weight[among]) * (np.bincount(sides, squares)[:2] / sizes**2).sum()
    error, freedom = np.sqrt(max(own, pooled, (1e-9 * means.max()) ** 2, 1e-300)), n_clusters.min() - 1
    margin = float(stdtrit(freedom, 0.975) * error)
    return Estimate(excess, excess - margin, excess + margin), float(stdtr(freedom, -excess / error))


def _segment(rows: Predictions, conditions: tuple[Condition, ...], excess: Estimate, p_value: float) -> Segment:
    inside = all_hold(conditions, rows.frame)

    def means(values: Floats | Flags) -> list[float]:
        return [float(np.average(values, weights=rows.weight * side)) for side in (inside, ~inside)]

    observed, predicted = (means(values)[0] for values in rows.compared(None))
    loss, rest_loss = means(rows.loss)
    if rows.task.classes:
        name, wrong = "error_rate", means(rows.observed_class != rows.decided)
    else:
        name, wrong = "mae", means(np.abs(rows.scores - rows.truth).mean(axis=1))
    share = float(np.average(inside, weights=rows.weight))
    errors = {name: wrong[0], f"rest_{name}": wrong[1]}
    return Segment(
        conditions, int(inside.sum()), share, loss, rest_loss, excess, observed, predicted, p_value, **errors
    )
