"""Find the model's own file in a folder that MLflow saved. Nothing that the folder names is imported or run."""

import importlib
from pathlib import Path

from explain.errors import ModelError, listing

# Each flavor's entry for its file, and the name that MLflow assumes without one.
_FILES = {
    "sklearn": ("pickled_model", "model.pkl"),
    "xgboost": ("data", "model.xgb"),
    "lightgbm": ("data", "model.lgb"),
    "catboost": ("data", "model.cb"),
}


def model_file(folder: Path) -> Path:
    description = folder / "MLmodel"
    if not description.is_file():
        raise ModelError(f"{folder} is a folder with no MLmodel file. Pass a model file, or an MLflow model's folder.")
    yaml = importlib.import_module("yaml")
    try:
        flavors = yaml.safe_load(description.read_bytes())["flavors"]
    except yaml.YAMLError as error:
        raise ValueError("not YAML") from error
    flavor = next((name for name in _FILES if name in flavors), None)
    if flavor is None:
        raise ModelError(
            f"{folder} holds an MLflow model of flavor {listing(flavors)}. Save it as one of {listing(_FILES)}."
        )
    file: Path = folder / flavors[flavor].get(*_FILES[flavor])
    if not file.resolve().is_relative_to(folder.resolve()):
        raise ModelError(f"{description} names a file outside its folder. Pass that model file itself.")
    return file
