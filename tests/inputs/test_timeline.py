import numpy as np
import pandas as pd
import pytest

from explain.errors import InputError
from explain.inputs.timeline import Timeline, find_timeline

DAYS = np.repeat(np.arange(40, 60), 3)
DATES = pd.Series(pd.to_datetime(DAYS, unit="D"))


@pytest.mark.parametrize(
    ("columns", "time", "timeline"),
    [
        ({"day": DAYS}, None, Timeline("day", False, False)),
        ({"when": DATES.astype(str)}, None, Timeline("when", True, False)),
        ({"when": DATES.dt.tz_localize("Asia/Tokyo")}, None, Timeline("when", True, False)),
        ({"week": DAYS}, "week", Timeline("week", False, True)),
        ({"x": DAYS}, DATES.to_numpy(), Timeline(None, True, True)),
    ],
)
def test_times_are_days_on_the_wall_clock(columns, time, timeline):
    found, days = find_timeline(pd.DataFrame(columns), time)
    assert found == timeline
    assert list(days) == list(DAYS)


@pytest.mark.parametrize("columns", [{"birth_date": DATES}, {"day": DAYS % 7}, {"day": [f"D{day}" for day in DAYS]}])
def test_other_columns_are_no_time(columns):
    assert find_timeline(pd.DataFrame(columns), None) == (None, None)


def test_labels_are_refused():
    with pytest.raises(InputError, match="'shop' holds no dates"):
        find_timeline(pd.DataFrame({"shop": list("abc")}), "shop")
