"""Which effects may count as reasons for a prediction."""

from typing import Literal, cast, get_args

import numpy as np

from explain.arrays import Floats, Ints
from explain.errors import InputError
from explain.inputs.arguments import known_keys
from explain.inputs.task import Task

Direction = Literal["both", "up", "down", "decision"]
DIRECTIONS = get_args(Direction)


def as_direction(given: object, task: Task) -> Direction:
    known_keys([given], DIRECTIONS, what="direction")
    if given == "decision" and task.kind == "regression":
        raise InputError("A regression model makes no decision. Give the direction 'up' or 'down'.")
    return cast(Direction, given)


def pointing(effects: Floats, direction: Direction, is_decided: Ints | int) -> Floats:
    """The effects, shaped (rows, features), with zero for those that point the other way.

    `is_decided` is 1 for a row whose decision is the class that the effects speak of, and else 0.
    """
    if direction == "both":
        return effects
    sign = {"up": 1, "down": -1, "decision": 2 * np.reshape(is_decided, (-1, 1)) - 1}[direction]
    return np.where(np.sign(effects) == sign, effects, 0.0)
