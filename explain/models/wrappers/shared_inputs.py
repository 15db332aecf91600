"""The inputs of an estimator that hands its data to its members unchanged."""

from collections.abc import Sequence
from typing import Any

from explain.models.readers.base import Reader
from explain.models.readers.inputs import ExpectedColumn, Inputs


class SharedInputs(Inputs):
    """`reads_all` says that the estimator also reads every column itself."""

    def __init__(self, estimator: Any, members: Sequence[Reader], *, reads_all: bool = False) -> None:
        super().__init__(estimator)
        self._held, self._reads_all = [member.inputs for member in members], reads_all

    @property
    def names(self) -> tuple[str, ...] | None:
        return next((own.names for own in self._held if own.names), super().names)

    def spelling(self, name: str) -> str:
        return next((own for own in self._held if own.names), self._held[0]).spelling(name)

    @property
    def width(self) -> int | None:
        return next((own.width for own in self._held if own.width), None)

    @property
    def absent(self) -> float:
        """A gap only if it is one to every member."""
        return next((own.absent for own in self._held if own.absent == 0), self._held[0].absent)

    def columns(self, data: Any = None) -> Sequence[ExpectedColumn]:
        """The most telling account of each."""
        accounts = [columns for own in self._held if (columns := own.columns(data))]
        return [
            max(views, key=lambda view: (view.dtype is not None, len(view.categories), view.kind != "unknown"))
            for views in zip(*accounts, strict=False)
        ]

    def columns_read(self, data: Any = None) -> set[int] | None:
        reads = [own.columns_read(data) for own in self._held]
        return None if self._reads_all or None in reads else {column for read in reads for column in read or ()}
