"""The public names are exported, documented and alike at every front door."""

import inspect
import re
from dataclasses import fields

import pytest

import explain
from explain import Explainer, ReportOptions
from explain.evaluation.result import Result
from explain.inputs.keywords import ExplainerKeywords, ReportKeywords, ScoreKeywords
from explain.scoring.job import Request
from scripts import reference

PUBLIC = {name: getattr(explain, name) for name in explain.__all__}
MEMBERS = {f"{name}.{key}": member for name in PUBLIC for key, member in reference.members(PUBLIC[name]).items()}


def test_the_reference_is_current():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "Run: python scripts/reference.py"


def test_every_result_is_exported():
    assert [result.__name__ for result in Result.__subclasses__() if result not in PUBLIC.values()] == []


def test_every_public_name_has_a_docstring_of_its_own():
    # A dataclass without one is given its signature.
    docstrings = {name: thing.__doc__ for name, thing in (PUBLIC | MEMBERS).items()}
    assert [name for name, text in docstrings.items() if not text or text.startswith(f"{name}(")] == []


@pytest.mark.parametrize("name", [name for name in PUBLIC | MEMBERS if re.match(r"Explainer|compare|score", name)])
def test_every_parameter_of_an_entry_point_is_described(name):
    thing = (PUBLIC | MEMBERS)[name]
    lines = inspect.getdoc(thing).partition("Parameters\n")[2].splitlines()
    described = {word for line in lines if not line.startswith(" ") for word in line.split(", ")}
    written = reference.parameters(thing) if callable(thing) else []
    given = {text.partition("=")[0] for text in written if not (text.endswith("=...") and "**options" in described)}
    assert given - {"*"} <= described


def test_shared_keywords_are_those_that_are_taken():
    assert {"model", "X", "y", "train", "validation", *ExplainerKeywords.__annotations__} == set(
        inspect.signature(Explainer).parameters
    )
    assert {"lang", *ReportKeywords.__annotations__} == {entry.name for entry in fields(ReportOptions)}
    assert set(ScoreKeywords.__annotations__) == {entry.name for entry in fields(Request)}
