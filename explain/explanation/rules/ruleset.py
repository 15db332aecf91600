"""A set of rules, and what it says about new rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explain.arrays import Floats, Ints
from explain.evaluation.resampling import Estimate
from explain.evaluation.result import Result
from explain.explanation.rules import sql
from explain.inputs.conditions import Condition
from explain.models import Model

_POOR_AGREEMENT = 0.8


@dataclass(frozen=True, eq=False, slots=True)
class Rule:
    """Conditions that must all hold, what follows, and how the held-out rows under the rule turned out.

    Among "flags" a row counts for every rule that it meets; otherwise only for the first.

    Attributes
    ----------
    conditions
        Each on one source column.
    decision
        1 or 0 for flagged or not; with several classes, a class's position; None for regression.
    prediction
        For each output, the leaf's prediction, or the model's mean on the rows that the search saw.
    direction
        For regression, whether the first target is predicted above or below the model's mean.
    n, coverage
        The number of rows, and their share of all by weight.
    observed
        For each output, the mean outcome; NaN where unknown.
    hit_rate
        How often the decision was right. None for regression, and without outcomes.
    """

    conditions: tuple[Condition, ...]
    decision: int | None
    prediction: Floats
    direction: Literal["high", "low"] | None
    n: int
    coverage: float
    n_train: int | None
    observed: Floats
    hit_rate: Estimate | None
    judged: Ints = field(repr=False)
    """The positions of the rows behind `observed` and `hit_rate`."""


@dataclass(frozen=True, eq=False)
class Rules(Result):
    """What a model decides, as rules.

    Attributes
    ----------
    rules
        The rules, in order.
    kind
        "leaves": those of a single tree, which never overlap. "flags": a row is flagged if any rule applies.
        "list": the first rule that applies decides.
    default
        What is decided when no rule applies, as a rule without conditions. None when every leaf is listed.
    fidelity
        The share of held-out rows on which rules and model agree; for regression, R² against the model.
    fidelity_flagged, fidelity_unflagged
        The same among the rows that the model flags, and the others. None without such rows or a threshold.
    n_held_out
        The rows behind these figures, which the search never saw.
    n_leaves
        The leaves of a single tree; None for other models.
    """

    rules: tuple[Rule, ...] = field(repr=False)
    kind: Literal["leaves", "flags", "list"]
    default: Rule | None = field(repr=False)
    fidelity: float
    fidelity_flagged: float | None
    fidelity_unflagged: float | None
    n_held_out: int
    n_leaves: int | None
    _model: Model = field(repr=False)
    _cover: Callable[[pd.DataFrame], Ints] = field(repr=False)

    def __len__(self) -> int:
        return len(self.rules)

    def __iter__(self) -> Iterator[Rule]:
        return iter(self.rules)

    def __getitem__(self, position: int) -> Rule:
        return self.rules[position]

    @property
    def is_complete(self) -> bool:
        """Whether these are all the leaves of a single tree, and so the model itself."""
        return self.n_leaves == len(self.rules)

    @property
    def is_rough(self) -> bool:
        """Whether the rules disagree with the model too often, on all rows or the flagged ones, to stand in for it."""
        return min(share for share in (self.fidelity, self.fidelity_flagged) if share is not None) < _POOR_AGREEMENT

    def covering(self, frame: pd.DataFrame) -> Ints:
        """For each row, the position of the first rule that applies, or -1."""
        return self._cover(frame)

    def predict(self, X: Any) -> NDArray[Any]:
        """What the rules decide: class labels, booleans for one class against the rest, or target values."""
        return self._answers()[self.covering(self._model.table(X))]

    def to_sql(self, *, table: str | None = None, output: object = None, dialect: str | None = None) -> str:
        """One CASE expression that gives what `predict` gives.

        Parameters
        ----------
        table
            A table's name, for a whole SELECT that adds the column "prediction".
        output
            Which of several targets to predict; the first by default.
        dialect
            The database: "sqlite", "duckdb", "postgres", "mysql", "bigquery", "databricks", "redshift", "snowflake",
            "spark", "trino" or "tsql". By default standard SQL, in which only NULL is missing.
        """
        target, columns = sql.dialect_named(dialect), self.problem.columns
        subjects = {
            (name, part): sql.combined_subject(combined, target)
            if (combined := columns.linkage.combined_as(name))
            else sql.subject_of(condition, columns.reference[name], columns.describe(name), target)
            for (name, part), condition in {(c.feature, c.part): c for rule in self for c in rule.conditions}.items()
        }
        answers = self._answers()
        if answers.ndim == 2:
            answers = answers[:, 0 if output is None else self.problem.task.output_position(output)]
        values = [sql.answer(answer, target) for answer in answers]
        lines = [
            f"  WHEN {sql.conjunction(rule.conditions, lambda c: subjects[c.feature, c.part], target)} THEN {value}"
            for rule, value in zip(self.rules, values, strict=False)
        ] or [f"  WHEN 1 = 1 THEN {values[-1]}"]
        case = "\n".join(["CASE", *lines, *([f"  ELSE {values[-1]}"] if self.default else []), "END"])
        if table is None:
            return case
        return f"SELECT *, {case} AS {sql.identifier('prediction', target)}\nFROM {sql.identifier(table, target)}"

    def text(self, *, lang: str = "en") -> str:
        """The rules as sentences."""
        return self._display(lang).text()

    def frame(self) -> pd.DataFrame:
        """One row per rule: its conditions in words, what it predicts, and its held-out figures."""
        task, display = self.problem.task, self._display("en")
        table: dict[str, Any] = {"rule": [display.conditions(rule.conditions) for rule in self]}
        if task.classes:
            table["decision"] = self._answers()[: len(self)]
        for name in ("prediction", "observed"):
            if task.kind == "multiclass":
                table[name] = [getattr(rule, name)[rule.decision] for rule in self]
                continue
            for position, output in enumerate(task.outputs):
                heading = name if len(task.outputs) == 1 else f"{name} {output}"
                table[heading] = [getattr(rule, name)[position] for rule in self]
        table |= {name: [getattr(rule, name) for rule in self] for name in ("n", "coverage", "n_train")}
        if task.classes:
            for heading, name in (("hit_rate", "value"), ("hit_rate_low", "low"), ("hit_rate_high", "high")):
                table[heading] = [getattr(rule.hit_rate, name, np.nan) for rule in self]
        return pd.DataFrame(table)

    def _answers(self) -> NDArray[Any]:
        """What each rule predicts, and last the default."""
        task, rules = self.problem.task, [*self.rules, *filter(None, [self.default])]
        if not task.classes:
            values = np.array([rule.prediction for rule in rules])
            return values[:, 0] if values.shape[1] == 1 else values
        labels = list(task.classes)
        if task.kind == "binary":
            labels = [False, True] if len(labels) > 2 else [labels[1 - task.positive], labels[task.positive]]
        return np.asarray(pd.Index(labels).to_numpy()[[rule.decision or 0 for rule in rules]])
