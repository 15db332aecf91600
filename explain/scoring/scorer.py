"""Score one block of rows. The same object serves a frame, a file and a cluster."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from explain.arrays import Floats, Ints
from explain.errors import ModelError
from explain.explanation.binding import with_one_row
from explain.explanation.bound_model import BoundModel
from explain.explanation.reasons import Direction, pointing
from explain.explanation.shap_values import Shap, shap
from explain.inputs.labels import in_language
from explain.inputs.sampling import spread_sample
from explain.inputs.tables.blocks import TEXT
from explain.inputs.tables.header import distinct_names
from explain.inputs.task import find_label
from explain.models import Model, respelled
from explain.scoring.reasons import reason_columns
from explain.scoring.unknown_columns import Tally, UnknownColumns

# A block's SHAP values then take 8 MB, and each of the few copies made on the way to the output as much.
BLOCK_VALUES = 1_000_000
_ESTIMATED_BLOCK_ROWS = 500
MOST_ESTIMATED_BACKGROUND = 1_000
_ROWS_TRIED_APART = 16
# Libraries that add up in float32 differ from our float64 sums by about a hundredth of this.
_TOLERANCE = 1e-4
_MIXES_ROWS = (
    "The model's prediction for a row changes with the other rows that it is given, so scores would depend on the "
    "batch. Replace any step that learns from the rows at hand, such as fillna(median), by a fitted one."
)


def require_rowwise(model: Model) -> None:
    if model.why_estimated == "mixed-rows":
        raise ModelError(_MIXES_ROWS)


@dataclass(frozen=True, eq=False)
class Scorer:
    """Turns rows into predictions, actions and reasons. A row's result does not depend on the other rows.

    `per_class` names the chosen class and gives each class's probability, instead of one and a flag.
    """

    bound: BoundModel
    ids: tuple[str, ...]
    n_reasons: int
    with_shap: bool
    per_class: bool
    lang: str
    background: pd.DataFrame | None
    guard: UnknownColumns | None
    direction: Direction = "both"
    from_file: bool = False

    @classmethod
    def of(cls, bound: BoundModel, *, background: pd.DataFrame | None, **options: Any) -> "Scorer":
        """Keep the threshold in force, the background and one row, so that no other data goes to a worker."""
        features = list(dict.fromkeys([*bound.features, *bound.model.unlinked.features]))
        if background is not None:
            most = MOST_ESTIMATED_BACKGROUND if bound.model.shap_ensemble is None else len(background)
            background = background[features].iloc[spread_sample(len(background), most, bound.problem.seed)]
        return cls(with_one_row(bound), background=background, **options)

    def for_workers(self, n_jobs: int) -> "Scorer":
        """A copy with nothing cached, to be pickled."""
        return replace(self, bound=replace(self.bound, n_jobs=n_jobs), guard=None)

    def table(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows in the model's names and spellings."""
        model = self.bound.model.unlinked
        return model.table(respelled(model.estimator, rows) if self.from_file else rows)

    def check_columns(self, first: pd.DataFrame, tallies: Callable[[list[str]], Iterable[Tally]]) -> None:
        if self.guard is not None and len(first):
            self.guard.check(first, tallies)

    @property
    def block_rows(self) -> int:
        """How many rows to score at once."""
        model = self.bound.model
        ensemble = model.shap_ensemble
        width = model.n_outputs if ensemble is None else len(ensemble.trees.base)
        rows = max(1, BLOCK_VALUES // (max(30, len(model.unlinked.features)) * width))
        return rows if ensemble is not None else min(rows, _ESTIMATED_BLOCK_ROWS)

    def batches(self, frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """Join and cut `frames` into blocks of `block_rows`, since the kernels have a cost for each call."""
        waiting: list[pd.DataFrame] = []
        for frame in frames:
            waiting.append(frame)
            if sum(map(len, waiting)) > self.block_rows:
                joined = pd.concat(waiting)
                *starts, last = range(0, len(joined), self.block_rows)
                yield from (joined.iloc[start : start + self.block_rows] for start in starts)
                waiting = [joined.iloc[last:].copy()]
        yield pd.concat(waiting)

    def __call__(self, rows: pd.DataFrame) -> pd.DataFrame:
        """The result for any number of rows, with their index."""
        frame = self.table(rows)
        result = pd.concat(map(self._score, self.batches([frame])), ignore_index=True)
        # `frame` holds plain copies of nullable columns; an identifier keeps the type that it came in.
        written = rows.set_axis(frame.columns, axis=1)
        ids = written[list(self.ids)].set_axis(distinct_names(self.ids, taken=result.columns), axis=1)
        return pd.concat([ids.reset_index(drop=True), result], axis=1).set_axis(rows.index)

    def _score(self, frame: pd.DataFrame) -> pd.DataFrame:
        linkage = self.bound.model.linkage
        if not len(frame):
            return self._score(linkage.with_inputs(self.bound.data.frame.iloc[:1])).iloc[:0]
        frame = linkage.with_features(frame)
        scores = self.bound.scores(frame)
        self._check_rows_apart(frame, scores)
        decided = self.bound.problem.decide(scores)
        columns = self._decisions(scores, decided)
        if self.n_reasons or self.with_shap:
            explained = shap(self.bound, frame, background=self.background)
            self._check_sums(explained, scores)
            for suffix, effects in self._effects(explained.effects, decided).items():
                reasons = pointing(effects, self.direction, 1 if self.per_class else decided)
                columns += reason_columns(self.bound, frame, reasons, self.n_reasons, suffix, self.lang)
            if self.with_shap:
                columns += self._shap_columns(explained)
        names = distinct_names(name for name, _ in columns)
        return pd.DataFrame({name: values for name, (_, values) in zip(names, columns, strict=True)}, copy=False)

    def _check_rows_apart(self, frame: pd.DataFrame, scores: Floats) -> None:
        """A step that fills gaps from the rows at hand shows only where there are gaps, so those rows come first."""
        if len(frame) > 1:
            complete = frame[list(self.bound.features)].notna().all(axis=1).to_numpy()
            order, count = np.argsort(complete, kind="stable"), min(_ROWS_TRIED_APART, len(frame) // 2)
            few = np.append(order[: count - 1], order[-1])
            slack = _TOLERANCE * np.abs(scores[few]).max()
            if not np.allclose(self.bound.scores(frame.iloc[few]), scores[few], rtol=0, atol=slack, equal_nan=True):
                raise ModelError(_MIXES_ROWS)

    def _check_sums(self, explained: Shap, scores: Floats) -> None:
        ensemble, effects = self.bound.model.shap_ensemble, explained.effects
        gap = np.abs(explained.start + np.einsum("rfo->ro", effects) - scores)
        size = np.abs(scores) + np.abs(explained.start) + np.einsum("rfo->ro", np.abs(effects))
        wrong = ~(gap <= _TOLERANCE * size + (0 if ensemble is None else 10 * ensemble.max_error) + 1e-12)
        made_up_background = self.background is None and explained.n_background is not None
        if wrong.any() or made_up_background or explained.exact != self.bound.model.has_exact_shap:
            row = explained.data.index[int(wrong.any(axis=1).argmax())]
            raise ModelError(
                f"The reasons for row {row} do not add up to the model's own prediction. "
                "Score that row on its own, or ask for predictions alone with reasons=0 (--reasons 0)."
            )

    def _decisions(self, scores: Floats, decided: Ints) -> list[tuple[str, Any]]:
        task = self.bound.task
        if task.kind == "regression":
            return [(f"prediction{suffix}", scores[:, at]) for at, suffix in enumerate(self._suffixes)]
        if not self.per_class:
            action = in_language(self.bound.problem.labels.action, self.lang) or "flag"
            actions = pd.array(["no action", action], dtype=TEXT).take(decided)
            return [("prediction", scores[:, 0]), ("flagged", decided == 1), ("action", actions)]
        if task.kind == "binary":
            is_positive = np.arange(2) == task.positive
            scores = np.where(is_positive, scores, 1 - scores)
            decided = np.where(decided == 1, task.positive, 1 - task.positive)
        return [
            ("prediction", pd.Series(list(task.classes)).array.take(decided)),
            ("action", pd.array([self._class_name(label) for label in task.classes], dtype=TEXT).take(decided)),
            *((f"probability_{label}", scores[:, at]) for at, label in enumerate(task.classes)),
        ]

    def _class_name(self, label: object) -> str:
        names = self.bound.problem.labels.classes
        position = find_label(label, list(names))
        return str(label if position is None else in_language(list(names.values())[position], self.lang))

    @property
    def _suffixes(self) -> list[str]:
        outputs = self.bound.task.outputs
        return [f"_{output}" for output in outputs] if len(outputs) > 1 or self.per_class else [""]

    def _effects(self, in_units: Floats, decided: Ints) -> dict[str, Floats]:
        """What each feature adds to the prediction, or to the probability of the chosen class."""
        if not self.per_class:
            return {suffix: in_units[:, :, at] for at, suffix in enumerate(self._suffixes)}
        if self.bound.task.kind == "binary":
            return {"": in_units[:, :, 0] * (2 * decided[:, None] - 1)}
        return {"": in_units[np.arange(len(decided)), :, decided]}

    def _shap_columns(self, explained: Shap) -> list[tuple[str, Any]]:
        values = np.atleast_3d(explained.values)
        base = explained.base_values.reshape(len(values), -1)
        columns: list[tuple[str, Any]] = []
        for output, suffix in enumerate(self._suffixes):
            columns.append((f"base_value{suffix}", base[:, output]))
            columns += [(f"shap_{name}{suffix}", values[:, at, output]) for at, name in enumerate(explained.features)]
        return columns
