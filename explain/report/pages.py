"""Fill the Jinja templates."""

from functools import cache
from importlib.resources import files
from itertools import count
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, StrictUndefined, TemplateError
from markupsafe import Markup

from explain.errors import InputError
from explain.figures.fonts import in_reading_order
from explain.figures.style import FONTS
from explain.output import PathLike
from explain.report.blocks import Exhibit
from explain.report.report_options import data_address

_OURS = FileSystemLoader(str(files("explain.templates")))


def fill(name: str, *, overrides: PathLike | None = None, **context: Any) -> str:
    """Render one of our own templates. Those that it includes may come from the `overrides` folder."""
    numbers = count(1)

    def prefix() -> str:
        return f"{context.get('id_prefix', 'f')}{next(numbers)}"

    def inline_svg(exhibit: Exhibit) -> Markup:
        return Markup(exhibit.drawing.inline(prefix(), exhibit.table.tips))

    def phone_svg(exhibit: Exhibit) -> Markup:
        return Markup(exhibit.phone_drawing.inline(prefix(), []) if exhibit.phone_drawing else "")

    context = {"medium": "screen", "inline_svg": inline_svg, "phone_svg": phone_svg, **context}
    if overrides is None:
        return _our_environment().get_template(name).render(context)
    environment = _environment(ChoiceLoader([FileSystemLoader(Path(overrides)), _OURS]))
    try:
        return _OURS.load(environment, name, environment.globals).render(context)
    except TemplateError as error:
        where = f"{getattr(error, 'name', None) or 'A template'} in {overrides}"
        raise InputError(f"{where} cannot be filled: {error.message}. Compare it with the original.") from error


@cache
def font_address(weight: str, medium: str) -> str:
    """Browsers get the compressed font; WeasyPrint would only have to unpack it."""
    ending = "ttf" if medium == "print" else "woff2"
    return data_address(f"font/{ending}", (FONTS / f"Inter-{weight}.{ending}").read_bytes())


@cache
def _our_environment() -> Environment:
    return _environment(_OURS)


def _environment(loader: Any) -> Environment:
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: in_reading_order(value) if type(value) is str else value,
    )
    environment.globals["font_address"] = font_address
    environment.filters["svg_address"] = lambda svg: data_address("image/svg+xml", svg.encode())
    return environment
