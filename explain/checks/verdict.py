"""Whether to use the model, with what care, and what to do next."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from explain.checks import leakage
from explain.checks.finding import SEVERITIES, Finding
from explain.checks.run import Checks
from explain.evaluation.baselines import Baselines
from explain.evaluation.comparison import Comparison
from explain.evaluation.slices import Segment

Level = Literal["trial", "care", "unknown", "stop"]
"""The best is a trial, since no report on past data clears a model for use."""

_BASELINE = "no-better-than-baseline"
_MOST_STEPS = 3


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the verdict follows from.

    Attributes
    ----------
    baselines
        None where nothing can be judged.
    is_off
        Whether predictions were found to be off anywhere, in a confirmed fault or at single values.
    untested
        Of "training", "segments", "practice", "later" and "groups", what the inputs gave no way to test.
    """

    checks: Checks
    baselines: Baselines | None = None
    faults: tuple[Segment, ...] = ()
    is_off: bool = False
    untested: tuple[str, ...] = ()

    def found(self, *codes: str, variants: tuple[str, ...] = (), serious: bool = False) -> Finding | None:
        """The gravest such finding that is more than a note."""
        grades = SEVERITIES[2 if serious else 1 :]
        matches = (f for f in self.checks if f.code in codes and f.severity in grades)
        return next((f for f in matches if not variants or f.variant in variants), None)

    def beside(self, rival: Literal["best_constant", "table", "practice"]) -> str:
        """How the model does beside a rival, or "" without one."""
        entry = getattr(self.baselines, rival, None)
        return "" if entry is None else str(entry.verdict)


@dataclass(frozen=True, eq=False)
class Step:
    """Something to do, with the finding or the fault that calls for it."""

    code: str
    finding: Finding | None = None
    fault: Segment | None = None


@dataclass(frozen=True, eq=False)
class Verdict:
    """`findings` are the warnings and worse, the one that decides the `case` first."""

    case: str
    level: Level
    findings: tuple[Finding, ...]
    faults: tuple[Segment, ...]
    untested: tuple[str, ...]
    steps: tuple[Step, ...]


_CASES: dict[str, tuple[Level, Callable[[Evidence], object]]] = {
    "not-judgeable": ("unknown", lambda e: not e.checks.problem.task.objective.is_judgeable),
    "no-outcomes": ("unknown", lambda e: e.baselines is None),
    "flattered": ("stop", lambda e: e.found(*leakage.CODES[:2], serious=True)),
    "leak": ("stop", lambda e: e.found("possible-leakage", serious=True)),
    "requirement-missed": ("stop", lambda e: e.found("requirement-not-met", variants=("not-met",))),
    "too-few": ("unknown", lambda e: e.found("few-cases", serious=True) or e.beside("best_constant") == "untested"),
    "behind-practice": ("stop", lambda e: e.found(_BASELINE, variants=("practice",), serious=True)),
    "useless": ("stop", lambda e: e.found(_BASELINE, variants=("constant", "worse"))),
    "behind-table": ("stop", lambda e: e.found(_BASELINE, variants=("table-ahead",))),
    "costly-decisions": ("stop", lambda e: e.found(_BASELINE, serious=True)),
    "requirement-open": ("unknown", lambda e: e.found("requirement-not-met")),
    "weak-decisions": ("care", lambda e: e.found(_BASELINE, variants=("threshold", "likeliest", "table-threshold"))),
    "unproven": ("unknown", lambda e: e.found(_BASELINE, variants=("unclear",)) or not _beats(e, "best_constant")),
    "like-practice": ("unknown", lambda e: e.found(_BASELINE, variants=("practice",))),
    "table-ahead": ("care", lambda e: e.beside("table").endswith("worse")),
    "beats-practice": ("trial", lambda e: e.beside("practice") == "better"),
    "edges-practice": ("trial", lambda e: e.beside("practice") == "slightly-better"),
    "like-table": ("trial", lambda e: e.beside("table") and not _beats(e, "table")),
    "edges-simple": ("trial", lambda e: "slightly-better" in (e.beside("best_constant"), e.beside("table"))),
    "beats-simple": ("trial", lambda e: True),
}
"""The first case that holds decides. Results that cannot be trusted come before anything that they show."""


def _beats(evidence: Evidence, rival: Literal["best_constant", "table"]) -> bool:
    return evidence.beside(rival).endswith("better")


def verdict(evidence: Evidence) -> Verdict:
    case, level, cause = next((case, level, c) for case, (level, holds) in _CASES.items() if (c := holds(evidence)))
    deciding = cause if isinstance(cause, Finding) else None
    findings = sorted((f for f in evidence.checks if f.severity != "note"), key=lambda f: f is not deciding)
    # Without training rows, nothing shows that the judged ones are new to the model.
    if level == "trial" and (findings or evidence.is_off or "training" in evidence.untested):
        level = "care"
    steps = _steps(evidence, case, level, deciding)
    return Verdict(case, level, tuple(findings), evidence.faults, evidence.untested, steps)


def _steps(evidence: Evidence, case: str, level: Level, deciding: Finding | None) -> tuple[Step, ...]:
    """What settles the case, then the serious findings, the worst fault, the warnings, and what was not tested."""
    first = [] if _CASES[case][0] == "trial" and case != "like-table" else [Step(case, deciding)]
    if case in ("flattered", "leak"):
        return (*first, Step("judge-again"))
    others = [f for f in evidence.checks if f is not deciding and f.code not in (_BASELINE, "requirement-not-met")]
    others = [f for f in others if (case, f.code) != ("too-few", "few-cases")]
    warned, serious = ([Step(f.code, f) for f in others if f.severity == grade] for grade in SEVERITIES[1:])
    steps = [*first, *serious]
    if level in ("trial", "care"):
        steps += [Step("give-training")] if "training" in evidence.untested else []
        steps += [Step("period" if fault.is_period else "fault", fault=fault) for fault in evidence.faults[:1]]
        steps += [*warned, Step("trial")]
        threshold = evidence.checks.problem.threshold
        steps += [Step("weak-decisions")] if threshold is not None and threshold.source == "default" else []
        steps += [Step("give-practice")] if "practice" in evidence.untested else []
    elif level == "unknown":
        steps += warned
    elif not serious and case != "costly-decisions":
        steps.append(Step("improve"))
    distinct: dict[str, Step] = {}
    for step in steps:
        distinct.setdefault(step.code, step)
    return tuple(distinct.values())[:_MOST_STEPS]


def comparison_level(result: Comparison, checks: Mapping[str, Checks]) -> Level:
    """How far the winner can be trusted. A leak in any model spoils the comparison."""
    if result.flattered or any(Evidence(each).found(*leakage.CODES, serious=True) for each in checks.values()):
        return "stop"
    if result.winner is None:
        return "unknown"
    return "care" if any(finding.severity == "serious" for finding in checks[result.winner]) else "trial"
