"""What identifies a fitted model: its settings, its libraries' versions and a fingerprint."""

import hashlib
import inspect
import pickle
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from explain.models.dispatch import reader_for
from explain.models.parts import answer, stored
from explain.models.readers.base import REFUSALS, BoosterReader, Reader, is_a
from explain.models.wrappers.holders import Holder

_LIBRARIES = {"sklearn": "scikit-learn", "xgboost": "XGBoost", "lightgbm": "LightGBM", "catboost": "CatBoost"}
_WORD = re.compile(r"[\w:=+-]{1,30}")
_INCIDENTAL = re.compile(r"verbos|silent|n_jobs|thread|logging|file|_dir|path|snapshot|memory|copy|cv_results|_time")
_DEEPEST = 24


def settings_of(reader: Reader) -> dict[str, object]:
    """The core's non-default parameters that are numbers, flags or short words, and that shape the model."""
    core = reader.core
    defaults: dict[str, Any] = {}
    for kind in reversed(type(core.estimator).__mro__[:-1]):
        parameters = inspect.signature(kind.__init__).parameters  # type: ignore[misc]
        defaults |= {name: parameter.default for name, parameter in parameters.items()}
    settings = {}
    for name, given in sorted(core.training.parameters.items()):
        value = given.item() if isinstance(given, np.generic) else given
        is_plain = np.isfinite(value) if isinstance(value, int | float) else _is_word(value)
        if is_plain and value != defaults.get(name) and not _INCIDENTAL.search(name):
            settings[name] = value
    return settings


def plain_setting(value: Any) -> object:
    """A parameter's value as a number, a flag or a few words that hold no path."""
    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, int | float) or _is_word(value):
        return value
    if isinstance(value, dict):
        return ", ".join(f"{plain_setting(key)}: {plain_setting(part)}" for key, part in value.items())
    if isinstance(value, list | tuple):
        return ", ".join(str(plain_setting(part)) for part in value)
    return getattr(value, "__name__", type(value).__name__)


def _is_word(value: object) -> bool:
    return isinstance(value, str) and _WORD.fullmatch(value) is not None


def versions_of(reader: Reader) -> dict[str, str]:
    """The installed version of each library that the model comes from."""
    versions = {}
    for part in reader.walk():
        packages = (kind.__module__.partition(".")[0] for kind in type(part.estimator).__mro__)
        if package := next((package for package in packages if package in _LIBRARIES), None):
            versions[_LIBRARIES[package]] = str(sys.modules[package].__version__)
    return versions


def fingerprint_of(reader: Reader) -> str:
    """A SHA-256 digest of what the model learned, whatever the process, the data or the way it was stored."""
    digest = hashlib.sha256()
    # A booster's reader holds the library's export, which takes seconds to make again for a large model.
    readers = {id(part.estimator): part for part in reader.walk() if isinstance(part, BoosterReader)}
    for piece in _pieces(reader.estimator, _DEEPEST, {}, readers):
        digest.update(len(piece).to_bytes(8, "little") + piece)
    return digest.hexdigest()


def _pieces(value: Any, depth: int, met: dict[int, object], readers: Mapping[int, Reader]) -> Iterator[bytes]:
    """`met` holds the objects being read, and for good those of unknown classes, whose parts may point anywhere."""
    if isinstance(value, pd.Series | pd.DataFrame | pd.Index):
        value = value.to_numpy()
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int | float | slice):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray) and value.dtype.kind in "biufmM":
        yield value.tobytes()
    elif depth and id(value) not in met:
        met[id(value)] = value
        for part in _parts(value, readers):
            yield from _pieces(part, depth - 1, met, readers)
        if type(value).__module__.partition(".")[0] in ("builtins", "numpy", *_LIBRARIES):
            del met[id(value)]


def _parts(value: Any, readers: Mapping[int, Reader]) -> list[Any]:
    if isinstance(value, np.ndarray):
        return [value[name] for name in value.dtype.names] if value.dtype.names else list(value.flat)
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, dict):
        return sorted(value.items(), key=lambda item: str(item[0]))
    if is_a(value, "sklearn", "Tree"):
        state = value.__getstate__()
        return [state["nodes"], state["values"]]
    if is_a(value, "sklearn", "BaseDecisionTree"):
        return [getattr(value, name, None) for name in ("tree_", "classes_", "feature_names_in_", "_preprocessor")]
    if isinstance(value, type) or not any(answer(getattr, value, method) for method in ("fit", "predict")):
        name = answer(getattr, value, "__name__")
        return [name if isinstance(name, str) else type(value).__name__]
    reader = readers.get(id(value)) or reader_for(value)
    if reader.estimator is not value:
        return [reader.estimator]
    try:
        state = reader.state() if reader.is_fitted else value
    except REFUSALS:  # a format that we cannot read
        state = pickle.dumps(value).hex()
    if state is not value:
        return [state]
    public = {name: part for name, part in stored(value).items() if name[0] != "_" and not _INCIDENTAL.search(name)}
    held = [member.estimator for member in reader.core.members] if isinstance(reader.core, Holder) else []
    return [type(value).__name__, public, *held]
