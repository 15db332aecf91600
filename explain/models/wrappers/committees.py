"""Estimators that combine several others: voting, stacking, bagging, and one model per class or target."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from explain.arrays import Floats
from explain.inputs.objective import Objective
from explain.models import links
from explain.models.pipelines.lineage import select
from explain.models.pipelines.pipeline import last_pipeline
from explain.models.readers.base import Family, Reader, as_outputs, is_a
from explain.models.readers.inputs import NUMBER, ExpectedColumn, Inputs
from explain.models.sums import DOUBLE, NotATreeSum, TreeSum, WhyEstimated, added
from explain.models.wrappers.combining import averaged, weighted
from explain.models.wrappers.shared_inputs import SharedInputs
from explain.models.wrappers.treeless import ROWS_TRIED, Linear, linear_sum


class Committee(Reader):
    """Members that take the same columns, combined in a way that only subclasses can read."""

    def __init__(self, estimator: Any, members: Sequence[Reader], reason: WhyEstimated) -> None:
        super().__init__(estimator)
        self._members, self.reason = members, reason

    @property
    def members(self) -> Sequence[Reader]:
        return self._members

    @property
    def objective(self) -> Objective:
        """A blend of unlike quantiles is no quantile, and need not be central either."""
        agreed = super().objective
        is_skewed = any(set(member.objective.levels) - {0.5} for member in self.members)
        return Objective(agreed.name, "unknown") if is_skewed and agreed.estimates == "typical" else agreed

    def read(self, data: Any) -> TreeSum:
        raise NotATreeSum(self.reason)

    def sum_of(self, member: Reader, data: Any) -> TreeSum:
        if not isinstance(member.core, Linear) and not any(part.has_trees for part in member.walk()):
            raise NotATreeSum(self.reason)
        total = member.read(data).in_use()
        return replace(total, needs_background=False) if _is_centred(member) else total


def _is_centred(member: Reader) -> bool:
    """Whether it is linear in columns whose means in training were zero."""
    pipeline = last_pipeline(member)
    last = pipeline and pipeline.steps[-1]
    return (
        isinstance(member.core, Linear)
        and is_a(last, "sklearn", "StandardScaler")
        and getattr(last, "with_mean", False)
    )


class PlainCommittee(Committee):
    """A committee that hands its data to the members unchanged."""

    @cached_property
    def inputs(self) -> Inputs:
        return SharedInputs(self.estimator, self.members)


class Voting(PlainCommittee):
    @property
    def _weights(self) -> Floats:
        weights = self.estimator._weights_not_none or np.ones(len(self.members))
        return np.asarray(weights, dtype=np.float64) / np.sum(weights)

    @property
    def _is_hard(self) -> bool:
        return getattr(self.estimator, "voting", "soft") == "hard"

    @property
    def is_conventional(self) -> bool:
        return not self._is_hard

    def predict(self, data: Any) -> Floats:
        """A hard vote has no probabilities, so each class gets its share of the votes."""
        if not self._is_hard:
            return super().predict(data)
        classes = self.classes or ()
        votes = np.asarray(self.estimator.transform(data))[:, :, None] == np.arange(len(classes))
        return as_outputs((votes * self._weights[:, None]).sum(axis=1), classes=classes)

    def read(self, data: Any) -> TreeSum:
        if self._is_hard:  # members' SHAP values, carried through its steps, are far from the whole model's
            raise NotATreeSum("voted")
        return weighted([self.sum_of(member, data) for member in self.members], self._weights.tolist())


class Stacking(PlainCommittee):
    """Read where the final model is linear. Carried through trees, members' SHAP values are far from the truth."""

    def __init__(self, estimator: Any, members: Sequence[Reader], final: Reader) -> None:
        super().__init__(estimator, members, "stacked")
        self.final = final

    @cached_property
    def inputs(self) -> Inputs:
        return SharedInputs(self.estimator, self.members, reads_all=self.estimator.passthrough)

    @property
    def objective(self) -> Objective:
        """The final model is fitted to the outcomes, whatever its inputs stand for."""
        return self.final.objective if self.classes is None else super().objective

    def walk(self) -> Any:
        yield from super().walk()
        yield from self.final.walk()

    @property
    def n_trees(self) -> int:
        return super().n_trees + self.final.n_trees

    @property
    def seconds_per_row(self) -> float:
        return super().seconds_per_row + self.final.seconds_per_row

    @property
    def reweighted(self) -> bool:
        return self.final.reweighted

    def read(self, data: Any) -> TreeSum:
        model, final = self.estimator, self.final
        if not isinstance(final, Linear) or not final.is_conventional:
            raise NotATreeSum("stacked")
        methods = [method for method in model.stack_method_ if method != "drop"]
        parts = [self._answer(member, method, data) for member, method in zip(self.members, methods, strict=True)]
        widths = [part.link(part.trees.base).size for part in parts]
        *weights, passed = np.split(final.weights, np.cumsum(widths))
        if model.passthrough:
            parts, weights = [*parts, linear_sum(passed, DOUBLE)], [*weights, np.eye(passed.shape[1])]
        total = weighted(parts, weights, final.estimator.intercept_)
        link, scale = final.link_on(model.transform(data[:ROWS_TRIED]))
        if total.is_combined:
            link, scale = partial(links.chained, total.link, link), total.scale
        return replace(total, link=link, scale=scale, precision=max(total.precision, final.precision))

    def _answer(self, member: Reader, method: str, data: Any) -> TreeSum:
        """What the final model is told by a member."""
        total = self.sum_of(member, data)
        if method == "decision_function" and not total.is_combined:
            return replace(total.scaled(member.core.margin_per_raw), link=links.identity)
        if self.classes is not None and method != "predict_proba":
            raise NotATreeSum("stacked")
        return total


class _BaggedInputs(Inputs):
    def __init__(self, estimator: Any, member: Inputs) -> None:
        super().__init__(estimator)
        self._member = member

    def columns(self, data: Any = None) -> Sequence[ExpectedColumn]:
        is_numeric = all(column == NUMBER for column in self._member.columns() or [ExpectedColumn()])
        return [NUMBER if is_numeric else ExpectedColumn()] * self.estimator.n_features_in_


class Bagging(Committee):
    """Bagged models other than single trees, each on its own list of columns."""

    @cached_property
    def inputs(self) -> Inputs:
        return _BaggedInputs(self.estimator, self.members[0].inputs)

    @property
    def family(self) -> Family:
        return "forest"

    def read(self, data: Any) -> TreeSum:
        parts = []
        for member, columns in zip(self.members, self.estimator.estimators_features_, strict=True):
            if len(member.classes or ()) != len(self.classes or ()):
                raise NotATreeSum("voted")
            choose = partial(_as_array_of, columns)
            total = self.sum_of(member, choose(data))
            parts.append(total.behind(choose, columns[total.trees.owner], self.estimator.n_features_in_))
        return averaged(parts)


def _as_array_of(columns: Any, data: Any) -> Any:
    return select(data.to_numpy() if hasattr(data, "to_numpy") else data, columns)


class OnePerOutput(PlainCommittee):
    """One model for each target, or for each class against the rest."""

    @property
    def family(self) -> Family:
        return self.members[0].core.family

    @property
    def n_targets(self) -> int:
        return len(self.members) if self.classes is None or getattr(self.estimator, "multilabel_", False) else 1

    def read(self, data: Any) -> TreeSum:
        parts = [self.sum_of(member, data) for member in self.members]
        if len(parts) == 1:
            return parts[0]
        if any(part.is_combined for part in parts):
            total = weighted(parts, list(np.eye(len(parts))[:, None]))
            return replace(total, link=partial(links.chained, total.link, links.shares)) if self.classes else total
        total = added([part.placed(output, len(parts)) for output, part in enumerate(parts)])
        link = total.link
        if any(part.link is not link for part in parts):
            link = partial(_each_its_own, [part.link for part in parts])
        stages = [part.stage for part in parts if part.stage is not None]
        total = replace(total, link=link, stage=np.concatenate(stages) if len(stages) == len(parts) else None)
        if self.classes is None:
            return total
        return replace(total, link=partial(links.chained, link, links.shares), scale="class-score")


def _each_its_own(functions: Sequence[links.Link], raw: Floats) -> Floats:
    return np.concatenate([link(raw[..., at : at + 1]) for at, link in enumerate(functions)], axis=-1)
