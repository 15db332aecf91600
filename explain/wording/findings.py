"""The checks' findings as sentences: the evidence, then what to do."""

from explain.checks.finding import Finding
from explain.evaluation.metrics import main_metric
from explain.wording.language import decimals_for
from explain.wording.sign_off import gap_sentence, practice_sentence, requirement_text
from explain.wording.words import Words


def finding_text(w: Words, finding: Finding) -> str:
    key = f"check.{finding.code}.{finding.variant}"
    count = len(finding.evidence.get("requirements", finding.features)) or 1
    return w(key, count, features=w.columns.names(finding.features), **_evidence(w, finding))


def _evidence(w: Words, finding: Finding) -> dict[str, str]:
    evidence = finding.evidence
    fields = {name: w.percent(evidence[name]) for name in ("share", "elsewhere") if name in evidence}
    fields |= {name: w.count(evidence[name]) for name in ("count", "rank") if name in evidence}
    match finding.code:
        case "evaluated-on-training-rows" | "possible-leakage" if "outcome" in evidence:
            is_amount = w.task.kind == "regression"
            name = "" if is_amount else w.outputs.class_name(evidence["outcome"], w)
            fields["outcome"] = w(f"leak.amount.{evidence['outcome']}") if is_amount else w("noun.quoted", name=name)
        case "drift" if "psi" in evidence:
            fields["psi"] = w.fixed(evidence["psi"], 2)
        case "requirement-not-met":
            fields["entries"] = " ".join(requirement_text(w, entry) for entry in evidence["requirements"])
        case "unequal-by-group":
            fields["gap"] = gap_sentence(w, evidence["column"], evidence["measure"], evidence["output"])
        case "outside-training-range":
            column = finding.features[0]
            fields["values"] = w.join(w.columns.value(column, value) for value in evidence.get("values", ()))
            fields |= {
                end: w.columns.point(column, evidence[end], digits=3) for end in ("low", "high") if end in evidence
            }
        case "few-cases" if "decision" in evidence:
            fields["outcome"] = w("noun.quoted", name=w.outputs.outcome(evidence["decision"]))
        case "drift" if "output" in evidence:
            fields["output"] = w.outputs.quoted(evidence["output"])
            fields |= {when: w.outputs.level(evidence[when], evidence["output"]) for when in ("before", "after")}
        case "overfit":
            fields |= {when: w.percent(evidence[when]) for when in ("before", "after")}
            fields["r2"] = w.fixed(evidence["after"], 2)
        case "miscalibrated":
            fields |= {side: w.outputs.level(evidence[side], evidence["output"]) for side in ("observed", "predicted")}
            if finding.variant == "quantile":
                fields |= {"share": w.percent(evidence["observed"]), "aim": w.exact_percent(evidence["predicted"])}
        case "no-better-than-baseline" if "practice" in evidence:
            fields["comparison"] = practice_sentence(w, evidence["practice"])
        case "no-better-than-baseline":
            fields |= {side: w.number(evidence[side]) for side in ("model", "baseline")}
            fields |= {"measure": w(f"measure.{measure(w)}"), "simple": w(f"baseline.{evidence['kind']}.inline")}
        case "related-features":
            decimals = 2 if "association" in evidence else decimals_for(*evidence.values(), digits=2)
            fields |= {name: w.fixed(value, decimals) for name, value in evidence.items()}
    return fields


def measure(w: Words) -> str:
    """What a model and its baselines are compared on."""
    return main_metric(w.task) if w.task.kind == "regression" else "cost" if w.problem.costs else "errors"
