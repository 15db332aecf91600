"""Metrics' names and figures in words."""

from typing import TYPE_CHECKING

from explain.evaluation.metrics import METRICS, is_users_own, metrics_of
from explain.evaluation.resampling import Estimate
from explain.inputs.costs import UNNAMED
from explain.wording.language import decimals_for, printable

if TYPE_CHECKING:
    from explain.wording.words import Words


class MetricWords:
    def __init__(self, say: "Words") -> None:
        self._say, self.problem, self.task = say, say.problem, say.task

    def name(self, metric: str) -> str:
        if is_users_own(self.problem, metric):
            return printable(metric)
        name, costs = self._say(f"metric.{self._key(metric)}"), self.problem.costs
        return f"{name} ({printable(costs.unit)})" if metric == "cost_per_100" and costs and costs.unit else name

    def meaning(self, metric: str) -> str:
        return self._say(f"meaning.{'scorer' if is_users_own(self.problem, metric) else self._key(metric)}")

    def money(self, number: str) -> str:
        """A written cost, in the costs' unit."""
        unit = self.problem.costs and self.problem.costs.unit
        return self._say.columns.in_unit(printable(unit), number) if unit else number

    def cost(self, mistake: str) -> str:
        """What a "miss" or a "false_alarm" costs."""
        given, mean = getattr(self.problem.costs, mistake), getattr(self.problem.unit_costs, mistake)
        if not isinstance(given, str):
            return self.money(self._say.exact(given))
        key = "costs.by-row.unnamed" if given == UNNAMED else "costs.by-row"
        return self._say(key, column=self._say.columns.name(given), mean=self.money(self._say.number(mean)))

    def value(self, metric: str, value: float, *, like: float | None = None, signed: bool = False) -> str:
        """`like` is the figure whose decimals an interval or a difference should share."""
        form = (metrics_of(self.problem).get(metric) or METRICS[metric]).form
        if form == "share":
            return self._say.fixed(100 * value, 1, signed=True) if signed else self._say.percent(value, 1)
        like = value if like is None else like
        decimals = decimals_for(like, digits=2 if metric == "cost_per_100" and like < 10 else 3)
        return self._say.fixed(value, 3 if form == "index" else decimals, signed=signed)

    def interval(self, metric: str, estimate: Estimate, *, like: float | None = None, signed: bool = False) -> str:
        like = estimate.value if like is None else like
        return self._say.span(
            *(self.value(metric, end, like=like, signed=signed) for end in (estimate.low, estimate.high))
        )

    def _key(self, metric: str) -> str:
        return "errors_per_100" if metric == "cost_per_100" and not self.problem.costs else metric
