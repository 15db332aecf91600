"""From the model's own columns to features, and back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from explain.errors import InputError
from explain.inputs.linked.dummies import Dummies
from explain.inputs.linked.functions import Function
from explain.inputs.linked.rows import as_floats
from explain.inputs.linked.tied import Tie, merged
from explain.inputs.linked.waves import Wave


@dataclass(frozen=True, eq=False)
class Linkage:
    """How the model's `inputs` hang together.

    A column that a frame holds is always taken as it is, so real rows get the model's own prediction whatever they
    hold. To change a feature, leave its members out of the frame, as `frame[features]` does: they are then rebuilt.

    Attributes
    ----------
    combined
        Features that are read from several inputs, and that the user's tables need not hold.
    functions
        Columns that follow from another, sources first.
    ties
        Columns that stay features of their own, but that nothing may move one at a time.
    added
        The combined features that were not among the user's columns.
    """

    inputs: tuple[str, ...] = ()
    combined: tuple[Dummies | Wave, ...] = ()
    functions: tuple[Function, ...] = ()
    ties: tuple[Tie, ...] = ()
    added: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        """Whether the features differ from the inputs."""
        return bool(self.combined or self.functions)

    @cached_property
    def _sources(self) -> dict[str, str]:
        combined = {member: own.name for own in self.combined for member in own.members}
        return combined | {function.member: function.source for function in self.functions}

    def owner(self, name: str) -> str:
        """The feature that a column belongs to; for any other, its own name."""
        while name in self._sources:
            name = self._sources[name]
        return name

    @cached_property
    def features(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self.owner, self.inputs)))

    @cached_property
    def members(self) -> dict[str, tuple[str, ...]]:
        """For each feature that stands for other inputs, those inputs."""
        found: dict[str, tuple[str, ...]] = {}
        for name in filter(self._sources.__contains__, self.inputs):
            found[self.owner(name)] = (*found.get(self.owner(name), ()), name)
        return found

    @cached_property
    def tied(self) -> tuple[tuple[str, ...], ...]:
        """Disjoint sets of features."""
        return tuple(merged((map(self.owner, tie.names) for tie in self.ties), self.features))

    def tied_to(self, feature: str) -> tuple[str, ...]:
        return next((tuple(own for own in names if own != feature) for names in self.tied if feature in names), ())

    def combined_as(self, name: str) -> Dummies | Wave | None:
        return next((own for own in self.combined if own.name == name), None)

    def with_features(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A table of the inputs, with the combined features after its own columns."""
        frame = _assigned(frame, {own.name: own.read(frame) for own in self.combined})
        for name in self.members:
            if name not in frame.columns:
                raise InputError(f"The data lacks the column {name!r}, which linked names. Add it to every table.")
        return frame

    def with_inputs(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A table of the features, with whichever inputs it lacks rebuilt."""
        for function in self.functions:
            if function.member not in frame.columns and function.source in frame.columns:
                frame = _assigned(frame, {function.member: function.rebuilt(frame[function.source])})
        present = set(frame.columns.tolist()) if self.combined else set()
        lacking = [own for own in self.combined if own.name in present and not present.issuperset(own.members)]
        return _assigned(frame, {name: cells for own in lacking for name, cells in own.rebuilt(frame).items()})

    def without_members(self, frame: pd.DataFrame, features: Iterable[str]) -> pd.DataFrame:
        """The frame, ready for these features to change."""
        changing = set(features)
        return frame.drop(columns=[name for name in self._sources if self.owner(name) in changing], errors="ignore")

    def with_members(self, row: pd.DataFrame, given: Mapping[str, Any]) -> pd.DataFrame:
        """One row with these values for linked inputs. Setting a dummy clears the others of its set."""
        for own in self.combined:
            if isinstance(own, Dummies) and any(name in given and given[name][0] == 1 for name in own.members):
                row = _assigned(row, own.flags(np.array([-1])))
        return _assigned(row, given)

    def balanced(self, row: pd.DataFrame) -> pd.DataFrame:
        """One row of features, with the last column of each total or ratio worked out from the other two."""
        ties = [tie for tie in self.ties if tie.is_equation and set(tie.names) <= set(self.features)]
        for tie in sorted(ties, key=lambda tie: max(map(self.features.index, tie.names))):
            name = max(tie.names, key=self.features.index)
            if np.isfinite(value := tie.solved(row, name)):
                row = row.assign(**{name: value})
        return row

    def broken(self, row: pd.DataFrame, changed: Iterable[str]) -> tuple[str, ...]:
        """The features of one row whose inputs cannot occur together. A lag counts once it has `changed`."""
        names = [own.name for own in self.combined if not own.holds(row)]
        names += [function.member for function in self.functions if not function.holds(row)]
        for tie in self.ties:
            if tie.is_equation:
                whole = as_floats(row[tie.names[-1]])[0]
                names += tie.names * bool(abs(tie.solved(row, tie.names[-1]) - whole) > 1e-3 * abs(whole) + 1e-9)
            else:
                names += tie.names * (not set(changed).isdisjoint(map(self.owner, tie.names)))
        return tuple(dict.fromkeys(map(self.owner, names)))


def _assigned(frame: pd.DataFrame, columns: Mapping[str, Any]) -> pd.DataFrame:
    if not columns:
        return frame
    frame = frame.copy(deep=False)
    for name in frame.columns.intersection(list(columns)):
        frame[name] = columns[name]
    new = {name: cells for name, cells in columns.items() if name not in frame.columns}
    return pd.concat([frame, pd.DataFrame(new, index=frame.index)], axis=1) if new else frame
