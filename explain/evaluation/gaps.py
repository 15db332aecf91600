"""What may be said of a gap between two figures. How large it is, and how sure, are separate questions."""

from typing import Literal

from explain.evaluation.resampling import Estimate

GapVerdict = Literal["better", "slightly-better", "alike", "unclear", "slightly-worse", "worse", "untested"]
MarginVerdict = Literal["within", "beyond", "unclear"]

SLIGHT = 0.05
"""A gap under this share of the figure that it is measured from is slight."""


def gap_verdict(excess: Estimate, reference: float, *, is_tested: bool = True) -> GapVerdict:
    """Judge a loss by its `excess` over a rival's, which is `reference`.

    "alike" takes an interval that rules out any but a slight gap; one that merely holds zero is "unclear".
    """
    if not is_tested or not excess.low <= excess.high:
        return "untested"
    slight = SLIGHT * abs(reference)
    if excess.high < 0:
        return "slightly-better" if -excess.value < slight else "better"
    if excess.low > 0:
        return "slightly-worse" if excess.value < slight else "worse"
    return "alike" if max(-excess.low, excess.high) <= slight else "unclear"


def margin_verdict(excess: Estimate, margin: float) -> MarginVerdict:
    """Whether a loss is worse by no more than `margin`."""
    return "within" if excess.high <= margin else "beyond" if excess.low > margin else "unclear"
