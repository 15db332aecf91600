"""Time `explain score` and measure its peak memory, with 200 trees of depth 6 on 30 features.

python -m benchmarks.scoring 10000000 [--input csv] [--output csv] [--shap]
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.memory import peak_megabytes

N_FEATURES = 30
ROWS_AT_ONCE = 250_000


def make_rows(start, count):
    import numpy as np
    import pandas as pd

    values = np.random.default_rng(start).normal(size=(count, N_FEATURES)).round(5)
    return pd.DataFrame(values).add_prefix("x").assign(id=np.arange(start, start + count))


def prepare(model_path, data_path, n_rows):
    import numpy as np
    import pyarrow as pa
    import xgboost
    from pyarrow import csv, parquet

    X = make_rows(n_rows, 50_000).drop(columns="id")
    signal = X.to_numpy() @ np.linspace(1, 0, N_FEATURES) + 2 * X["x0"] * X["x1"] + np.sin(3 * X["x2"])
    y = signal + np.random.default_rng(0).logistic(size=len(X)) > 0
    xgboost.XGBClassifier(n_estimators=200, max_depth=6, learning_rate=0.1).fit(X, y).save_model(model_path)

    writer = csv.CSVWriter if data_path.suffix == ".csv" else parquet.ParquetWriter
    with writer(data_path, pa.Table.from_pandas(make_rows(0, 1)).schema) as file:
        for start in range(0, n_rows, ROWS_AT_ONCE):
            file.write_table(pa.Table.from_pandas(make_rows(start, min(ROWS_AT_ONCE, n_rows - start))))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rows", type=int, nargs="?", default=1_000_000)
    parser.add_argument("--input", choices=["parquet", "csv"], default="parquet")
    parser.add_argument("--output", choices=["parquet", "csv"], default="parquet")
    parser.add_argument("--shap", action="store_true", help="also write every SHAP value")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        model, data = Path(name, "model.json"), Path(name, f"rows.{options.input}")
        # A child inherits its parent's peak memory, so this process stays small.
        maker = multiprocessing.Process(target=prepare, args=(model, data, options.rows))
        maker.start()
        maker.join()
        command = [sys.executable, "-m", "explain", "score", model, data, "-o", Path(name, f"out.{options.output}")]
        started = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command + ["--shap"] * options.shap).pid, 0)
        seconds = time.perf_counter() - started
    if status:
        sys.exit("The scoring failed.")
    print(
        f"{options.rows:,} rows, {options.input} to {options.output}: {seconds:.1f} s, "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, peak memory {peak_megabytes(usage):,.0f} MB"
    )


if __name__ == "__main__":
    main()
