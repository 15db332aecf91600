"""The package works away from its checkout."""

import ast
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import skops.io
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.samples import fitted, pdf_pages, splits
from tests.test_docs import examples

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
EXTRAS = [lines for extra, lines in PROJECT["optional-dependencies"].items() if extra not in ("test", "dev")]
REQUIRED = {need.name: need for lines in [PROJECT["dependencies"], *EXTRAS] for need in map(Requirement, lines)}
BROUGHT_BY_THE_USER = {"polars"}
"""Imported only for a model or table that was made with them."""


def run(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


def python(folder, first, *arguments):
    """Import from `first`, then from this environment's libraries, but not through its link to the checkout."""
    path = os.pathsep.join([str(first), sysconfig.get_path("purelib")])
    return run(sys.executable, "-S", *arguments, cwd=folder, env={**os.environ, "PYTHONPATH": path})


def imported_libraries():
    for path in (ROOT / "explain").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_every_imported_library_is_declared():
    libraries = set(imported_libraries()) - sys.stdlib_module_names - BROUGHT_BY_THE_USER - {"explain"}
    sources = packages_distributions()
    names = {library: set(map(canonicalize_name, [library, *sources.get(library, [])])) for library in libraries}
    assert [library for library in libraries if names[library].isdisjoint(REQUIRED)] == []


def test_the_oldest_supported_model_libraries_need_no_upgrade():
    oldest = {"scikit-learn": "1.4", "pandas": "2.2", "numpy": "1.26", "xgboost": "2.0", "lightgbm": "4.3"}
    assert [name for name, release in oldest.items() if release not in REQUIRED[name].specifier] == []


def test_the_readme_example_runs_from_a_clone(tmp_path):
    """There Python imports the clone's own folder, and not what pip installed."""
    code = next(code for language, code in examples(ROOT / "README.md") if language == "python")
    python(tmp_path, ROOT, "-c", code)
    assert "Importance is not causal" in pdf_pages((tmp_path / "report.pdf").read_bytes())[0]


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs the git checkout")
def test_a_wheel_built_from_the_tracked_files_writes_a_report(tmp_path):
    """Its dependencies are this environment's, so nothing is downloaded."""
    source, site = tmp_path / "source", tmp_path / "site"
    for name in run("git", "ls-files", cwd=ROOT).stdout.splitlines():
        if (ROOT / name).is_file():
            (source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, source / name)
    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source)
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), site, "zip")
    shutil.rmtree(source)
    skops.io.dump(fitted("boosting")[0], tmp_path / "model.skops")
    splits()[2].to_csv(tmp_path / "rows.csv", index=False)

    where = python(tmp_path, site, "-c", "import explain.templates as t; print(t.__file__)").stdout
    outputs = ["-o", "report.pdf", "-o", "report.json"]
    done = python(tmp_path, site, "-m", "explain", "report", "model.skops", "rows.csv", "--target", "busy", *outputs)
    assert Path(where.strip()).is_relative_to(site)
    assert (site / "explain" / "py.typed").exists()
    assert "compiling" in done.stderr
    assert "Importance is not causal" in pdf_pages((tmp_path / "report.pdf").read_bytes())[0]
    assert json.loads((tmp_path / "report.json").read_text())["performance"]["metrics"]["auc"] > 0.8
