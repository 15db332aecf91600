"""Turn the files and options on the command line into the arguments of the Python interface."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol

import pandas as pd

from explain.cli.program import status
from explain.errors import InputError, SetupError
from explain.explainer import Explainer
from explain.inputs.costs import Costs
from explain.inputs.offsets import offset_names
from explain.inputs.protected import protected_names
from explain.inputs.schema import ColumnSchema
from explain.inputs.tables import ReadOptions, find_column, open_table, parse_value
from explain.inputs.tables.numbers import parse_number
from explain.models import classes_of, column_schema, respelled
from explain.models.calling.file_types import typed_for
from explain.models.files.opening import read_model
from explain.output import check_destination, output_format
from explain.report.config import Config, read_config
from explain.wording.language import Language

_ONLY_IN_A_MODEL_REPORT = ("title", "sections", "cases", "fixed")
_NAME_A_COLUMN = ("by", "baseline", "groups", "time", "sample_weight")


class Saveable(Protocol):
    def save(self, path: str, /) -> object: ...


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set."""
    return {name: value for name, value in options.items() if value is not None}


@dataclass(frozen=True)
class Loaded:
    """An explainer, with what is needed to understand values typed for its columns."""

    explainer: Explainer
    schema: Sequence[ColumnSchema]
    frame: pd.DataFrame
    reading: ReadOptions

    def column(self, name: str) -> str:
        return _spelled(name, self.frame.columns)

    def values(self, texts: Mapping[str, str], *, lang: str | None = None) -> dict[str, object]:
        """Each typed value in the type of its column. With `lang`, a number is first read as reports print it."""
        columns = [self._describe(self.column(name)) for name in texts]
        return {
            column.name: parse_value(text, column, options=self._reading_of(text, lang))
            for column, text in zip(columns, texts.values(), strict=True)
        }

    def _reading_of(self, text: str, lang: str | None) -> ReadOptions:
        if lang is None:
            return self.reading
        mark = Language(lang).decimal_mark
        is_as_printed = self.reading.decimal is None and not math.isnan(parse_number(text.strip(), mark))
        return replace(self.reading, decimal=mark) if is_as_printed else self.reading

    def _describe(self, name: str) -> ColumnSchema:
        for column in self.schema:
            if column.name == name and (column.kind == "number" or column.categories):
                return column
        if name not in self.frame.columns or self.frame[name].dtype.kind == "M":
            return ColumnSchema(name)
        if self.frame[name].dtype.kind in "iuf":
            return ColumnSchema(name, "number")
        return ColumnSchema(name, "category", tuple(self.frame[name].dropna().unique()))


@dataclass(frozen=True, kw_only=True)
class Job:
    """The options that commands share, as typed."""

    data: str
    target: tuple[str, ...]
    positive: str | None
    threshold: float | None
    costs: tuple[float | str, ...] | None
    cost_unit: str | None = None
    capacity: float | None = None
    metrics: tuple[str, ...] = ()
    validation: str | None
    sample_weight: str | None = None
    offset: tuple[str, ...] = ()
    no_offset: bool = False
    train: str | None = None
    objective: str | None = None
    linked: Mapping[str, Sequence[str]] | bool | None = None
    by: str | None = None
    groups: str | None = None
    time: str | None = None
    protected: tuple[str, ...] = ()
    require: Mapping[str, list[str]] | None = None
    baseline: str | None = None
    direction: str | None = None
    drop: tuple[str, ...] = ()
    lang: str | None
    config: str | None
    trust_pickle: bool
    decimal: str | None
    dates: str | None
    sheet: str | None
    separator: str | None
    encoding: str | None
    seed: int | None
    n_jobs: int | None

    @cached_property
    def _config(self) -> Config:
        return Config({}, {}, None) if self.config is None else read_config(self.config)

    @cached_property
    def reading(self) -> ReadOptions:
        return ReadOptions(
            decimal=self.decimal, dates=self.dates, sheet=self.sheet, separator=self.separator, encoding=self.encoding
        )

    @cached_property
    def report_options(self) -> dict[str, Any]:
        """Keywords for a report; `lang` is always among them."""
        return {"lang": "en", **self._config.report, **given(lang=self.lang, direction=self.direction)}

    @property
    def presentation(self) -> dict[str, Any]:
        """The keywords that also suit a trace or a comparison."""
        return {name: value for name, value in self.report_options.items() if name not in _ONLY_IN_A_MODEL_REPORT}

    @cached_property
    def explainer_options(self) -> dict[str, Any]:
        """Keywords for `Explainer`, apart from the data."""
        typed = given(
            costs=self.costs and Costs(miss=self.costs[0], false_alarm=self.costs[1]),
            threshold=self.threshold,
            capacity=self.capacity,
            metrics=self.metrics or None,
            positive=self.positive,
            objective=self.objective,
            sample_weight=self.sample_weight,
            offset=self.offset or (False if self.no_offset else None),
            linked=self.linked,
            protected=self.protected or None,
            require=self.require,
            baseline=self.baseline,
            by=self.by,
            groups=self.groups,
            time=self.time,
            random_state=self.seed,
            n_jobs=self.n_jobs,
        )
        options = {**self._config.explainer, **typed}
        if self.threshold is not None or self.capacity is not None:
            # Either one sets the threshold, so the one typed wins over both in the file.
            options |= {"threshold": self.threshold, "capacity": self.capacity}
        if self.cost_unit is not None:
            if "costs" not in options:
                raise InputError("--cost-unit needs costs. Give --costs too.")
            options["costs"] = replace(options["costs"], unit=self.cost_unit)
        return options

    @cached_property
    def targets(self) -> tuple[str, ...]:
        named = self.target or self._config.target or ()
        return (named,) if isinstance(named, str) else tuple(named)

    def margin(self, typed: float | None) -> float | None:
        return self._config.margin if typed is None else typed

    def fixed(self, typed: Sequence[str], loaded: Loaded) -> list[str]:
        """The inputs that what-ifs leave alone."""
        names = typed or self.report_options.get("fixed", ())
        return [loaded.column(name) for name in ([names] if isinstance(names, str) else names)]

    def check_outputs(self, outputs: Iterable[str], formats: Iterable[str], models: Iterable[str]) -> None:
        """Refuse, before the long work, an output that could not be written or is an input."""
        read = [self.data, self.train, self.validation, self.config, *models]
        read += [self.report_options.get(name) for name in ("logo", "templates")]
        for path in outputs:
            check_destination(path, filter(None, read))
            output_format(path, formats)

    def model(self, path: str) -> object:
        return read_model(path, trust_pickle=self.trust_pickle)

    def load(self, model_path: str, *, columns: Iterable[str] = ()) -> Loaded:
        """Read the model and the tables. `columns` names others that the command will look at."""
        model, options = self.model(model_path), dict(self.explainer_options)
        structure = {key: options[key] for key in _NAME_A_COLUMN if isinstance(options.get(key), str)}
        protected = protected_names(options.get("protected"))
        X, y = self.split(self.data, model, [*structure.values(), *protected, *columns])
        options |= {"protected": [_spelled(name, X.columns) for name in protected]} if protected else {}
        options |= {key: _spelled(name, X.columns) for key, name in structure.items()}
        if costs := options.get("costs"):
            options["costs"] = replace(
                costs, **{key: _spelled(str(name), X.columns) for key, name in costs.by_row.items()}
            )
        for key, path in given(train=self.train, validation=self.validation).items():
            options[key] = self.split(path, model, structure.values())
        return Loaded(Explainer(model, X, y, **options), column_schema(model), X, self.reading)

    def split(self, path: str, model: object, columns: Iterable[str] = ()) -> tuple[pd.DataFrame, Any]:
        """A table and its outcomes: None, a column's name, or a frame of several targets."""
        status(f"Reading {path}")
        classes = classes_of(model, self.explainer_options.get("objective"))
        extra = [ColumnSchema(name, "category" if classes else "number", classes or ()) for name in self.targets]
        offset = offset_names(self.explainer_options.get("offset"))
        extra += [ColumnSchema(name, "number") for name in offset]
        optional = [ColumnSchema(name) for name in columns]
        table = open_table(path, column_schema(model), extra=extra, optional=optional, options=self.reading)
        spare = [_spelled(name, table.names) for name in (*offset, *self.drop, *self.targets)]
        frame = respelled(model, typed_for(model, table, spare=spare).read())
        spell = find_column if path == self.data else _spelled
        frame = frame.drop(columns=[spell(name, frame.columns) for name in self.drop], errors="ignore")
        targets = [find_column(name, frame.columns) for name in self.targets]
        if len(targets) > 1:
            return frame.drop(columns=targets), frame[targets]
        return frame, targets[0] if targets else None


def _spelled(name: str, columns: Iterable[object]) -> str:
    """The column's own spelling. Other names pass, since the library knows some that no header holds."""
    try:
        return find_column(name, columns)
    except InputError:
        return name


def save_all(document: Saveable, outputs: Iterable[str]) -> SetupError | None:
    """Write every output that can be written, and give back what a missing program prevented."""
    lacking = None
    for path in outputs:
        try:
            document.save(path)
        except SetupError as error:
            lacking = error
        else:
            status(f"Wrote {path}")
    return lacking
