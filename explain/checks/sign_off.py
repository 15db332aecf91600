"""Checks that the user asks for, with `require` and `protected`."""

from collections.abc import Iterator

from explain.checks.finding import Finding
from explain.evaluation.disclosure import Disclosure
from explain.evaluation.fairness import Fairness, fairness
from explain.evaluation.predictions import Predictions
from explain.evaluation.problem import Problem
from explain.evaluation.requirements import STATUSES, Requirements, requirements
from explain.explanation.bound_model import BoundModel


def not_asked(problem: Problem) -> dict[str, str]:
    """The codes of the checks whose option was not given, with its name."""
    needs = (
        ("requirement-not-met", "require", problem.requirements),
        ("unequal-by-group", "protected", problem.protected),
    )
    return {code: option for code, option, given in needs if not given}


def model_requirements(bound: BoundModel) -> Requirements:
    return requirements(_measured(bound))


def model_fairness(bound: BoundModel, output: int | None = None) -> Fairness:
    return fairness(_measured(bound), bound.problem.main_outputs(1)[0] if output is None else output)


def fairness_by_output(bound: BoundModel) -> list[Fairness]:
    """For the first targets, or the commonest classes; empty without protected columns."""
    return [model_fairness(bound, output) for output in bound.problem.main_outputs() if bound.problem.protected]


def shown_with_groups(bound: BoundModel) -> Disclosure:
    """The overall outcome, and that of each protected group."""
    return model_fairness(bound).disclosure if bound.problem.protected else Disclosure.of_total(bound.data.has_outcome)


def requirement_not_met(bound: BoundModel) -> Iterator[Finding]:
    """A criterion is a gate, so one that cannot be shown to be met is as serious as one that is missed."""
    for status in STATUSES[:-1]:
        if entries := tuple(entry for entry in model_requirements(bound).entries if entry.status == status):
            yield Finding(bound.problem, "requirement-not-met", status, "serious", (), {"requirements": entries})


def unequal_by_group(bound: BoundModel) -> Iterator[Finding]:
    """One finding for each protected column, on the first measure that differs."""
    results = fairness_by_output(bound)
    for position, name in enumerate(bound.problem.protected):
        if result := next((found for found in results if found.columns[position].unequal), None):
            column = result.columns[position]
            evidence = {"column": column, "measure": next(iter(column.unequal)), "output": result.output}
            yield Finding(bound.problem, "unequal-by-group", "gap", "warning", (name,), evidence)


def are_groups_compared(bound: BoundModel) -> bool:
    return all(column.is_tested for result in fairness_by_output(bound) for column in result.columns)


def _measured(bound: BoundModel) -> Predictions:
    return bound.judged if bound.problem.has_outcomes else bound.rows.where(bound.rows.weight > 0)
