"""Compute each result once."""

from collections.abc import Callable, Hashable
from functools import wraps
from inspect import signature
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast

T = TypeVar("T")
P = ParamSpec("P")


class Memo:
    """What was computed for one explainer. Results refer back to their inputs, so its owner must `clear` it."""

    def __init__(self) -> None:
        self._known: dict[Hashable, object] = {}

    def __call__(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._known:
            self._known[key] = make()
        return cast(T, self._known[key])

    def __contains__(self, key: Hashable) -> bool:
        return key in self._known

    def __reduce__(self) -> tuple[Any, ...]:
        return Memo, ()

    def clear(self) -> None:
        self._known = {}


class _HasMemo(Protocol):
    @property
    def memo(self) -> Memo: ...


Source = TypeVar("Source", bound=_HasMemo)


def once(analysis: Callable[Concatenate[Source, P], T]) -> Callable[Concatenate[Source, P], T]:
    """Make an analysis run once for each set of arguments. Its key in the memo is the analysis and those."""
    parameters = signature(analysis)

    @wraps(analysis)
    def remembered(source: Source, /, *args: P.args, **options: P.kwargs) -> T:
        call = parameters.bind(source, *args, **options)
        call.apply_defaults()
        return source.memo((remembered, *call.arguments.values()), lambda: analysis(source, *args, **options))

    return remembered
