"""Words for a page that has no room for long names."""

from collections.abc import Callable, Sequence

from explain.wording.columns import ColumnWords
from explain.wording.words import Words


class BriefWords(Words):
    """`shorten` cuts a list of names so that they still differ."""

    def __init__(self, full: Words, shorten: Callable[[Sequence[str]], list[str]]) -> None:
        super().__init__(full.problem, full.lang, discreet=full.discreet)
        columns = list(dict.fromkeys([*full.problem.columns.features, *full.problem.protected, *full.task.targets]))
        self.shorten = shorten
        self.short_names = dict(zip(columns, shorten(list(map(full.columns.name, columns))), strict=True))

    @property
    def columns(self) -> ColumnWords:
        return _BriefColumns(self)


class _BriefColumns(ColumnWords):
    _say: BriefWords

    def name(self, column: str) -> str:
        return self._say.short_names.get(column) or self._say.shorten([super().name(column)])[0]
