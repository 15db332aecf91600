"""The Python front door."""

import weakref
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
import pandas as pd

from explain.arrays import Flags
from explain.checks.conclusions.comparison import Models, compare_models
from explain.checks.conclusions.totals import ratio_columns
from explain.checks.fit import model_baselines
from explain.checks.run import Checks, run_checks
from explain.checks.sign_off import model_fairness, model_requirements
from explain.errors import InputError
from explain.evaluation.actual_expected import ActualOverExpected, actual_over_expected
from explain.evaluation.baselines import Baselines
from explain.evaluation.comparison import Comparison
from explain.evaluation.errors import Errors, errors
from explain.evaluation.fairness import Fairness
from explain.evaluation.lift import Lift, lift
from explain.evaluation.over_time import OverTime, over_time
from explain.evaluation.performance import Performance, performance
from explain.evaluation.requirements import Requirements
from explain.evaluation.result import Display, Result
from explain.evaluation.slices import Slices, find_slices
from explain.explanation.binding import Options, bind
from explain.explanation.bound_model import BoundModel
from explain.explanation.cases import select_case
from explain.explanation.diagnostics import Diagnostics, diagnose
from explain.explanation.fold_binding import bind_folds
from explain.explanation.folds import Folds, fold_results
from explain.explanation.importance import PermutationImportance, permutation_importance
from explain.explanation.interactions import Interactions, interactions, interactions_of_rows
from explain.explanation.main_features import by_column, leading_feature
from explain.explanation.monotonicity import Monotonicity, monotonicity
from explain.explanation.pairing import paired
from explain.explanation.profiles import Profile, feature_grid, profile
from explain.explanation.reasons import as_direction
from explain.explanation.rules import Rules, TreeView, find_rules, summary_tree, view_tree
from explain.explanation.shap_values import Shap, shap, shap_of_rows
from explain.explanation.stability import Stability, stability
from explain.explanation.sweep import N_REPEATS
from explain.explanation.trace import Trace, trace
from explain.inputs.arguments import known_keys, whole_number
from explain.inputs.costs import Costs
from explain.inputs.keywords import ExplainerKeywords, ReportKeywords, ScoreKeywords
from explain.inputs.labels import Labels
from explain.models.folds import needs_one_model

if TYPE_CHECKING:
    from explain.report.document import Report


def display(result: Result, lang: str, models: Models | None = None) -> Display:
    from explain.report.display import ResultDisplay

    return ResultDisplay(result, lang, models)


class Explainer:
    """A fitted tree, forest or boosting model, bound to the rows that it is judged on.

    The model is never trained or changed. Each result is computed once.

    Parameters
    ----------
    model
        A fitted estimator, booster, pipeline or wrapper.
    X
        The rows to judge the model on. Columns are matched by name, and others may be present.
    y
        Their outcomes, or the name of the column that holds them. Rows without one are counted, not judged.
    train
        ``(X_train, y_train)``, for rules, baselines and the checks on range, drift and overfitting.
    validation
        ``(X_valid, y_valid)``, on which the cheapest threshold is chosen when there are `costs`.
    sample_weight
        A column, or one value per row, that weights every figure. `train` and `validation` take theirs from the column
        of the same name. Rows of zero weight are not judged.
    costs, threshold
        What a miss and a false alarm cost, and the probability from which a row is flagged.
    capacity
        In place of `threshold`: the share of the rows (by weight) that can be flagged, or as an int their number.
        Where rows tie at the limit, none of them is flagged.
    metrics
        Further metrics: names of scikit-learn scorers, or a mapping from your names to scorers or their names.
    by
        The column for profiles and errors. By default an hour, or else the most important feature.
    groups
        A column, or one value per row, naming rows that are resampled together. By default an unused day or
        date column; False for single rows.
    time
        A column, or one value per row, with the date or the day number of each row. By default a day or date column;
        False for none.
    offset
        A column, or one value per row, that the model was trained to start from: XGBoost's ``base_margin``, LightGBM's
        ``init_score`` or CatBoost's ``baseline``. Several classes take one each. False says that there was none.
    linked
        Columns that move as one feature, such as ``{"hour": ["hour_sin", "hour_cos"]}``. By default dummies, waves and
        functions of another column are found on the rows; False for none.
    protected
        Columns by whose groups `fairness` compares the model; or one value per row, or a frame or mapping of those.
        They need not be inputs.
    require
        Acceptance criteria on the metrics of `performance`, such as ``{"auc": ">= 0.80"}``.
    baseline
        Today's practice, to be beaten: a column, or one value per row, of predictions, classes, yes/no decisions or
        probabilities of the positive class. It may have gaps.
    positive
        The class that calls for action. With several classes, that one is judged against the rest.
    objective
        What the score of a model with a custom objective means: "binary" (log-odds), "probability", "multiclass",
        "regression", or "poisson" or "gamma" (the logarithm of the mean).
    labels
        Readers' names for columns, classes, the action and the rows: `Labels`, or a mapping like it.
    random_state, n_jobs
        The seed of every shuffle and sample, and the number of threads (all cores by default).

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> model = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y)
    >>> Explainer(model, X, y).performance().metrics["accuracy"]
    0.96
    """

    def __init__(
        self,
        model: object,
        X: Any,
        y: Any = None,
        *,
        train: Any = None,
        validation: Any = None,
        sample_weight: Any = None,
        offset: Any = None,
        costs: Costs | None = None,
        threshold: float | None = None,
        capacity: float | None = None,
        metrics: str | Sequence[str] | Mapping[str, Any] | None = None,
        by: str | int | None = None,
        groups: Any = None,
        time: Any = None,
        linked: Mapping[str, Sequence[str]] | bool | None = None,
        protected: Any = None,
        require: Mapping[str, str | Sequence[str]] | None = None,
        baseline: Any = None,
        positive: object = None,
        objective: str | None = None,
        labels: Labels | Mapping[str, Any] | None = None,
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        options = Options(
            train=train,
            validation=validation,
            sample_weight=sample_weight,
            offset=offset,
            costs=costs,
            threshold=threshold,
            capacity=capacity,
            metrics=metrics,
            by=by,
            groups=groups,
            time=time,
            linked=linked,
            protected=protected,
            require=require,
            baseline=baseline,
            positive=positive,
            objective=objective,
            labels=labels,
            random_state=random_state,
            n_jobs=n_jobs,
        )
        self._hold(bind(model, X, y, options, display))

    @classmethod
    def from_cv(cls, results: Mapping[str, Any], X: Any, y: Any, **options: Unpack[ExplainerKeywords]) -> "Explainer":
        """Judge and explain each row by the model of the fold that never saw it.

        What needs one model, such as `tree`, `diagnostics`, `score` or a new case, is refused.

        Parameters
        ----------
        results
            What ``cross_validate(model, X, y, return_estimator=True, return_indices=True)`` gave. No row may be
            tested twice. Rows that are never tested, such as the first of a time series, are left out.
        X, y
            The same rows and outcomes, in the same order. `X` may have further columns, and `y` may name one.
        **options
            Those of `Explainer`, except `train` and `validation`.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from sklearn.model_selection import cross_validate
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> model = DecisionTreeClassifier(max_depth=2, random_state=0)
        >>> results = cross_validate(model, X, y, return_estimator=True, return_indices=True)
        >>> Explainer.from_cv(results, X, y).folds().metrics["n"].tolist()
        [30, 30, 30, 30, 30]
        """
        # Binding refuses the last two, and says why.
        known_keys(options, [*ExplainerKeywords.__annotations__, "train", "validation"], what="option")
        explainer = cls.__new__(cls)
        explainer._hold(bind_folds(results, X, y, Options(**options), display))
        return explainer

    def _hold(self, bound: BoundModel) -> None:
        self._bound = bound
        # Remembered results refer back to the model and its rows, which would then wait for a full collection.
        weakref.finalize(self, self._bound.memo.clear)

    def __repr__(self) -> str:
        bound = self._bound
        return f"<Explainer of {bound.model.name}: {len(bound.data.frame):,} rows, {len(bound.features)} features>"

    @property
    def features(self) -> tuple[str, ...]:
        """The source columns that the model reads, with each set of linked ones as one."""
        return self._bound.features

    @property
    def linked(self) -> dict[str, tuple[str, ...]]:
        """For each feature that stands for other columns, those columns."""
        return dict(self._bound.model.linkage.members)

    @property
    def threshold(self) -> float | None:
        """The threshold in force; None for regression, and for several classes without `positive`."""
        return None if self._bound.problem.threshold is None else self._bound.problem.threshold.value

    @property
    def flagged(self) -> Flags | None:
        """Which rows reach the threshold in force; None where there is none."""
        return None if self.threshold is None else self._bound.problem.decide(self._bound.rows.scores) == 1

    def performance(self) -> Performance:
        """Metrics with intervals, and the confusion matrix."""
        return performance(self._bound.judged)

    def folds(self) -> Folds:
        """The metrics and importance in each fold, for an explainer made by `from_cv`."""
        return fold_results(self._bound)

    def baselines(self) -> Baselines:
        """The model beside always and never acting (or the mean) and a small look-up table."""
        return model_baselines(self._bound)

    def lift(self, *, output: object = None) -> Lift:
        """Gains and lift by tenth of the score, highest first.

        Parameters
        ----------
        output
            The class or target. It is needed with several classes and no `positive`.
        """
        if output is None and self._bound.task.kind == "multiclass":
            raise InputError("Lift is about one class. Name it with output=.")
        return lift(self._bound.judged, self._output(output) or 0)

    def actual_over_expected(self, by: str | Sequence[str] | None = None) -> ActualOverExpected:
        """Outcomes over predictions in regression: overall, by tenth, and by columns.

        Parameters
        ----------
        by
            One column or several. By default the main features.
        """
        named = None if by is None else tuple(map(self._column, [by] if isinstance(by, str) else by))
        return actual_over_expected(self._bound.judged, ratio_columns(self._bound) if named is None else named)

    def requirements(self) -> Requirements:
        """Whether each criterion in `require` is met, not met, or too uncertain to tell."""
        if not self._bound.problem.requirements:
            raise InputError('No requirements were given. Pass them to Explainer, as in require={"auc": ">= 0.80"}.')
        return model_requirements(self._bound)

    def fairness(self, *, output: object = None) -> Fairness:
        """Rates and errors within each `protected` group. It gives no legal or ethical clearance.

        Parameters
        ----------
        output
            The class or target. By default the commonest class, or the first target.
        """
        if not self._bound.problem.protected:
            raise InputError('No protected columns were given. Pass them to Explainer, as in protected=["sex"].')
        return model_fairness(self._bound, self._output(output))

    def monotonicity(self, *, output: object = None) -> Monotonicity:
        """Whether the prediction ever turns back as a numeric feature rises.

        Parameters
        ----------
        output
            The class or target. By default the commonest class, or the first target.
        """
        position = self._output(output)
        return monotonicity(self._bound, self._bound.problem.main_outputs(1)[0] if position is None else position)

    def shap(self, X: Any = None, *, background: Any = None) -> Shap:
        """SHAP values, with each source column as one feature.

        Parameters
        ----------
        X
            The rows to explain. By default those being judged.
        background
            Reference rows, for interventional values against every one of them. Without any, the values of a sum of
            trees are path-dependent.
        """
        if X is None and background is None:
            return shap_of_rows(self._bound)
        reference = None if background is None else self._table(background, "background")
        found = shap(self._bound, self._table(X, "X"), background=reference)
        return replace(found, weight=self._bound.data.weight) if X is None else found

    def interactions(self, X: Any = None) -> Interactions:
        """SHAP interaction values.

        Parameters
        ----------
        X
            The rows to explain. By default those being judged.
        """
        if X is None:
            return interactions_of_rows(self._bound)
        return interactions(self._bound, self._table(X, "X"))

    def permutation_importance(self, *, n_repeats: int = N_REPEATS) -> PermutationImportance:
        """How much the loss rises when each feature is shuffled. Importance is not causal.

        Parameters
        ----------
        n_repeats
            The number of shuffles of each feature.
        """
        return permutation_importance(self._bound, whole_number("n_repeats", n_repeats))

    def profile(
        self, feature: str | int | None = None, *, split: str | None = None, grid: Iterable[Any] | None = None
    ) -> Profile:
        """Partial dependence: the mean prediction as one feature takes each of its values.

        Parameters
        ----------
        feature
            Its name or position. By default `by`, or else the most important feature.
        split
            A column whose groups each get a curve.
        grid
            The values to try. By default the feature's own, or round quantiles of them.
        """
        bound = self._bound
        if feature is None:
            by = by_column(bound)
            feature = by if by in bound.features or bound.problem.by else leading_feature(bound)
        name = bound.columns.feature_name(feature)
        points = None if grid is None else feature_grid(bound, feature, grid)
        return profile(bound, name, split=None if split is None else self._column(split), grid=points)

    def errors(self, by: str | int | None = None, *, split: str | None = None, output: object = None) -> Errors:
        """Predicted against observed, and the loss, within each value or range of a column.

        Parameters
        ----------
        by
            Any column of `X`. By default the explainer's `by`.
        split
            A second column, whose groups are taken apart.
        output
            One class or target.
        """
        name = by_column(self._bound) if by is None else self._column(by)
        second = None if split is None else self._column(split)
        return errors(self._bound.judged, name, split=second, output=self._output(output))

    def slices(self) -> Slices:
        """Segments of one or two conditions, time included, where the predictions are really off."""
        return find_slices(self._bound.judged)

    def over_time(self, *, output: object = None) -> OverTime:
        """Predicted against observed by calendar period.

        Parameters
        ----------
        output
            One class or target.
        """
        return over_time(self._bound.judged, self._output(output))

    def rules(self, *, max_rules: int | None = None, max_conditions: int = 4) -> Rules:
        """Every leaf of one tree, or a few short rules that say what an ensemble decides.

        Parameters
        ----------
        max_rules
            By default ten for an ensemble, and all for one tree.
        max_conditions
            The most conditions in one of an ensemble's rules.
        """
        return find_rules(self._bound, max_rules=max_rules, max_conditions=max_conditions)

    def tree(self, index: int = 0, *, max_depth: int | None = 3) -> TreeView:
        """One of the model's trees.

        Parameters
        ----------
        index
            Its position in the model.
        max_depth
            The depth at which it is cut; None for the whole tree.
        """
        return view_tree(self._one_model("Drawing a tree"), index, max_depth=max_depth)

    def summary_tree(self, *, max_depth: int = 3) -> TreeView:
        """One small tree that imitates the whole model, with its agreement.

        Parameters
        ----------
        max_depth
            Its greatest depth.
        """
        return summary_tree(self._bound, max_depth=max_depth)

    def stability(self) -> Stability:
        """How far each feature and the score have shifted from `train`, and what that did to the mean prediction."""
        return stability(self._one_model("Measuring stability"))

    def checks(self) -> Checks:
        """Findings that a reader should know before trusting the model."""
        return run_checks(self._bound)

    def diagnostics(self) -> Diagnostics:
        """Pruning, out-of-bag, staged-loss and tuning curves, as far as they apply."""
        return diagnose(self._one_model("Diagnosing training"))

    def trace(
        self,
        row: object = None,
        *,
        where: Mapping[str, Any] | None = None,
        inputs: Any = None,
        fixed: Sequence[str] = (),
        output: object = None,
        direction: str = "both",
    ) -> Trace:
        """One prediction, end to end.

        Parameters
        ----------
        row, where
            An index label, or column values that pick exactly one row.
        inputs
            A new case; or, beside `row` or `where`, changes to that row.
        fixed
            Inputs that the search for what would change the decision leaves alone.
        output
            The class or target to explain. By default the likeliest class, or the first target.
        direction
            Which contributions count as `reasons`: "both", "up", "down", or "decision" for those that point toward it.
        """
        bound = self._bound
        pointing = as_direction(direction, bound.task)
        names = bound.columns.feature_names(fixed)
        found = trace(bound, select_case(bound, row, where, inputs), fixed=names, output=self._output(output))
        return replace(found, direction=pointing)

    def report(self, *, lang: str = "en", **options: Unpack[ReportKeywords]) -> "Report":
        """The whole report, to `save` as HTML, PDF, Word, Excel or JSON.

        Any text may be a mapping from language to text.

        Parameters
        ----------
        lang
            "en" or "es", with an optional region for number formats, such as "es_MX".
        title, purpose, author, notes
            The author's words on page one. `notes` is one text or several.
        date, version, approver
            For the appendix. None is filled in by default, so that the same inputs give the same report.
        logo
            A PNG, JPEG or SVG file, embedded in the report.
        accent
            The colour of headings and rules, as "#rrggbb". Colours in figures keep their meanings.
        paper
            "A4" or "Letter".
        sections
            Those to keep, of summary, performance, importance, profiles, errors, fairness, rules, cases and
            appendix.
        extra
            The author's own sections: a list of `Section`.
        templates
            A folder whose files take the place of ours with the same name.
        cases
            Real rows to show: "examples", or a list of index labels, `where` mappings and "examples".
            By default the report holds one constructed case and no real row.
        fixed
            Inputs that the cases' what-ifs leave alone.
        direction
            The direction of the reasons of the cases, as in `trace`.
        progress
            Whether to show a progress bar on standard error.

        Examples
        --------
        >>> from sklearn.datasets import load_iris
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> X, y = load_iris(return_X_y=True, as_frame=True)
        >>> ex = Explainer(DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y), X, y)
        >>> ex.report(title="Irises", sections=["performance"]).to_dict()["performance"]["metrics"]["accuracy"]
        0.96
        """
        from explain.report.assembly import model_report

        return model_report(self._bound, lang=lang, **options)

    def score(self, X: Any = None, **options: Unpack[ScoreKeywords]) -> Any:
        """Predictions with reasons, at this explainer's threshold and with its labels.

        The result is that of `explain.score`.

        Parameters
        ----------
        X
            A frame, an array, a path or a Dask DataFrame. By default the rows being judged.
        **options
            As for `explain.score`.
        """
        from explain.scoring import score_bound

        return score_bound(self._one_model("Scoring"), X, **options)

    def serve(self, *, port: int = 0, lang: str = "en", fixed: Sequence[str] = (), open_browser: bool = True) -> None:
        """Browse the rows and their traces on this computer only, until interrupted. It needs the `serve` extra.

        Parameters
        ----------
        port
            By default a free one.
        lang
            The language of the pages.
        fixed
            Inputs that the what-ifs leave alone.
        open_browser
            Whether to open the address, besides printing it.
        """
        from explain.browser import serve

        names = self._bound.columns.feature_names(fixed)
        serve(self._bound, port=port, lang=lang, fixed=names, open_browser=open_browser)

    def _one_model(self, what: str) -> BoundModel:
        if self._bound.folds:
            raise needs_one_model(what)
        return self._bound

    def _table(self, X: Any, name: str) -> pd.DataFrame:
        frame = self._bound.data.frame if X is None else self._bound.model.table(X)
        if not len(frame):
            raise InputError(f"{name} has no rows. Give at least one.")
        return frame

    def _column(self, name: str | int) -> str:
        by_position = isinstance(name, int | np.integer) and str(name) not in self._bound.data.frame.columns
        return self._bound.columns.feature_name(name) if by_position else self._bound.columns.describe(str(name)).name

    def _output(self, output: object) -> int | None:
        return None if output is None else self._bound.task.output_position(output)


def compare(explainers: Mapping[str, Explainer], *, margin: float | None = None) -> Comparison:
    """Compare models that are judged on the same rows, each at its own threshold.

    Parameters
    ----------
    explainers
        From two to eight, by name. Of two, the first is taken as the old model and the second as the new one.
    margin
        How much worse the new model may be on the deciding metric, as a share of the old one's figure: 0.02 for 2%.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.tree import DecisionTreeRegressor
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> trees = {f"depth {d}": DecisionTreeRegressor(max_depth=d, random_state=0) for d in (2, 20)}
    >>> compare({name: Explainer(t.fit(X[:200], y[:200]), X[200:], y[200:]) for name, t in trees.items()}).winner
    'depth 2'
    """
    if not isinstance(explainers, Mapping) or not all(isinstance(e, Explainer) for e in explainers.values()):
        raise InputError('compare needs named explainers. Pass {"Forest": Explainer(...), "Tree": Explainer(...)}.')
    models = paired({str(name): entry._bound for name, entry in explainers.items()})
    result = compare_models(models, margin)
    return replace(result, problem=replace(result.problem, display=partial(display, models=models)))
