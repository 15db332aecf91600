"""One thing that a reader should know before trusting the model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from explain.evaluation.result import Result

Severity = Literal["note", "warning", "serious"]
SEVERITIES: tuple[Severity, ...] = ("note", "warning", "serious")


@dataclass(frozen=True, eq=False)
class Finding(Result):
    """One thing that a reader should know before trusting the model.

    Attributes
    ----------
    code, variant
        The stable name of the check, and which of its cases was met.
    severity
        "note", "warning" or "serious".
    features
        Those concerned.
    evidence
        The figures behind it, by name.
    """

    code: str
    variant: str
    severity: Severity
    features: tuple[str, ...]
    evidence: Mapping[str, Any]

    def text(self, *, lang: str = "en") -> str:
        """The finding with its evidence, and what to do."""
        return self._display(lang).text()

    def frame(self) -> pd.DataFrame:
        """One row, as in `Checks.frame`."""
        row = {"code": self.code, "severity": self.severity, "features": self.features, "message": self.text()}
        return pd.DataFrame([row])
