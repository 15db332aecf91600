"""Options that several commands share."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

FILE = click.Path(readable=False)
_WORDS = {"point": ".", "comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t"}


def _together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _character(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
    return None if text is None else _WORDS.get(text.lower(), text)


def _costs(_: click.Context, __: click.Parameter, text: str | None) -> tuple[float | str, ...] | None:
    if text is None:
        return None
    if text.count(":") != 1 or not all(text.split(":")):
        raise click.BadParameter(f"{text!r} is not the cost of a miss and of a false alarm, such as 3:1 or amount:5.")
    return tuple(map(_number_or_column, text.split(":")))


def _number_or_column(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _capacity(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        return int(text) if text.isdecimal() else float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        raise click.BadParameter(f"{text!r} is neither a share, such as 0.1 or 10%, nor a number of rows.") from None


def _limits(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, list[str]] | None:
    found: dict[str, list[str]] = {}
    for text in texts:
        if not (match := re.fullmatch(r"([^<>≤≥]+)([<>≤≥].*)", text)):
            raise click.BadParameter(f"{text!r} is not a metric with its limit. Write it in quotes, as in 'auc>=0.8'.")
        found.setdefault(match[1].strip(), []).append(match[2])
    return found or None


def pairs(_: click.Context | None, __: click.Parameter | None, texts: tuple[str, ...]) -> dict[str, str]:
    """Split each COLUMN=VALUE at its first equals sign."""
    found: dict[str, str] = {}
    for text in texts:
        name, equals, value = text.partition("=")
        if not equals or not name.strip():
            raise click.BadParameter(f"{text!r} is not COLUMN=VALUE, such as hour=17.")
        if name in found:
            raise click.BadParameter(f"{name!r} is given twice.")
        found[name] = value
    return found


def _linked(_: click.Context, __: click.Parameter, texts: tuple[str, ...]) -> dict[str, list[str]] | bool | None:
    if texts == ("none",):
        return False
    sets = [text.partition("=") for text in texts]
    if not all(name and members for name, _, members in sets) or len({name for name, _, _ in sets}) < len(sets):
        raise click.BadParameter("Give each NAME=COLUMN,COLUMN once, such as hour=hour_sin,hour_cos; or just none.")
    return {name: [member.strip() for member in members.split(",")] for name, _, members in sets} or None


def outputs(endings: str) -> Callable[[F], F]:
    """The repeatable -o."""
    return click.option(
        "-o",
        "--output",
        "outputs",
        type=FILE,
        metavar="FILE",
        multiple=True,
        help=f"Write a {endings} file. Repeatable.",
    )


model_and_data = _together(click.argument("model", type=FILE), click.argument("data", type=FILE))

fixed = click.option(
    "--fixed", metavar="COLUMN", multiple=True, help="An input that what-if changes leave alone. Repeatable."
)

direction = click.option(
    "--direction",
    type=click.Choice(["both", "up", "down", "decision"]),
    help="Which way a reason must point; 'decision' is toward the row's own. Default: both.",
)

decision = _together(
    click.option("--target", metavar="COLUMN", multiple=True, help="The observed outcome. Repeat for several."),
    click.option("--positive", metavar="CLASS", help="The class that calls for action."),
    click.option(
        "--objective",
        metavar="NAME",
        help="What a custom objective's score means: binary, probability, multiclass, regression, poisson or gamma.",
    ),
    click.option(
        "--offset", metavar="COLUMN", multiple=True, help="What boosting starts from. Repeat for several classes."
    ),
    click.option("--no-offset", is_flag=True, help="The model was trained without an offset, whatever it shows."),
    click.option(
        "--linked",
        metavar="NAME=COLUMN,...",
        multiple=True,
        callback=_linked,
        help="Columns that move as one feature, or none. Repeatable. Default: found on the rows.",
    ),
    click.option("--threshold", type=click.FloatRange(0, 1), metavar="P", help="Flag rows from this probability."),
    click.option(
        "--costs", metavar="MISS:ALARM", callback=_costs, help="What a miss and a false alarm cost: numbers or columns."
    ),
    click.option("--cost-unit", metavar="TEXT", help="What the costs are in, such as €."),
    click.option("--capacity", metavar="SHARE|N", callback=_capacity, help="Flag the top share, or so many rows."),
    click.option("--validation", type=FILE, metavar="FILE", help="Rows on which the cheapest threshold is chosen."),
    click.option("--sample-weight", metavar="COLUMN", help="How much each row counts, such as its exposure."),
)

structure = _together(
    click.option("--train", type=FILE, metavar="FILE", help="The training rows, for rules, baselines and checks."),
    click.option("--by", metavar="COLUMN", help="The column for profiles and errors. Default: an hour."),
    click.option("--groups", metavar="COLUMN", help="Rows that are resampled together. Default: an unused day."),
    click.option("--time", metavar="COLUMN", help="When each row happened. Default: a day or date column."),
    click.option("--metric", "metrics", metavar="NAME", multiple=True, help="A scikit-learn scorer. Repeatable."),
    click.option("--protected", metavar="COLUMN", multiple=True, help="Compare its groups. Repeatable."),
    click.option("--require", metavar="LIMIT", multiple=True, callback=_limits, help="Such as 'auc>=0.8'. Repeatable."),
    click.option("--baseline", metavar="COLUMN", help="What is predicted or decided today, to be beaten."),
    click.option("--drop", metavar="COLUMN", multiple=True, help="A column to leave out. Repeatable."),
)

general = _together(
    click.option("--lang", metavar="CODE", help="en (default), es, or a region such as es_MX."),
    click.option("--config", type=FILE, metavar="FILE", help="A report.toml. Options given here win over it."),
    click.option("--trust-pickle", is_flag=True, help="Open pickle and joblib files, which can run any code."),
    click.option("--decimal", metavar="point|comma", callback=_character, help="The decimal mark in the data."),
    click.option("--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2024."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--separator", metavar="CHAR", callback=_character, help="What separates cells, such as ';' or tab."),
    click.option("--encoding", metavar="NAME", help="For text that is not UTF-8, UTF-16 or Windows-1252."),
    click.option("--seed", type=click.IntRange(0), metavar="N", help="The seed of shuffles and samples. Default: 0."),
    click.option("--n-jobs", type=int, metavar="N", help="Threads. Default: all cores."),
)

explainer = _together(decision, structure, general)
