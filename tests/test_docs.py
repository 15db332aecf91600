"""Every example in the README and the docs runs, and every link between them leads somewhere."""

import doctest
import importlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from explain import Explainer
from explain.report.config import read_config
from tests.samples import fitted, splits

ROOT = Path(__file__).parents[1]
RECIPES = ROOT / "docs" / "recipes.md"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_DOCTESTS = [path for path in sorted((ROOT / "explain").rglob("*.py")) if ">>> " in path.read_text("utf-8")]


def examples(page):
    return re.findall(r"^```(python|sh|toml)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page) and page != RECIPES], ids=lambda page: page.name
)
def test_the_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
        elif language == "sh":
            done = subprocess.run(["sh", "-ec", code], capture_output=True, text=True)
            assert done.returncode == 0, done.stderr
        else:
            Path("report.toml").write_text(code, encoding="utf-8")
            config = read_config("report.toml")
            rows = splits()[2].assign(temp=1, holiday=0)
            report = Explainer(fitted("boosting")[0], rows, config.target, **config.explainer).report(**config.report)
            assert config.report["purpose"] in report.html()


@pytest.mark.parametrize("recipe", RECIPES.read_text("utf-8").split("\n## ")[1:], ids=lambda text: text.split()[0])
def test_each_recipe_needs_nothing_else(recipe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    if "import mlflow" in recipe:
        pytest.importorskip("mlflow")
    exec(re.search(r"^```python\n(.*?)^```", recipe, re.S | re.M)[1], {})
    assert "Importance is not causal" in next(tmp_path.rglob("*.html")).read_text("utf-8")


@pytest.mark.parametrize("path", WITH_DOCTESTS, ids=lambda path: path.stem)
def test_the_docstrings_examples_give_what_they_show(path):
    module = importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"))
    failed, attempted = doctest.testmod(module)
    assert attempted > failed == 0


def test_links_lead_to_files_that_exist():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []


def test_links_lead_to_headings_that_exist():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.M)
        return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}

    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\(([\w./-]*)#(.*?)\)", page.read_text("utf-8"))]
    assert [(file, name) for page, file, name in links if name not in anchors(page.parent / (file or page.name))] == []
