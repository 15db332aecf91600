import pandas as pd
import pytest

from explain.browser.typed import read_duration, read_time
from explain.wording.language import Language
from explain.wording.times import duration_text, time_text

pytestmark = pytest.mark.parametrize(
    "say", [Language("en"), Language("es"), Language("es_MX")], ids=lambda say: say.lang
)


def test_a_time_is_read_as_it_is_shown(say):
    moments = [*pd.date_range("2024-01-09", periods=12, freq="31D"), pd.Timestamp("2024-09-01 08:05:07.5")]
    assert [read_time(say, time_text(say, moment.timestamp(), with_seconds=True)) for moment in moments] == moments


@pytest.mark.parametrize("seconds", [86_400, 9000, 1200 * 86_400 + 61.5, -90_000, 0])
def test_a_duration_is_read_as_it_is_shown(say, seconds):
    assert read_duration(say, duration_text(say, seconds)).total_seconds() == seconds
