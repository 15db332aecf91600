"""The package works away from its checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import skops.io

from tests.samples import fitted, pdf_pages, splits

ROOT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done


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

    place = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    where = run(sys.executable, "-c", "import explain.templates as t; print(t.__file__)", **place).stdout
    outputs = ["-o", "report.pdf", "-o", "report.json"]
    done = run(
        sys.executable, "-m", "explain", "report", "model.skops", "rows.csv", "--target", "busy", *outputs, **place
    )
    assert Path(where.strip()).is_relative_to(site)
    assert (site / "explain" / "py.typed").exists()
    assert "compiling" in done.stderr
    assert "Importance is not causal" in pdf_pages((tmp_path / "report.pdf").read_bytes())[0]
    assert json.loads((tmp_path / "report.json").read_text())["performance"]["metrics"]["auc"] > 0.8
