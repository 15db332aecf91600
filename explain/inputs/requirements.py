"""Acceptance criteria, such as `{"auc": ">= 0.80"}`."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from explain.errors import InputError

_RELATIONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_FORM = re.compile(r"\s*([<>]=?)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)\s*(%?)\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Requirement:
    """A metric must stand in `relation` (">=", ">", "<=" or "<") to `limit`."""

    metric: str
    relation: str
    limit: float

    def holds_for(self, value: float) -> bool:
        return bool(_RELATIONS[self.relation](value, self.limit))


def as_requirements(given: Any) -> tuple[Requirement, ...]:
    """Each metric has one limit, or a list of them."""
    if given is None:
        return ()
    if not isinstance(given, Mapping):
        raise InputError('require cannot be used as given. Give each metric its limit, as in {"auc": ">= 0.80"}.')
    return tuple(
        _parsed(str(metric), text)
        for metric, texts in given.items()
        for text in (texts if isinstance(texts, list | tuple) and texts else [texts])
    )


def _parsed(metric: str, text: object) -> Requirement:
    match = _FORM.fullmatch(str(text).replace("≥", ">=").replace("≤", "<="))
    if match is None:
        raise InputError(f"The requirement {text!r} for {metric} is not a limit. Write it like '>= 0.80' or '< 5%'.")
    relation, number, percent = match.groups()
    return Requirement(metric, relation, float(Decimal(number) / (100 if percent else 1)))
