"""Metrics' names and figures in words."""

from typing import TYPE_CHECKING

from explain.evaluation.metrics import METRICS
from explain.evaluation.resampling import Estimate
from explain.wording.language import decimals_for

if TYPE_CHECKING:
    from explain.wording.words import Words


class MetricWords:
    def __init__(self, say: "Words") -> None:
        self._say, self.problem, self.task = say, say.problem, say.task

    def name(self, metric: str) -> str:
        return self._say(
            f"metric.{'errors_per_100' if metric == 'cost_per_100' and not self.problem.costs else metric}"
        )

    def value(self, metric: str, value: float, *, like: float | None = None, signed: bool = False) -> str:
        """`like` is the figure whose decimals an interval or a difference should share."""
        if METRICS[metric].form == "share":
            return self._say.fixed(100 * value, 1, signed=True) if signed else self._say.percent(value, 1)
        like = value if like is None else like
        decimals = decimals_for(like, digits=2 if metric == "cost_per_100" and like < 10 else 3)
        return self._say.fixed(value, 3 if METRICS[metric].form == "index" else decimals, signed=signed)

    def interval(self, metric: str, estimate: Estimate, *, like: float | None = None, signed: bool = False) -> str:
        like = estimate.value if like is None else like
        return self._say.span(
            *(self.value(metric, end, like=like, signed=signed) for end in (estimate.low, estimate.high))
        )
