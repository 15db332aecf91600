"""The monotonic constraints that a model was trained with, in terms of its source columns."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from explain.inputs.frames import as_frame
from explain.models.model import Model
from explain.models.wrappers.single import prepared


def has_constraints(model: Model) -> bool:
    """With several classes a constraint binds each class's score, which promises nothing of a probability."""
    return len(model.classes or ()) <= 2 and any(model.caller.reader.core.training.constraints.values())


def declared_directions(model: Model, probes: Mapping[str, pd.DataFrame]) -> dict[str, int]:
    """1 or -1 for each feature with which the model's output was constrained to rise or to fall.

    Each probe is one row, repeated with its feature rising. A feature counts as constrained if every column that a
    pipeline makes from it is, and all in a direction that agrees.
    """
    reader, found = model.caller.reader, {}
    for name, probe in probes.items() if has_constraints(model) else ():
        made = as_frame(
            model.caller.call(partial(prepared, reader), model.linkage.with_inputs(probe)),
            absent=reader.core.inputs.absent,
        )
        moving = np.flatnonzero(made.nunique(dropna=False) > 1)
        steps = np.diff(made.iloc[:, moving].apply(pd.to_numeric, errors="coerce").to_numpy(dtype=float), axis=0)
        pushes = np.sign(steps) * [reader.core.training.constraints.get(int(column)) or np.nan for column in moving]
        if len(moving) and ((pushes >= 0).all() or (pushes <= 0).all()):
            found[name] = int(np.sign(pushes.sum()))
    return found
