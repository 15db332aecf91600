"""Look inside any object, whatever its own code does."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

_WITHOUT_PARTS = (str, bytes, int, float, np.generic, type, ModuleType, FunctionType, pd.DataFrame, pd.Index)


def answer(question: Callable[..., Any], *arguments: Any) -> Any:
    """What an unknown object's code gives; None if it raises, which it may do in any way."""
    with suppress(Exception):
        return question(*arguments)
    return None


def stored(value: object) -> dict[str, Any]:
    """An object's own attributes, with no property or `__getattr__` consulted."""
    found: dict[str, Any] = {}
    with suppress(AttributeError):
        found |= object.__getattribute__(value, "__dict__")
    for kind in type(value).__mro__:
        for name, slot in vars(kind).items() if "__slots__" in vars(kind) else ():
            if isinstance(slot, MemberDescriptorType):
                with suppress(AttributeError):
                    found[name] = slot.__get__(value)
    return found


def parts_of(whole: object, is_leaf: Callable[[Any], bool] = lambda _: False) -> Iterator[tuple[str, Any]]:
    """Everything within an object, once each and the nearest first, with the path to it, such as `.models['a']`."""
    pending, seen = deque(_children("", whole)), {id(whole)}
    while pending:
        path, value = pending.popleft()
        if id(value) not in seen:
            seen.add(id(value))
            yield path, value
            if not is_leaf(value):
                pending += _children(path, value)


def _children(path: str, value: Any) -> list[tuple[str, Any]]:
    kind = type(value)  # isinstance would ask a proxy for its class
    named: list[tuple[str, object, Any]] = [(".{}", *item) for item in stored(value).items()]
    if issubclass(kind, dict):
        named += [("[{!r}]", *item) for item in dict.items(value) if _has_parts(item[1])]
    elif issubclass(kind, list | tuple | deque) or (kind in (np.ndarray, pd.Series) and value.dtype == object):
        items = value.flat if kind is np.ndarray else value
        named += [("[{}]", *item) for item in enumerate(items) if _has_parts(item[1])]
    return [(path[-200:] + form.format(key), part) for form, key, part in named if _has_parts(part)]


def _has_parts(value: object) -> bool:
    return value is not None and not issubclass(type(value), _WITHOUT_PARTS)
