"""Write docs/reference.md from the docstrings of the public names.

Run it with: python scripts/reference.py
"""

import inspect
import re
import textwrap
from functools import cached_property
from pathlib import Path
from typing import get_args, get_origin

import explain

PAGE = Path(__file__).parents[1] / "docs" / "reference.md"
FIRST = [
    "Explainer",
    "compare",
    "score",
    "Report",
    "ReportFigure",
    "Section",
    "Costs",
    "Labels",
    "Label",
    "ReadOptions",
]
OPENING = """# Reference

Every name that `explain` exports. `python scripts/reference.py` writes this page from the docstrings.

Results are frozen, and display in a notebook. Each has `frame()`, and `plot(lang="en")` for a matplotlib figure."""


def members(owner):
    """A class's public methods and properties, without those that all results or errors inherit."""
    own = vars(owner) if inspect.isclass(owner) else {}
    kinds = (property, cached_property, classmethod)
    names = [name for name, member in own.items() if inspect.isfunction(member) or isinstance(member, kinds)]
    return {name: getattr(owner, name) for name in names if not name.startswith("_")}


def parameters(function):
    """Each as it is written in a call, with `Unpack`ed keywords spelt out."""
    written, keywords_only = [], False
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD) and not keywords_only:
            written.append("*")
        keywords_only = parameter.kind >= parameter.VAR_POSITIONAL
        if parameter.kind is parameter.VAR_KEYWORD and get_origin(parameter.annotation):
            written += [f"{key}=..." for key in get_args(parameter.annotation)[0].__annotations__]
        elif name != "self":
            written.append(str(parameter.replace(annotation=parameter.empty)).replace("<factory>", "{}"))
    return written


def markdown(docstring):
    """From numpydoc: the prose as it is, entries as a list, and examples as code."""
    prose, *sections = re.split(r"^(\w+)\n-{3,}\n", docstring, flags=re.M)
    parts = [prose.strip()]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            parts.append(f"```pycon\n{body.strip()}\n```")
            continue
        entries = re.findall(r"^(\S.*?)(?: : .*)?\n((?: +.*\n?)+)", body, flags=re.M)
        parts += [f"{title}:", "\n".join(wrapped(f"- `{names}`: {text}") for names, text in entries)]
    return "\n\n".join(parts)


def wrapped(text):
    return textwrap.fill(" ".join(text.split()), 120, subsequent_indent="  ", break_on_hyphens=False)


def entry(name, thing, level):
    is_made_for_you = inspect.isclass(thing) and "Parameters\n" not in inspect.getdoc(thing)
    parts = [f"{'#' * level} {name}"]
    if callable(thing) and not is_made_for_you and (written := parameters(thing)):
        call = wrapped(f"{name.rpartition('.')[2]}({', '.join(written)})")
        parts.append(f"```text\n{call}\n```")
    return "\n\n".join([*parts, markdown(inspect.getdoc(thing))])


def page():
    parts = [OPENING]
    for name in [*FIRST, *(name for name in explain.__all__ if name not in FIRST)]:
        thing = getattr(explain, name)
        parts.append(entry(name, thing, 2))
        brief, full = [], []
        for key, member in members(thing).items():
            if "\n" in inspect.getdoc(member):
                full.append(entry(f"{name}.{key}", member, 3))
            else:
                call = f"{key}({', '.join(parameters(member))})" if callable(member) else key
                brief.append(wrapped(f"- `{call}`: {inspect.getdoc(member)}"))
        parts += ["Members:", "\n".join(brief), *full] if brief else full
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
