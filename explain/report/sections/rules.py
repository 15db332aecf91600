"""Which rules does it follow?"""

from collections.abc import Collection
from functools import partial

import numpy as np

from explain.evaluation.resampling import Estimate
from explain.explanation.rules import Rule, Rules, TreeView
from explain.figures.bars import Bar, bar_chart
from explain.figures.tree import tree_chart, tree_graph
from explain.inputs.bins import SMALLEST_SHOWN
from explain.report.blocks import Block, Chapter, Exhibit, Field, Paragraph, Table, notes
from explain.report.sections.rule_grid import condition_fields
from explain.report.sections.shared import not_shown
from explain.wording.conditions import conditions_text, question_text
from explain.wording.language import NO_FIGURE
from explain.wording.trees import node_lines
from explain.wording.words import Words

_MOST_LEAVES = 16
_MOST_IN_DATA = 2000


def rules_section(w: Words, rules: Rules, view: TreeView) -> Chapter:
    names = ("kind", "fidelity", "fidelity_flagged", "fidelity_unflagged", "n_held_out", "n_leaves")
    data = {name: getattr(rules, name) for name in names} | {"tree_agreement": view.agreement}
    data |= {f"tree_{name}": getattr(view, name) for name in ("agreement_flagged", "agreement_unflagged")}
    listed = [rules[position] for position in shown_rules(w, rules, _MOST_IN_DATA)]
    when = Field("when", "", [conditions_text(w, rule.conditions) for rule in listed])
    data["rules"] = Table("rules", [when, *_rule_figures(w, listed)]).records
    return Chapter("rules", w("section.rules"), [*rule_blocks(w, rules, _MOST_LEAVES), *tree_blocks(w, view)], data)


def rule_blocks(w: Words, rules: Rules, most: int | None = None) -> list[Block]:
    shown = shown_rules(w, rules, most)
    if not shown:
        return [Paragraph(w("rules.too-small" if len(rules) else "rules.none"))]
    return [
        _grid(w, rules, shown),
        *notes(not_shown(w, "leaves", len(shown), len(rules)), *_agreement_notes(w, rules)),
    ]


def _grid(w: Words, rules: Rules, shown: list[int]) -> Table:
    listed = [rules[position] for position in shown] + list(filter(None, [rules.default]))
    numbers, n_default = [str(position + 1) for position in shown], len(listed) - len(shown)
    sentences = [conditions_text(w, rule.conditions) for rule in listed[: len(shown)]]
    figures = _rule_figures(w, listed)
    in_data = [
        Field("number", "", numbers + [""] * n_default),
        Field("when", "", sentences + [w("rules.otherwise")] * n_default),
        *figures,
    ]
    if figures[-1].key == "interval":
        figures[-2:] = [Field("hit_rate", w("rules.column.right"), figures[-1].values, partial(_rate_text, w))]
    number = Field("number", w("column.rule"), numbers + [w("rules.default")] * n_default)
    conditions = condition_fields(w, listed, [number, *figures])
    note = [w("rules.how.grid"), w(f"rules.how.{rules.kind}")]
    note += [w("rules.how.bars")] if any(any(entry.bars) for entry in conditions) else []
    note.append(w(f"rules.{'counted' if rules.kind == 'leaves' else 'held-out'}", count=w.rows(rules.n_held_out)))
    return Table("rules", [number, *conditions, *figures], _rules_title(w, rules), " ".join(note), in_data, "rules")


def _rate_text(w: Words, rate: Estimate | None) -> str:
    if rate is None:
        return NO_FIGURE
    interval = w.span(w.percent(rate.low), w.percent(rate.high))
    return w.percent(rate.value) + ("" if interval == NO_FIGURE else f"\n({interval})")


def shown_rules(w: Words, rules: Rules, most: int | None) -> list[int]:
    """All of an ensemble's rules; of a tree's leaves, the largest, and none that points to a few rows."""
    if rules.kind != "leaves":
        return list(range(len(rules)))
    sizes = np.array([rule.n if rule.n_train is None else rule.n_train for rule in rules])
    largest = np.argsort(-sizes, kind="stable")[:most]
    return sorted(largest[sizes[largest] >= SMALLEST_SHOWN * w.discreet].tolist())


def coverage_exhibit(w: Words, rules: Rules) -> Exhibit:
    listed = [rules[position] for position in shown_rules(w, rules, 20)] + list(filter(None, [rules.default]))
    names = [
        conditions_text(w, rule.conditions) if rule is not rules.default else w("rules.otherwise") for rule in listed
    ]
    bars = [Bar(name, rule.coverage, w.percent(rule.coverage)) for name, rule in zip(names, listed, strict=True)]
    table = Table("rules", [Field("when", w("column.when"), names), *_rule_figures(w, listed)])
    return Exhibit(_rules_title(w, rules), "", table, lambda: bar_chart(w, bars, w("column.coverage"), factor=100))


def rule_outcome(w: Words, rule: Rule) -> str:
    return w.outputs.level(rule.prediction[0]) if rule.decision is None else w.outputs.decision(rule.decision)


def tree_blocks(w: Words, view: TreeView, path: Collection[int] = (), steps: Table | None = None) -> list[Block]:
    """With a `path`, `steps` lists it, and gives the drawing its title."""
    title = _tree_title(w, view) if steps is None else steps.title
    # Without training rows, some of the given ones are held out to judge a summary tree.
    counted = "part" if (view.kind, view.counted_on) == ("summary", "given") else view.counted_on
    note = " ".join([w("tree.how.path" if path else "tree.how"), w(f"tree.counted.{counted}")])
    if view.kind in ("summary", "step"):
        note += " " + w(f"tree.how.{view.kind}")
    if view.kind == "summary" and w.task.classes:
        note += " " + w("tree.how.commonest")
    if len(view.nodes) == 1 and view.kind == "summary":
        return []
    fields = [
        Field("node", w("column.node"), range(len(view.nodes)), w.count),
        Field(
            "question", w("column.question"), [question_text(w, n.question) if n.question else "" for n in view.nodes]
        ),
        *(
            Field(side, w(f"column.if-{side}"), [getattr(n, side) for n in view.nodes], _node_number)
            for side in ("yes", "no")
        ),
        Field("outcome", w("column.outcome"), [", ".join(node_lines(w, view, node)) for node in view.nodes]),
    ]
    key = _tree_key(w, view) if steps is None else []
    return [Exhibit(title, note, steps or Table("tree", fields), lambda: tree_chart(tree_graph(w, view, path), key))]


def _tree_key(w: Words, view: TreeView) -> list[tuple[int | None, str]]:
    if view.agreement_flagged is not None and view.agreement_unflagged is not None:
        return [
            (1, w("tree.key.flagged", share=w.percent(view.agreement_flagged))),
            (0, w("tree.key.unflagged", share=w.percent(view.agreement_unflagged))),
        ]
    if view.agreement is None or np.isnan(view.agreement):
        return []
    return [(None, w("tree.key.agreement", share=w.percent(max(0.0, view.agreement))))]


def _node_number(position: int | None) -> str:
    return "" if position is None else str(position)


def _tree_title(w: Words, view: TreeView) -> str:
    if view.agreement_flagged is not None and view.agreement_unflagged is not None:
        shares = {"flagged": w.percent(view.agreement_flagged), "unflagged": w.percent(view.agreement_unflagged)}
        return w("tree.title.summary.apart", **shares)
    if view.kind == "summary":
        agreement = w.percent(max(0.0, view.agreement) if view.agreement is not None else np.nan)
        return w(f"tree.title.summary.{'values' if w.task.kind == 'regression' else 'decisions'}", agreement=agreement)
    if view.kind != "whole":
        return w("tree.title.one-of-many", number=w.count((view.index or 0) + 1), total=w.count(view.n_trees))
    first = view.nodes[0].question
    return w("tree.title.leaf") if first is None else w("tree.title.whole", feature=w.columns.name(first.feature))


def _rules_title(w: Words, rules: Rules) -> str:
    if rules.is_complete:
        return w("rules.title.complete", len(rules))
    kind = "values" if w.task.kind == "regression" else "decisions"
    return w(f"rules.title.{kind}", len(rules), agreement=w.percent(max(rules.fidelity, 0.0)))


def _agreement_notes(w: Words, rules: Rules) -> list[str]:
    if rules.is_complete:
        return []
    sentences, overall = [w("rules.approximate")], w.percent(max(rules.fidelity, 0.0))
    if rules.fidelity_flagged is not None and rules.fidelity_unflagged is not None:
        shares = {"flagged": w.percent(rules.fidelity_flagged), "unflagged": w.percent(rules.fidelity_unflagged)}
        sentences.append(w("rules.agreement-apart", overall=overall, **shares))
    else:
        sentences.append(w("tree.key.agreement", share=overall) + ".")
    return sentences + ([w("rules.rough")] if rules.is_rough else [])


def _rule_figures(w: Words, rules: list[Rule]) -> list[Field]:
    has_enough = [rule.n >= (SMALLEST_SHOWN if w.discreet else 1) for rule in rules]
    heading = w("column.predicted") if w.task.kind == "regression" else w("column.decision")
    levels = [rule.prediction[0] for rule in rules] if w.task.kind == "regression" else []
    fields = [
        Field("then", heading, [rule_outcome(w, rule) for rule in rules], str if levels else None, numbers=levels),
        Field("coverage", w("column.coverage"), [rule.coverage for rule in rules], w.percent),
    ]
    if not w.problem.has_outcomes:
        return fields
    if w.task.kind == "regression":
        observed = [rule.observed[0] if enough else np.nan for rule, enough in zip(rules, has_enough, strict=True)]
        return [*fields, Field("observed", w("column.observed"), observed, w.outputs.level)]
    rates = [rule.hit_rate if enough else None for rule, enough in zip(rules, has_enough, strict=True)]
    return [
        *fields,
        Field("hit_rate", w("column.right"), [rate.value if rate else np.nan for rate in rates], w.percent),
        Field(
            "interval",
            w("column.interval"),
            rates,
            lambda r: w.span(w.percent(r.low), w.percent(r.high)) if r else NO_FIGURE,
        ),
    ]
