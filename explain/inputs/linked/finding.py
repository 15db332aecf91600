"""Find the linked columns, or take the user's word for them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from explain.errors import InputError, suggestion
from explain.inputs.linked.dummies import Dummies, confirmed_dummies, find_dummies
from explain.inputs.linked.functions import Function, exact_function, find_functions
from explain.inputs.linked.linkage import Linkage
from explain.inputs.linked.rows import Rows, is_named_like_a_lag, tokens
from explain.inputs.linked.tied import Tie, find_ties
from explain.inputs.linked.waves import Wave, are_named_like_waves, find_waves, is_on_circle

MOST_SEARCHED_COLUMNS = 2_000
_EXAMPLE = 'Give a mapping such as {"hour": ["hour_sin", "hour_cos"]}, or False.'


def find_linkage(given: Any, frames: Sequence[pd.DataFrame], inputs: Sequence[str], *, learns: bool = True) -> Linkage:
    """`given` is the option `linked`. Every link holds on all rows of `frames`.

    Without `learns`, the rows are a batch to be scored, and nothing is concluded from them.
    """
    if given is not None and not isinstance(given, bool):
        return _as_given(_validated(given, inputs), Rows(frames, inputs), tuple(inputs), learns)
    if given is False or not learns or not 1 < len(inputs) <= MOST_SEARCHED_COLUMNS:
        return Linkage(tuple(inputs))
    rows = Rows(frames, inputs)
    waves = [wave.counted(rows) for wave in find_waves(rows) if wave.name not in inputs]
    linkage = Linkage(tuple(inputs), _named_apart([*find_dummies(rows), *waves], rows, inputs))
    if linkage:
        rows = Rows([linkage.with_features(frame) for frame in frames], linkage.features)
    functions = find_functions(rows, {own.name for own in linkage.combined})
    linkage = replace(linkage, functions=_sources_first(functions))
    return replace(linkage, ties=tuple(find_ties(rows)))


def _named_apart(found: Iterable[Dummies | Wave], rows: Rows, inputs: Sequence[str]) -> tuple[Dummies | Wave, ...]:
    """A feature takes the name of a column only if it is that column."""
    frame, taken, named = rows.frames[0], set(inputs), []
    for own in found:
        is_comparable = own.name not in taken and frame.columns.tolist().count(own.name) == 1
        if is_comparable and (same := own.matching(frame)):
            own = same
        else:
            while own.name in taken or own.name in frame.columns or own.name in frame.index.names:
                own = replace(own, name=f"{own.name}_*")
        taken.add(own.name)
        named.append(own.learned(rows) if isinstance(own, Wave) else own)
    return tuple(named)


def _sources_first(functions: Sequence[Function]) -> tuple[Function, ...]:
    sources = {function.member: function.source for function in functions}

    def depth(name: str) -> int:
        return 1 + depth(sources[name]) if name in sources else 0

    return tuple(sorted(functions, key=lambda function: depth(function.member)))


def _validated(given: Any, inputs: Sequence[str]) -> dict[str, list[str]]:
    if not isinstance(given, Mapping):
        raise InputError(f"linked={given!r} cannot be used. {_EXAMPLE}")
    sets, seen = {}, set(map(str, given))
    for key, listed in given.items():
        names = [listed] if isinstance(listed, str) else list(listed) if isinstance(listed, Iterable) else []
        sets[str(key)] = members = [name for name in dict.fromkeys(map(str, names)) if name != str(key)]
        if not members:
            raise InputError(f"linked lists no other columns for {key!r}. {_EXAMPLE}")
        for name in members:
            if name not in inputs:
                raise InputError(f"linked names {name!r}, which the model does not use. {suggestion(name, inputs)}")
            if name in seen:
                raise InputError(f"linked names {name!r} in two sets. Join them, or keep it in one.")
            seen.add(name)
    return sets


def _as_given(sets: Mapping[str, list[str]], rows: Rows, inputs: tuple[str, ...], learns: bool) -> Linkage:
    """Each set as a combined feature, or as functions of its key; what the rows show to be neither is a tie."""
    combined: list[Dummies | Wave] = []
    functions: list[Function] = []
    ties = []
    for name, members in sets.items():
        own = None if name in inputs else _combined(name, members, rows, learns)
        is_column = name in rows.frames[0].columns
        if own and is_column and learns:
            own = own.matching(rows.frames[0])
        if own:
            combined.append(own.learned(rows) if isinstance(own, Wave) else own)
        elif all(name in frame.columns for frame in rows.frames) and (found := _functions(name, members, rows, learns)):
            functions += found
        else:
            ties.append(Tie((*[name] * (name in inputs), *members), "given"))
    return Linkage(inputs, tuple(combined), tuple(functions), tuple(ties))


def _functions(name: str, members: Sequence[str], rows: Rows, learns: bool) -> list[Function]:
    if any(map(is_named_like_a_lag, members)):
        return []
    source = rows.column(name)
    found = [(exact_function if learns else Function.of)(source, rows.column(member)) for member in members]
    return [function.with_curve(1e-5) for function in filter(None, found)] if all(found) else []


def _combined(name: str, members: Sequence[str], rows: Rows, learns: bool) -> Dummies | Wave | None:
    if not set(members) <= set(rows.numbers) or any("lag" in tokens(member) for member in members):
        return None
    are_waves = are_named_like_waves(members)
    if not learns:
        if are_waves:
            return Wave.of(members, name)
        are_flags = all(np.isin(rows.floats(member), (0, 1)).all() for member in members)
        return replace(Dummies.of(members, rows.frames[0], is_complete=False), name=name) if are_flags else None
    if not are_waves and (dummies := confirmed_dummies(rows, members, -np.inf)):
        return replace(dummies, name=name)
    return Wave.of(members, name).counted(rows) if len(members) == 2 and is_on_circle(rows, members) else None
