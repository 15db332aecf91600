"""A model bound to its data: what every analysis starts from."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from inspect import signature
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import numpy as np
import pandas as pd

from explain import kernels
from explain.analyses.out_of_bag import out_of_bag_trees
from explain.analyses.rows import Rows, spread_sample, stratified_sample
from explain.analyses.threshold import Threshold, choose_threshold
from explain.arrays import Flags, Floats, Ints
from explain.errors import InputError, suggestion
from explain.inputs.columns import Column, describe
from explain.inputs.costs import Costs
from explain.inputs.labels import Labels
from explain.inputs.overlap import shared_rows
from explain.inputs.structure import Grouping, find_grouping, lookup
from explain.inputs.task import Task
from explain.models import Ensemble, Model
from explain.models.training import facts

T = TypeVar("T")
P = ParamSpec("P")
_MOST_REFERENCE_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class Split:
    """A table and its outcomes: class positions or target values, NaN where unknown."""

    frame: pd.DataFrame
    outcomes: Floats

    def take(self, positions: Ints) -> "Split":
        return Split(self.frame.iloc[positions], self.outcomes[positions])


@dataclass(frozen=True, eq=False)
class Study:
    """The validated inputs. Whatever follows from them is computed on first use, once."""

    model: Model
    task: Task
    data: Split
    train: Split | None = None
    validation: Split | None = None
    costs: Costs | None = None
    given_threshold: float | None = None
    given_by: str | None = None
    given_groups: Any = None
    labels: Labels = field(default_factory=Labels)
    seed: int = 0
    n_jobs: int = 1
    origin: "tuple[Study, Ints, Floats] | None" = None
    """For a sample: the whole study, and the positions and weights of the rows drawn from it."""

    @property
    def whole(self) -> "Study":
        return self if self.origin is None else self.origin[0]

    @property
    def features(self) -> tuple[str, ...]:
        return self.model.features

    @property
    def unit_costs(self) -> Costs:
        """The costs given, or else 1 for either error, so that cost counts errors."""
        return self.costs or Costs()

    def scores(self, frame: pd.DataFrame) -> Floats:
        """The model's own predictions for the task's outputs."""
        return self.task.scores(self.model.predict(frame, n_jobs=self.n_jobs))

    def checked_sums(self, frame: pd.DataFrame) -> tuple[Floats, Floats] | None:
        """The trees' inputs and raw output, if this is the very frame that the model was verified on."""
        return self.model.checked_sums if frame is self.whole.data.frame else None

    def tree_scores(self, ensemble: Ensemble, inputs: Floats, uses: Flags | None = None) -> Floats:
        """As `scores`, from our trees and their inputs; with `uses`, from each row's own trees only."""
        return self.task.scores(ensemble.link(kernels.predict(ensemble.trees, inputs, uses=uses, n_jobs=self.n_jobs)))

    def decide(self, scores: Floats) -> Ints:
        """The model's decision: 1 for flagged at the threshold in force, or the likeliest class's position."""
        return self.task.decide(scores, None if self.threshold is None else self.threshold.value)

    def mistake_cost(self, truth: Floats, decided: Ints) -> Floats:
        """What each decision of a classifier cost."""
        observed = self.task.observed_class(truth)
        if self.task.kind == "multiclass":
            return np.asarray(observed != decided, dtype=float)
        costs = self.unit_costs
        return np.where(observed > decided, costs.miss, (observed < decided) * costs.false_alarm).astype(float)

    @cached_property
    def grouping(self) -> Grouping:
        if self.origin is not None:
            return self.whole.grouping
        return find_grouping(self.data.frame, self.given_groups, self.features)

    @cached_property
    def rows(self) -> Rows:
        """Every row, with the model's own scores."""
        if self.origin is not None:
            return self.whole.rows.take(*self.origin[1:])
        predictions = self.model.checked_predictions
        scores = self.scores(self.data.frame) if predictions is None else self.task.scores(predictions)
        return self._rows(self.data, scores, self.grouping.codes)

    @cached_property
    def has_outcomes(self) -> bool:
        return not np.isnan(self.data.outcomes).all()

    @cached_property
    def judged(self) -> Rows:
        """The rows with an outcome; scored out of bag, where they are a forest's own training rows."""
        if not self.has_outcomes:
            raise InputError("This needs the observed outcomes. Pass y (--target on the command line).")
        uses = self.out_of_bag
        if uses is None or self.model.ensemble is None:
            return self.rows.where(self.rows.has_outcome)
        rows = replace(self.rows, uses=uses).where(self.rows.has_outcome & uses.any(axis=0))
        ensemble = self.model.ensemble
        return replace(rows, scores=self.tree_scores(ensemble, ensemble.encode(rows.frame), rows.uses))

    @cached_property
    def out_of_bag(self) -> Flags | None:
        """Which trees never saw each row, once the leaf counts confirm that these are the training rows."""
        if self.origin is not None:
            return None if self.whole.out_of_bag is None else self.whole.out_of_bag[:, self.origin[1]]
        return out_of_bag_trees(facts.in_bag(self.model, self.data.frame), self.task.strata(self.data.outcomes))

    @cached_property
    def is_training_data(self) -> bool:
        """Whether the counts in the model's leaves show these to be its own training rows."""
        return self.out_of_bag is not None or bool(facts.is_training_data(self.model, self.data.frame))

    @cached_property
    def train_rows(self) -> Rows | None:
        """The training rows, scored; a seeded sample where there are very many."""
        if self.origin is not None or self.train is None:
            return None if self.train is None else self.whole.train_rows
        split = self.train.take(spread_sample(len(self.train.frame), _MOST_REFERENCE_ROWS, self.seed))
        return self._rows(split, self.scores(split.frame), self.groups_of(split.frame))

    def groups_of(self, frame: pd.DataFrame) -> Ints:
        """Group other rows as the judged ones are, where they have the column for it."""
        column = self.grouping.column
        named = column in frame.columns or (column is not None and column in frame.index.names)
        automatic = None if self.grouping.kind == "calendar-day" else False
        return find_grouping(frame, column if named else automatic, self.features).codes

    @cached_property
    def free_validation(self) -> Split | None:
        """Validation rows that have an outcome and are neither trained on nor judged."""
        if self.validation is None:
            return None
        free = ~np.isnan(self.validation.outcomes[:, 0])
        for other in filter(None, (self.train, self.whole.data)):
            free &= ~shared_rows(self.validation.frame, other.frame, self.features)
        # A few stragglers, left over when most rows are shared, would be a poor basis for anything.
        return self.validation.take(np.flatnonzero(free)) if free.mean() >= 0.1 else None

    @cached_property
    def threshold(self) -> Threshold | None:
        if self.origin is not None:
            return self.whole.threshold
        validation = None
        if self.costs is not None and self.given_threshold is None and self.free_validation is not None:
            truth = self.task.truth(self.free_validation.outcomes)[:, 0]
            if 0 < truth.mean() < 1:
                validation = truth, self.scores(self.free_validation.frame)[:, 0]
        return choose_threshold(
            self.model, self.task, given=self.given_threshold, costs=self.costs, validation=validation
        )

    @cached_property
    def reference(self) -> pd.DataFrame:
        """The features of the training rows and the judged ones: the values known to occur."""
        if self.origin is not None:
            return self.whole.reference
        frames = [
            split.frame.iloc[spread_sample(len(split.frame), self._reference_size, self.seed)][list(self.features)]
            for split in filter(None, (self.train, self.data))
        ]
        if len(frames) == 2:
            # A row that is in both must not count twice, or a rare value would pass for a common one.
            frames[1] = frames[1][~shared_rows(frames[1], frames[0], self.features)]
        return pd.concat(frames, ignore_index=True)

    def column(self, name: str) -> Column:
        """Describe a feature by its known values, or another column by the rows being judged."""
        return self.whole.memo(("column", name), lambda: self.whole._describe(name))

    def memo(self, key: Hashable, make: Callable[[], T]) -> T:
        """Compute something once for this study."""
        if key not in self._memos:
            self._memos[key] = make()
        return cast(T, self._memos[key])

    def knows(self, analysis: Callable[..., object], *options: Hashable) -> bool:
        """Whether an analysis marked `once` has already run with these options."""
        return (analysis, *options) in self._memos

    def points(self, frame: pd.DataFrame, name: str) -> Floats:
        return self.column(name).to_points(lookup(frame, name))

    def feature_name(self, feature: object) -> str:
        """Validate a feature given by name, or by position where the data has no names."""
        if str(feature) in self._kinds:
            return str(feature)
        if isinstance(feature, int | np.integer) and 0 <= feature < len(self.features):
            return self.features[feature]
        raise InputError(f"The model does not use a column {feature!r}. {suggestion(feature, self.features)}")

    def feature_names(self, features: Iterable[object]) -> tuple[str, ...]:
        """Validate several features, or one that is given alone."""
        return tuple(map(self.feature_name, [features] if isinstance(features, str | int) else features))

    def sampled(self, size: int) -> "Study":
        """This study on about `size` of its rows, with rare classes kept; itself if it has not many more."""
        if len(self.data.frame) <= 1.5 * size:
            return self
        positions, weight = stratified_sample(self.task.strata(self.whole.data.outcomes), size, self.seed)
        return replace(self.whole, data=self.whole.data.take(positions), origin=(self.whole, positions, weight))

    @property
    def _reference_size(self) -> int:
        return int(np.clip(5_000_000 // max(1, len(self.features)), 2_000, _MOST_REFERENCE_ROWS))

    @cached_property
    def _kinds(self) -> dict[str, str]:
        return dict.fromkeys(self.features, "unknown") | {entry.name: entry.kind for entry in self.model.schema}

    @cached_property
    def _memos(self) -> dict[Hashable, object]:
        return {}

    def _describe(self, name: str) -> Column:
        series = lookup(self.reference if name in self._kinds else self.data.frame, name)
        return describe(name, series, categorical=self._kinds.get(name) == "category")

    def _rows(self, split: Split, scores: Floats, groups: Ints) -> Rows:
        return Rows(split.frame, self.task.truth(split.outcomes), scores, groups, np.ones(len(scores)), self.seed)


def once(analysis: Callable[Concatenate[Study, P], T]) -> Callable[Concatenate[Study, P], T]:
    """Make an analysis run once for each study and set of options."""
    parameters = signature(analysis)

    @wraps(analysis)
    def remembered(study: Study, /, *args: P.args, **options: P.kwargs) -> T:
        call = parameters.bind(study, *args, **options)
        call.apply_defaults()
        key = (remembered, *list(call.arguments.values())[1:])
        return study.memo(key, lambda: analysis(study, *args, **options))

    return remembered
