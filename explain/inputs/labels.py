"""The author's names for columns, classes, the action and the rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from explain.errors import InputError
from explain.inputs.arguments import known_keys

Text = str | Mapping[str, str]
"""One wording, or one per language: ``{"en": "hour", "es": "hora"}``."""


def in_language(text: Text | None, language: str) -> str | None:
    """The wording for a language such as "es_MX", else for "es", else the first one given."""
    if not isinstance(text, Mapping):
        return text
    return text.get(language) or text.get(language.split("_")[0]) or next(iter(text.values()), None)


def check_text(name: str, text: object) -> None:
    wordings = text.values() if isinstance(text, Mapping) else [text]
    if text is not None and not all(isinstance(wording, str) for wording in wordings):
        raise InputError(f"{name} is {text!r}. Give text, or a mapping from language to text.")


@dataclass(frozen=True)
class Label:
    """How one column is shown. Any text may be given per language.

    Parameters
    ----------
    name, unit
        Such as "temperature" and "°C".
    values
        A name for each of its values, such as ``{0: "no", 1: "yes"}``.
    """

    name: Text | None = None
    unit: Text | None = None
    values: Mapping[Any, Text] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.values, Mapping):
            raise InputError(f"The value names {self.values!r} cannot be used. Map each value to its name.")
        for text in (self.name, self.unit, *self.values.values()):
            check_text("A label", text)


@dataclass(frozen=True, kw_only=True)
class Labels:
    """Readers' words for everything that a report names. Any text may be given per language.

    Parameters
    ----------
    columns
        For each column or regression target: a name, a `Label`, or a mapping with its fields.
    classes
        A name for each class.
    action
        What is done with a flagged row, such as "prioritise".
    row, rows, groups
        What one row is, its plural, and the plural for the groups: "hour", "hours", "days".

    Examples
    --------
    >>> labels = Labels(columns={"temp": Label("temperature", unit="°C")}, classes={1: "high demand"})
    >>> labels.column("temp").unit
    '°C'
    """

    columns: Mapping[Any, Label | Text | Mapping[str, Any]] = field(default_factory=dict)
    classes: Mapping[Any, Text] = field(default_factory=dict)
    action: Text | None = None
    row: Text | None = None
    rows: Text | None = None
    groups: Text | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.columns, Mapping) or not isinstance(self.classes, Mapping):
            raise InputError("The labels for columns and classes cannot be used. Map each one to its name.")
        for text in (self.action, self.row, self.rows, self.groups, *self.classes.values()):
            check_text("A label", text)
        object.__setattr__(self, "columns", {str(key): _label(given) for key, given in self.columns.items()})

    def column(self, name: str) -> Label:
        """The `Label` of a column, which is empty if none was given."""
        return _label(self.columns.get(name))


def as_labels(given: Labels | Mapping[str, Any] | None, columns: list[str]) -> Labels:
    """Accept `Labels`, a mapping with its fields, or simply a mapping from column to label."""
    if given is None or isinstance(given, Labels):
        return given or Labels()
    if not isinstance(given, Mapping):
        raise InputError(f"labels={given!r} cannot be used. Give explain.Labels or a mapping.")
    names = [entry.name for entry in fields(Labels)]
    known_keys(map(str, given), names + columns, what="label or column")
    options = {key: value for key, value in given.items() if key in names}
    by_column = {key: value for key, value in given.items() if key not in names}
    if by_column:
        options["columns"] = {**options.get("columns", {}), **by_column}
    return Labels(**options)


def _label(given: Any) -> Label:
    if isinstance(given, Label):
        return given
    if isinstance(given, Mapping) and not all(len(str(key).split("_")[0]) == 2 for key in given):
        known_keys(given, [entry.name for entry in fields(Label)], what="column label key")
        return Label(**given)
    return Label(given)
