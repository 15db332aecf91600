"""Hourly bicycle hires in Washington, D.C., in 2011. The credit is in data/README.md."""

import calendar
from pathlib import Path

import pandas as pd

FEATURES = ["hour", "month", "workingday", "holiday", "weather", "temp", "humidity", "wind"]
HIGH_DEMAND = 196  # the 75th percentile of the training days
WEATHER_CODES = {"clear": 0, "cloudy/misty": 1, "light rain/snow": 2, "heavy rain/snow": 2}


def load():
    """All hours, in real units. `casual` and `registered` add up to the outcome, so they are left out."""
    raw = pd.read_csv(Path(__file__).parent / "data" / "bikeshare.csv")
    months = {name: number for number, name in enumerate(calendar.month_abbr)}
    return pd.DataFrame(
        {
            "day": raw["day"],
            "hour": raw["hr"],
            "month": raw["mnth"].str[:3].map(months),
            "workingday": raw["workingday"],
            "holiday": raw["holiday"],
            "weather": raw["weathersit"].map(WEATHER_CODES),
            "temp": (47 * raw["temp"] - 8).round(2),
            "humidity": (100 * raw["hum"]).round(),
            "wind": (67 * raw["windspeed"]).round(),
            "bikers": raw["bikers"],
            "high": (raw["bikers"] > HIGH_DEMAND).astype(int),
        }
    )


def split(hours):
    """Training, validation and test days, in calendar order."""
    return hours.query("day <= 219"), hours.query("220 <= day <= 292"), hours.query("day >= 293")
