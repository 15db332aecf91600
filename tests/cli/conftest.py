from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from click.testing import CliRunner
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from explain.cli import main

INPUTS = ["hour", "income", "región", "member"]


@pytest.fixture(scope="package")
def rows():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "date": pd.date_range("2024-01-01", periods=60).repeat(6),
            "hour": np.tile([3, 8, 12, 17, 18, 22], 60),
            "income": rng.lognormal(7.5, 1, 360).round(2),
            "región": rng.choice(["NA", "007", "Cádiz"], 360).tolist(),
            "member": rng.integers(0, 2, 360),
        }
    )
    pull = 2 * frame["hour"].isin([8, 17, 18]) + np.log(frame["income"]) + (frame["región"] == "NA")
    return frame.assign(high=(pull + rng.normal(0, 0.5, 360) > 9).astype(int))


@pytest.fixture(scope="package")
def models(rows):
    def fit(estimator):
        encode = make_column_transformer((OneHotEncoder(), ["región"]), remainder="passthrough")
        return make_pipeline(encode, estimator).fit(rows[INPUTS][:180], rows["high"][:180])

    return {
        "boosting": fit(GradientBoostingClassifier(n_estimators=10, max_depth=2, random_state=0)),
        "tree": fit(DecisionTreeClassifier(max_depth=2, random_state=0)),
    }


@pytest.fixture(scope="package")
def contents(rows, models):
    files = {f"{name}.skops": skops.io.dumps(model) for name, model in models.items()}
    return files | {
        name: part.to_csv(index=False).encode() for name, part in (("train.csv", rows[:180]), ("test.csv", rows[180:]))
    }


@pytest.fixture
def run(contents, tmp_path, monkeypatch):
    """Run a command in a folder that holds the models and tables, and check its exit code."""
    monkeypatch.chdir(tmp_path)
    for name, content in contents.items():
        Path(name).write_bytes(content)

    def invoke(line, code=0):
        result = CliRunner().invoke(main, line, catch_exceptions=False)
        assert result.exit_code == code, result.stderr
        return result

    return invoke
