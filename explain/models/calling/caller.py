"""Call the user's model on a frame, and say which value is at fault when it refuses."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from explain.arrays import Floats
from explain.errors import ExplainError, InputError, listing, suggestion
from explain.inputs.frames import array_names, as_frame, has_names, is_sparse, require_unique
from explain.kernels.threads import map_blocks, row_blocks
from explain.models.calling.model_input import ModelInput, TransformOutput
from explain.models.readers.base import Reader, refusals
from explain.models.readers.inputs import ExpectedColumn
from explain.silence import SILENCE

T = TypeVar("T")

_LARGEST_SINGLE = float(np.finfo(np.float32).max)
_MOST_SUSPECTS = 30
_MOST_CELLS_A_CALL = 8_000_000
_ROWS_PER_THREAD = 2_000
WIDE = 2_000


@contextmanager
def steady(transform_output: TransformOutput | None = None) -> Iterator[None]:
    """Quiet and repeatable calls: a forest's threads would add its trees up in whatever order they finish."""
    with ExitStack() as stack:
        stack.enter_context(SILENCE)
        if joblib := sys.modules.get("joblib"):
            stack.enter_context(joblib.parallel_config(backend="sequential"))
        if sklearn := sys.modules.get("sklearn"):
            # The setting belongs to a thread, so neither the user's own nor a worker's can be relied on.
            stack.enter_context(sklearn.config_context(transform_output=transform_output))
        yield


def missing_columns(missing: Sequence[str], present: Iterable[object]) -> InputError:
    """The error for data that lacks some of the model's columns."""
    hint = suggestion(missing[0], present)
    step = hint if hint.startswith("Did") else "Pass the columns that the model was fitted on."
    return InputError(f"The data lacks the model's column{'s' * (len(missing) > 1)} {listing(missing)}. {step}")


def array_frame(X: Any, names: Sequence[str], absent: float) -> pd.DataFrame:
    """An array's columns under the model's names."""
    frame = as_frame(X, names=names, absent=absent)
    if frame.columns.tolist() == array_names(frame.shape[1]) and frame.shape[1] != len(names):
        raise InputError(
            f"The model takes {len(names):,} columns, but the array has {frame.shape[1]:,}. "
            "Pass the columns that it was fitted on, in their order."
        )
    return frame


def stand_in(column: ExpectedColumn) -> object:
    """A value that the estimator should accept."""
    return next((value for value in column.categories if not pd.isna(value)), 1)


@dataclass(frozen=True, eq=False)
class Caller:
    """An estimator and the form in which it takes rows."""

    reader: Reader
    model_input: ModelInput

    @property
    def features(self) -> tuple[str, ...]:
        return self.model_input.features

    def steady(self) -> AbstractContextManager[None]:
        """The context for any call of the estimator or of its steps."""
        return steady(self.model_input.transform_output)

    def require_features(self, frame: pd.DataFrame) -> None:
        if self.has_features_only(frame):
            return
        features = self.features
        require_unique(frame, features)
        present = set(frame.columns.tolist())
        if missing := [name for name in features if name not in present]:
            raise missing_columns(missing, present - set(features))

    def has_features_only(self, X: Any) -> bool:
        return isinstance(X, pd.DataFrame) and tuple(X.columns.tolist()) == self.features

    def table(self, X: Any) -> pd.DataFrame:
        model_input = self.model_input
        if has_names(X):
            frame = as_frame(X)
            if (
                self._is_unnamed
                and frame.shape[1] == len(model_input.names)
                and model_input.names[0] not in frame.columns
            ):
                frame = frame.set_axis(list(model_input.names), axis=1)
        elif is_sparse(X) and model_input.fillers and X.shape[1] == len(model_input.names) > WIDE:
            frame = as_frame(X.tocsr()[:, model_input.positions], names=model_input.features, absent=model_input.absent)
        else:
            is_narrow = bool(model_input.fillers) and np.shape(X)[1:] == (len(model_input.features),)
            frame = array_frame(X, model_input.features if is_narrow else model_input.names, model_input.absent)
        self.require_features(frame)
        return frame

    @cached_property
    def _is_unnamed(self) -> bool:
        names = list(self.model_input.names)
        return self.reader.inputs.names is None and names == array_names(len(names))

    def call(self, function: Callable[[Any], T], frame: pd.DataFrame) -> T:
        """Apply one of the reader's functions to the frame's rows."""
        self.require_features(frame)
        try:
            with self.steady():
                return function(self.model_input(frame))
        except ExplainError:
            raise
        except refusals() as error:
            raise self._refusal(frame, error) from error

    def in_blocks(self, function: Callable[[Any], Floats], frame: pd.DataFrame, n_jobs: int = 1) -> Floats:
        """As `call`, a bounded number of cells at a time."""
        most = max(1_000, _MOST_CELLS_A_CALL // len(self.features) // n_jobs)
        if len(frame) <= most and n_jobs == 1:
            return self.call(function, frame)
        blocks = [frame.iloc[rows] for rows in row_blocks(len(frame), most, n_jobs)]
        return np.concatenate(map_blocks(partial(self.call, function), blocks, n_jobs))

    def predict(self, frame: pd.DataFrame, n_jobs: int) -> Floats:
        return self.in_blocks(self.reader.predict, frame, self.threads_for(len(frame), n_jobs))

    def threads_for(self, n_rows: int, n_jobs: int) -> int:
        """How many threads can usefully share the estimator's own prediction of these rows."""
        useful = min(n_jobs, n_rows // _ROWS_PER_THREAD)
        return useful if useful > 1 and self.reader.gains_from_threads else 1

    def attempt(self, function: Callable[[Any], T], frame: pd.DataFrame) -> T | None:
        """As `call`, but None where the estimator refuses the rows."""
        try:
            with self.steady():
                return function(self.model_input(frame))
        except refusals():
            return None

    def accepts(self, frame: pd.DataFrame) -> bool:
        return self.attempt(self.reader.predict, frame) is not None

    def _refusal(self, frame: pd.DataFrame, error: Exception) -> InputError:
        row = frame[list(self.features)]
        while len(row) > 1:
            half = row.iloc[: len(row) // 2]
            row = row.iloc[len(half) :] if self.accepts(half) else half
        expected = dict(zip(self.model_input.names, self.model_input.expected, strict=True))
        faults = {name: _fault(name, column.iloc[0], expected[str(name)]) for name, column in row.items()}
        suspects = [str(name) for name, fault in faults.items() if fault]

        def mended(names: list[str]) -> pd.DataFrame:
            return row.assign(**{name: self._usual(frame[name], expected[name]) for name in names})

        if suspects and self.accepts(mended(suspects)):
            for name in suspects[:_MOST_SUSPECTS]:
                if not self.accepts(mended([other for other in suspects if other != name])):
                    return InputError(faults[name])
        said = str(error).strip().partition("\n")[0][:200].rstrip(". ")
        return InputError(
            f"The model refuses this data ({type(error).__name__}: {said}). "
            "Pass rows with the columns and types that it was fitted on."
        )

    @staticmethod
    def _usual(column: "pd.Series[Any]", expected: ExpectedColumn) -> Any:
        sound = (value for value in column.iloc[:1_000] if not _fault("", value, expected))
        return next(sound, stand_in(expected))


def _fault(name: object, value: Any, expected: ExpectedColumn) -> str | None:
    """What would be wrong with this cell, if the model turns out to refuse it."""
    start = f"Column {str(name)!r}"
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return f"{start} has missing values, which this model refuses. Fill them in or leave those rows out."
    if expected.categories and value not in expected.categories:
        return (
            f"{start} holds the category {str(value)!r}, which this model never saw and refuses. "
            "Correct it or leave those rows out."
        )
    try:
        if abs(float(value)) > _LARGEST_SINGLE:
            return f"{start} holds {value}, which this model refuses. Replace it or leave those rows out."
    except (ValueError, TypeError):
        if expected.kind == "number":
            return f"{start} holds {str(value)!r} where the model needs a number. Correct that value."
    return None


@dataclass(frozen=True, eq=False)
class Encoder:
    """From a frame of source columns to the trees' inputs."""

    caller: Caller
    encode: Callable[[Any], Floats]
    n_inputs: int

    def __call__(self, frame: pd.DataFrame) -> Floats:
        return self.caller.in_blocks(self.encode, frame) if len(frame) else np.zeros((0, self.n_inputs))
