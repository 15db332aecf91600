"""Estimators that combine several others: voting, stacking, bagging, and one model per class or target."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from explain.arrays import Floats
from explain.inputs.objective import Objective
from explain.models import links
from explain.models.pipelines.lineage import select
from explain.models.readers.base import NUMBER, Column, Family, Reader, as_outputs, is_a
from explain.models.sums import NotATreeSum, TreeSum, WhyEstimated, added
from explain.models.wrappers.single import merged_columns, merged_columns_read


class Committee(Reader):
    """Members that take the same columns, combined in a way that is no sum of trees."""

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

    def sum_of(self, member: Reader, data: Any, *, plain: bool = True) -> TreeSum:
        """A member's trees. With `plain`, they must add up to its predictions with no link."""
        if not any(part.has_trees for part in member.walk()):
            raise NotATreeSum(self.reason)
        total = member.read(data).in_use()
        if plain and total.link is not links.identity:
            raise NotATreeSum(self.reason)
        return total


class Panel(Committee):
    """A committee that hands its data to the members unchanged."""

    @property
    def names(self) -> tuple[str, ...] | None:
        return next((member.names for member in self.members if member.names), None)

    def spelling(self, name: str) -> str:
        return next((member.spelling(name) for member in self.members if member.names), name)

    @property
    def width(self) -> int | None:
        return next((member.width for member in self.members if member.width), None)

    def columns(self, data: Any = None) -> Sequence[Column]:
        return merged_columns(self.members, data)

    def columns_read(self, data: Any = None) -> set[int] | None:
        return merged_columns_read(self.members, data)


class Voting(Panel):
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
        if self._is_hard:
            raise NotATreeSum("voted")
        parts = zip(self.members, self._weights, strict=True)
        return added([self.sum_of(member, data).scaled(weight) for member, weight in parts])


class Stacking(Panel):
    """Exact when the final model is linear in members that are plain sums."""

    def __init__(self, estimator: Any, members: Sequence[Reader], final: Reader) -> None:
        super().__init__(estimator, members, "stacked")
        self.final = final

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

    def columns_read(self, data: Any = None) -> set[int] | None:
        return None if self.estimator.passthrough else super().columns_read(data)

    @property
    def reweighted(self) -> bool:
        return self.final.reweighted

    def read(self, data: Any) -> TreeSum:
        model, final = self.estimator, self.final.estimator
        if self.classes is None:
            is_linear = is_a(final, "sklearn", "LinearModel")
        else:
            is_linear = is_a(final, "sklearn", "LogisticRegression")
            is_linear &= set(model.stack_method_) <= {"predict_proba", "drop"}
        if model.passthrough or not is_linear:
            raise NotATreeSum("stacked")
        parts = [self.sum_of(member, data) for member in self.members]
        weights = np.split(np.atleast_2d(final.coef_).T, len(parts))
        total = added([part.mapped(matrix) for part, matrix in zip(parts, weights, strict=True)])
        total = total.scaled(1.0, final.intercept_)
        if self.classes is None:
            return total
        link, scale = links.of_classes(len(total.trees.base))
        return replace(total, link=link, scale=scale)


class Bagging(Committee):
    """Bagged models other than single trees, each on its own list of columns."""

    @property
    def family(self) -> Family:
        return "forest"

    def columns(self, data: Any = None) -> Sequence[Column]:
        is_numeric = all(column == NUMBER for column in self.members[0].columns() or [Column()])
        return [NUMBER if is_numeric else Column()] * self.estimator.n_features_in_

    def read(self, data: Any) -> TreeSum:
        parts = []
        for member, columns in zip(self.members, self.estimator.estimators_features_, strict=True):
            if len(member.classes or ()) != len(self.classes or ()):
                raise NotATreeSum("voted")
            choose = partial(_as_array_of, columns)
            total = self.sum_of(member, choose(data)).scaled(1 / len(self.members))
            parts.append(total.behind(choose, columns[total.trees.owner], self.estimator.n_features_in_))
        return added(parts)


def _as_array_of(columns: Any, data: Any) -> Any:
    return select(data.to_numpy() if hasattr(data, "to_numpy") else data, columns)


class OnePerOutput(Panel):
    """One model for each target, or for each class against the rest."""

    @property
    def family(self) -> Family:
        return self.members[0].core.family

    @property
    def n_targets(self) -> int:
        return len(self.members) if self.classes is None or getattr(self.estimator, "multilabel_", False) else 1

    def read(self, data: Any) -> TreeSum:
        parts = [self.sum_of(member, data, plain=False) for member in self.members]
        total = added([part.placed(output, len(parts)) for output, part in enumerate(parts)])
        if len(parts) == 1:
            return total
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
