"""A language that knows one problem's names."""

import math
from collections.abc import Mapping
from functools import cached_property

from explain.evaluation.problem import Problem
from explain.inputs.labels import Text, in_language
from explain.wording.columns import ColumnWords
from explain.wording.language import Language, printable
from explain.wording.metrics import MetricWords
from explain.wording.outputs import OutputWords


class Words(Language):
    """`discreet` leaves unnamed any category that only a few rows have."""

    def __init__(self, problem: Problem, lang: str, *, discreet: bool = False) -> None:
        super().__init__(lang)
        self.problem, self.task, self.discreet = problem, problem.task, discreet

    def own(self, text: Text | None) -> str | None:
        """The author's text in this language."""
        chosen = in_language(text, self.lang)
        return None if chosen is None else printable(chosen)

    @cached_property
    def nouns(self) -> Mapping[str, str]:
        labels, plain = self.problem.labels, Language(self.lang)
        row = self.own(labels.row)
        rows = self.own(labels.rows) or (plain("noun.plural", noun=row) if row else plain("noun.rows"))
        kind = self.problem.grouping.kind
        groups = rows if kind == "rows" else plain("noun.days" if self.problem.grouping.is_daily else "noun.groups")
        nouns = {"row": row or plain("noun.row"), "rows": rows, "groups": self.own(labels.groups) or groups}
        nouns |= {name.capitalize(): noun[:1].upper() + noun[1:] for name, noun in nouns.items()}
        nouns |= {"half": plain.fixed(0.5, 1), "doubling": plain.fixed(math.log(2), 1)}
        if self.task.kind == "binary":
            nouns["positive"] = plain("noun.quoted", name=self.outputs.class_name(self.task.positive, plain))
        return nouns

    def rows(self, n: float) -> str:
        """Such as "1 hour" or "1,748 hours"."""
        return self("noun.counted", round(n))

    # These are made anew each time, since a kept one would refer back and delay the freeing of the data.
    @property
    def columns(self) -> ColumnWords:
        return ColumnWords(self)

    @property
    def outputs(self) -> OutputWords:
        return OutputWords(self)

    @property
    def metrics(self) -> MetricWords:
        return MetricWords(self)
