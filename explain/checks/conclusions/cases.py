"""Which rules and which single cases does a report show?"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from explain.checks.conclusions.errors import shown_with_errors
from explain.checks.conclusions.profiles import profile_conclusions
from explain.errors import InputError
from explain.explanation.bound_model import BoundModel
from explain.explanation.cases import Case, example_cases, select_case, typical_case
from explain.explanation.pooling import shareable_trace
from explain.explanation.reasons import as_direction
from explain.explanation.rules import Rules, TreeView, find_rules, is_single_tree, summary_tree, view_tree
from explain.explanation.trace import Trace, trace

MOST_CASES = 100


def rules_and_tree(bound: BoundModel) -> tuple[Rules, TreeView]:
    return _with_safe_outcomes(bound, find_rules(bound)), view_tree(bound) if is_single_tree(bound) else summary_tree(
        bound
    )


def _with_safe_outcomes(bound: BoundModel, rules: Rules) -> Rules:
    """Without the outcomes under any rule that, with the report's other tables, would reveal a few rows'."""
    if not bound.problem.has_outcomes:
        return rules
    profiles = profile_conclusions(bound)
    disclosure = shown_with_errors(bound) if profiles is None else profiles.disclosure
    every, kept = [*rules.rules, *filter(None, [rules.default])], []
    # Flags overlap, so each is a table of its own.
    for table in [[rule] for rule in every] if rules.kind == "flags" else [every]:
        cells = np.repeat(np.arange(len(table)), [len(rule.judged) for rule in table])
        disclosure, is_shown = disclosure.showing(np.concatenate([rule.judged for rule in table]), cells, len(table))
        kept += [
            rule if shown else replace(rule, observed=rule.observed * np.nan, hit_rate=None)
            for rule, shown in zip(table, is_shown, strict=True)
        ]
    return replace(rules, rules=tuple(kept[: len(rules)]), default=rules.default and kept[-1])


def traced_cases(bound: BoundModel, wanted: Iterable[Any], fixed: Iterable[str], direction: str) -> list[Trace]:
    """The cases that the author asks for, or else a constructed one."""
    names, pointing = bound.columns.feature_names(fixed), as_direction(direction, bound.task)
    traces = (
        replace(trace(bound, case, fixed=names), direction=pointing) for case in _chosen_cases(bound, list(wanted))
    )
    return list(filter(None, (shareable_trace(bound, t) if t.case.kind == "typical" else t for t in traces)))


def _chosen_cases(bound: BoundModel, wanted: list[Any]) -> list[Case]:
    if len(wanted) > MOST_CASES:
        raise InputError(f"cases names {len(wanted):,} rows, and the limit is {MOST_CASES}. Use score() for many.")
    cases = []
    for entry in wanted:
        if isinstance(entry, str) and entry == "examples":
            cases += example_cases(bound)
        elif isinstance(entry, dict):
            cases.append(select_case(bound, where=entry))
        else:
            cases.append(select_case(bound, entry))
    return cases or list(filter(None, [typical_case(bound)]))
