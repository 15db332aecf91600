"""Let the model settle the type of a file's columns, where it records none.

A file does not say whether 12 was a number or a code in training, nor whether $12 reached the pipeline as text.
So the model is shown some rows in each type that the cells allow, starting from what pandas would read.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, combinations, islice, product
from typing import Any

import pandas as pd

from explain.errors import InputError
from explain.inputs.tables import DataFile
from explain.inputs.tables.blocks import Role
from explain.inputs.tables.dates import OFFSET
from explain.models.calling.caller import Caller
from explain.models.calling.matching import SAMPLE_ROWS, callers
from explain.models.pipelines.pipeline import last_pipeline, pipelines_in
from explain.models.pipelines.probing import changed_rows
from explain.models.readers.base import Reader
from explain.models.supported import supported_reader
from explain.models.wrappers.single import prepared

_MOST_ATTEMPTS = 150
_MOST_COMPARED = 50
_NO_SUCH_VALUE = 987_654_321

Roles = Mapping[str, Role]


def typed_for(estimator: Any, table: DataFile, *, spare: Sequence[str] = ()) -> DataFile:
    """The table, set to give each input in the type that the model was fitted on. `spare` is as for `load_model`."""
    if not any(column.is_untyped_input for column in table.columns):
        return table
    others = [column.name for column in table.columns if not column.model_input and column.name not in spare]
    sample = _Sample(supported_reader(estimator), *table.sample(SAMPLE_ROWS), (*others, *spare))
    roles = sample.first_accepted()
    if roles is None:
        return table.with_roles(sample.likeliest)  # loading the model then names the fault
    if pipelines_in(sample.reader):
        doubtful = [name for name, versions in sample.versions.items() if len(versions) > 1]
        for name in sorted(doubtful, key=lambda name: sample.frame[name].dtype.kind == "f")[:_MOST_COMPARED]:
            roles = sample.best_understood(roles, name)
            if "utc" in sample.versions[name] and roles[name] != "text":
                roles = sample.true_to_offsets(roles, name, table)
    return table.with_roles(roles)


@dataclass(frozen=True)
class _Sample:
    """Some rows of a file. `versions` holds each untyped input in every type that fits it, likeliest first."""

    reader: Reader
    frame: pd.DataFrame
    versions: "dict[str, dict[Role, pd.Series[Any]]]"
    spare: Sequence[str]

    @property
    def likeliest(self) -> Roles:
        return {name: next(iter(versions)) for name, versions in self.versions.items()}

    def rows(self, roles: Roles) -> pd.DataFrame:
        return pd.DataFrame({**self.frame, **{name: self.versions[name][role] for name, role in roles.items()}})

    def output(self, rows: pd.DataFrame) -> Any:
        """What the pipeline makes of the rows, or else the predictions; None if the model refuses them."""
        try:
            caller = next((one for one in callers(self.reader, rows, rows, self.spare) if _scores(one, rows)), None)
        except InputError:
            return None
        # A difference in the prepared columns may matter to other rows, even if it moves none of these.
        return caller and caller.attempt(
            partial(prepared, self.reader) if last_pipeline(self.reader) else self.reader.predict, rows
        )

    def first_accepted(self) -> Roles | None:
        """Types that the model accepts, of which none could be put back to the likeliest."""
        likeliest = self.likeliest
        for changes in islice(self._changes(), _MOST_ATTEMPTS):
            if self.output(self.rows(roles := {**likeliest, **changes})) is not None:
                for name in list(changes)[:_MOST_COMPARED] if len(changes) > 1 else ():
                    if self.output(self.rows(restored := {**roles, name: likeliest[name]})) is not None:
                        roles = restored
                return roles
        return None

    def _changes(self) -> Iterator[Roles]:
        """First the same change to all columns that look alike, and then to one column, or two, or three."""
        alike: dict[tuple[tuple[Role, str], ...], list[str]] = {}
        for name, versions in self.versions.items():
            alike.setdefault(tuple((role, cells.dtype.kind) for role, cells in versions.items()), []).append(name)
        together = (
            {name: role for names, (role, _) in zip(alike.values(), chosen, strict=True) for name in names}
            for chosen in islice(product(*alike), _MOST_ATTEMPTS // 2)
        )
        single = [(name, role) for name, versions in self.versions.items() for role in list(versions)[1:]]
        apart = (dict(chosen) for count in (1, 2, 3) for chosen in combinations(single, count))
        likeliest = self.likeliest
        for roles in chain(together, apart):
            yield {name: role for name, role in roles.items() if role != likeliest[name]}

    def best_understood(self, roles: Roles, name: str) -> Roles:
        """A step such as `map` accepts cells of the wrong type, and makes of them what it makes of nonsense."""
        own = self.output(self.rows(roles))
        for role, cells in self.versions[name].items():
            other = {**roles, name: role}
            if role == roles[name] or (made := self.output(self.rows(other))) is None:
                continue
            if changed_rows(own, made).any():
                is_better = self._n_understood(other, name, made) > self._n_understood(roles, name, own)
            else:  # where it is all the same to the model, dates are of more use to a report than text
                is_better = roles[name] == "text" and cells.dtype.kind == "M" and self._is_year_first(name)
            if is_better:
                roles, own = other, made
        return roles

    def _is_year_first(self, name: str) -> bool:
        return bool(self.versions[name]["text"].dropna().astype(str).str.match("[0-9]{4}-").all())

    def _n_understood(self, roles: Roles, name: str, made: Any) -> int:
        rows = self.rows(roles)
        kind, is_filled = rows[name].dtype.kind, rows[name].notna().to_numpy()
        if kind in "mM":
            return int(is_filled.sum())
        nonsense = self.output(rows.assign(**{name: _NO_SUCH_VALUE if kind in "biuf" else str(_NO_SUCH_VALUE)}))
        return int((is_filled if nonsense is None else is_filled & changed_rows(made, nonsense)).sum())

    def true_to_offsets(self, roles: Roles, name: str, table: DataFile) -> Roles:
        """Local time or UTC, whichever gives what the times give with their own offsets."""
        texts, rows = self.versions[name]["text"], self.rows(roles)
        fitting: list[Role] = ["inferred", "utc"]
        for _, written in texts.groupby(texts.str.extract(f"({OFFSET})$", expand=False)):
            part = rows.loc[written.index]
            truth = self.output(part.assign(**{name: pd.to_datetime(written, format="ISO8601")}))
            if truth is not None:
                made = {role: self.output(part.assign(**{name: self.versions[name][role]})) for role in fitting}
                fitting = [
                    role for role in fitting if made[role] is not None and not changed_rows(truth, made[role]).any()
                ]
        if not fitting:
            raise InputError(
                f"{table.path}: The model uses the time zone of column {name!r}, which text does not keep. "
                "Save the table as Parquet."
            )
        return {**roles, name: fitting[0]}


def _scores(caller: Caller, rows: pd.DataFrame) -> bool:
    predictions = caller.attempt(caller.reader.predict, rows)
    return predictions is not None and len(predictions) == len(rows)
