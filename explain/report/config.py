"""Read report.toml."""

import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from explain.errors import InputError
from explain.inputs.arguments import known_keys
from explain.inputs.costs import Costs
from explain.inputs.keywords import ExplainerKeywords
from explain.output import PathLike
from explain.report.report_options import ReportOptions

_EXPLAINER_KEYS = tuple(ExplainerKeywords.__annotations__)
_REPORT_KEYS = tuple(entry.name for entry in fields(ReportOptions) if entry.name != "progress")


@dataclass(frozen=True)
class Config:
    """Keyword options for `Explainer` and for its `report`, and the outcome's column."""

    explainer: dict[str, Any]
    report: dict[str, Any]
    target: str | list[str] | None
    margin: float | None = None


def read_config(path: PathLike) -> Config:
    """Keys are the Python options' names. Paths are taken from the file's own folder."""
    try:
        settings = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its path.") from error
    except ValueError as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}. Correct it and save it again.") from error
    try:
        return _config(settings, Path(path).parent)
    except InputError as error:
        raise InputError(f"In {path}: {error}") from error


def _config(settings: dict[str, Any], folder: Path) -> Config:
    known_keys(settings, ("target", "margin", *_EXPLAINER_KEYS, *_REPORT_KEYS), what="key")
    report = {key: settings[key] for key in _REPORT_KEYS if key in settings}
    report |= {key: folder / str(report[key]) for key in ("logo", "templates") if key in report}
    ReportOptions.of(report)
    explainer = {key: settings[key] for key in _EXPLAINER_KEYS if key in settings}
    if "costs" in explainer:
        if not isinstance(explainer["costs"], dict):
            raise InputError("costs cannot be used. Write costs = { miss = 3, false_alarm = 1 }.")
        known_keys(explainer["costs"], ("miss", "false_alarm", "unit"), what="cost")
        explainer["costs"] = Costs(**explainer["costs"])
    return Config(explainer, report, settings.get("target"), settings.get("margin"))
