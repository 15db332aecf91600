"""Open model files, recognised by their content."""

import importlib
import io
import json
import os
import pickle
import re
import struct
import subprocess
import sys
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from explain.errors import ExplainError, InputError, ModelError, SetupError, listing
from explain.models.dispatch import reader_for
from explain.models.files import mlflow, soundness, trust
from explain.models.parts import parts_of, stored
from explain.models.readers.base import REFUSALS, is_a

# Pickle itself, then the compressions that joblib writes: zlib, gzip, bzip2, xz, lzma and lz4.
_PICKLE = re.compile(rb"\x80[\x02-\x05]|c[\w.]+\n\w+\n|x[\x01^\x9c\xda]|\x1f\x8b|BZh|\xfd7zXZ|]\x00\x00|\x04\x22M\x18")
# UBJSON, JSON and the binary format that XGBoost wrote before 2.1.
_XGBOOST = re.compile(rb'\{L\0{7}\x07learner|\{\s*"(learner|version)"|binf')
_DAMAGE = (*REFUSALS, EOFError, OSError, pickle.PickleError, struct.error, zipfile.BadZipFile, zlib.error)
_LEAST_SECONDS, _SECONDS_PER_BYTE = 60, 2e-6  # after which a check is taken to be caught in a loop
_PACKAGES = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn", "yaml": "pyyaml"}


def read_model(path: str | os.PathLike[str], *, trust_pickle: bool = False) -> Any:
    """The estimator in a skops, XGBoost, LightGBM, CatBoost, pickle or joblib file, or in MLflow's folder.

    Parameters
    ----------
    trust_pickle : bool
        Allow files that can run code when opened: pickle, joblib, and skops files that hold more than the
        ordinary parts of scikit-learn's and the boosting libraries' models.
    """
    path = Path(path)
    if path.is_dir():
        try:
            path = mlflow.model_file(path)
        except _failures() as error:
            raise _failure(path / "MLmodel", error) from error
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot open the model file {path}: {error.strerror}. Check the path.") from error
    opener = _opener(path, content, trust_pickle)
    with _hushed(), warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        try:
            model = opener(path, content)
        except ExplainError:
            raise
        except _failures() as error:
            raise _other_version(path, notices) or _failure(path, error) from error
    if mismatch := _other_version(path, notices):
        raise mismatch
    return model


def _opener(path: Path, content: bytes, trust_pickle: bool) -> Callable[[Path, bytes], Any]:
    start = content[:4096].lstrip()
    if content.startswith(b"PK\x03\x04"):
        return lambda path, content: _skops(path, content, trust_pickle)
    if content.startswith(b"CBM1") or re.match(rb'\{\s*"(ctr_data|features_info|model_info)"', start):
        return _catboost
    if re.match(rb"tree\r?\n", start):
        return _lightgbm
    if _XGBOOST.match(start):
        return _xgboost
    if _PICKLE.match(content):
        if not trust_pickle:
            raise ModelError(
                f"{path} is a pickle or joblib file, which can run any code when opened. "
                "If you trust its source, add --trust-pickle."
            )
        return _pickled
    if not content:
        raise ModelError(f"{path} is empty. Save the model again.")
    raise ModelError(
        f"{path} is not a model file, or is truncated. Save the model with skops, or with the save_model of "
        "XGBoost, LightGBM or CatBoost."
    )


@contextmanager
def _hushed() -> Iterator[None]:
    """The boosting libraries print their complaints from C++, beside raising them."""
    sys.stderr.flush()
    kept, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, 2)
        with redirect_stdout(io.StringIO()):
            yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(nowhere)


def _failures() -> tuple[type[Exception], ...]:
    """What opening a bad file raises, given the libraries loaded by now."""
    known = ("lightgbm.basic", "LightGBMError"), ("catboost", "CatBoostError"), ("lzma", "LZMAError")
    return (
        ImportError,
        *_DAMAGE,
        *(getattr(sys.modules[module], name) for module, name in known if sys.modules.get(module)),
    )


def _damaged(path: Path) -> ModelError:
    return ModelError(f"{path} is truncated or damaged. Copy it again, or save the model again.")


def _failure(path: Path, error: Exception) -> ExplainError:
    said = str(error)
    if "__main__" in said:
        return ModelError(
            f"{path} needs a function or class from the script that saved it. "
            "Move that into a module that can be imported, and save the model again."
        )
    if isinstance(error, ImportError) and error.name and not sys.modules.get(error.name.partition(".")[0]):
        module = error.name.partition(".")[0]
        package = _PACKAGES.get(module, module)
        return SetupError(f"{path} needs {package}, which is not installed. Run: pip install {package}")
    if isinstance(error, ImportError | AttributeError) or "incompatible dtype" in said:
        return ModelError(
            f"{path} was saved with other library versions than those installed ({said.splitlines()[0][:120]}). "
            "Install those versions, or save the model again with these."
        )
    return _damaged(path)


def _mismatch(path: Path, package: str, saved: str, installed: str) -> ModelError:
    return ModelError(
        f"{path} was saved with {package} version {saved}, but {installed} is installed. "
        f"Save the model again with this version, or run: pip install {package}=={saved}"
    )


def _other_version(path: Path, notices: list[warnings.WarningMessage]) -> ModelError | None:
    """scikit-learn's objects change their meaning between releases, so even one that loads can predict wrongly."""
    for notice in notices:
        saved = getattr(notice.message, "original_sklearn_version", None)
        installed = getattr(notice.message, "current_sklearn_version", "")
        if saved is not None and saved.split(".")[:2] != installed.split(".")[:2]:
            return _mismatch(path, "scikit-learn", saved, installed)
    return None


def _pickled(path: Path, content: bytes) -> Any:
    import joblib

    return joblib.load(io.BytesIO(content))


def _skops(path: Path, content: bytes, trust_all: bool) -> Any:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "schema.json" not in archive.namelist():
            raise ModelError(f"{path} is a zip archive but not a skops file. Pass the model file itself.")
        schema = archive.read("schema.json")
    import skops.io

    unknown = skops.io.get_untrusted_types(data=content)
    if not trust_all and (doubts := trust.doubts(schema, unknown)):
        raise ModelError(
            f"{path} holds {listing(doubts)}, which could run code or reach other files. "
            "If you trust its source, add --trust-pickle."
        )
    model = skops.io.loads(content, trusted=unknown)
    if not all(_has_sound_trees(part) for _, part in parts_of([model])):
        raise _damaged(path)
    return model


def _has_sound_trees(model: Any) -> bool:
    """Of a scikit-learn tree or histogram boosting model; true of anything else."""
    if is_a(stored(model).get("tree_"), "sklearn", "Tree"):
        nodes = model.tree_
        return nodes.node_count == nodes.capacity and soundness.is_tree(
            nodes.children_left != -1, nodes.children_left, nodes.children_right, nodes.feature, model.n_features_in_
        )
    for tree in (tree for stage in stored(model).get("_predictors", ()) for tree in stage):
        table, inner = tree.nodes, tree.nodes["is_leaf"] == 0
        if not soundness.is_tree(inner, table["left"], table["right"], table["feature_idx"], model.n_features_in_):
            return False
        if (table["bitset_idx"][inner & (table["is_categorical"] != 0)] >= len(tree.raw_left_cat_bitsets)).any():
            return False
    return True


def _is_sound(library: str, content: bytes) -> bool:
    """Whether the library, in a process of its own, opens the file and finds whole trees in it."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "model")
        copy.write_bytes(content)
        with subprocess.Popen(
            [sys.executable, "-P", soundness.__file__, library, copy],
            cwd=folder,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "TMPDIR": folder},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as check:
            try:
                importlib.import_module(library)  # meanwhile
                return check.wait(_LEAST_SECONDS + _SECONDS_PER_BYTE * len(content)) == 0
            except subprocess.TimeoutExpired:
                return False
            finally:
                check.kill()


def _readable(path: Path, model: Any) -> Any:
    """The libraries pass over damage to the settings that they need only in training, which we do read."""
    reader = reader_for(model)
    try:
        _ = (
            reader.objective,
            reader.classes,
            reader.n_targets,
            reader.reweighted,
            reader.training.parameters,
            reader.inputs.columns(),
        )
    except REFUSALS as error:
        raise _damaged(path) from error
    return model


def _xgboost(path: Path, content: bytes) -> Any:
    if not _is_sound("xgboost", content):
        raise _xgboost_refusal(path, content)
    xgboost, raw = sys.modules["xgboost"], bytearray(content.lstrip())
    booster = xgboost.Booster(model_file=raw)
    # A file from an estimator goes back into one, which stops at the best round as it did.
    kind = json.loads(booster.attr("scikit_learn") or "{}").get("_estimator_type")
    if booster.attr("scikit_learn") is None:
        return _readable(path, booster)
    is_ranker = kind not in ("classifier", "regressor")
    model = getattr(xgboost, "XGBRanker" if is_ranker else f"XGB{kind.title()}")()
    model.load_model(raw)
    return _readable(path, model)


def _xgboost_refusal(path: Path, content: bytes) -> ModelError:
    installed = sys.modules["xgboost"].__version__
    if content.startswith(b"binf"):
        return ModelError(
            f"{path} is truncated, or in a format that XGBoost {installed} no longer reads. "
            "Save it from the version that wrote it, with a name ending in .json."
        )
    version = re.search(rb'(?s)"version":\s*\[\s*(\d+),\s*(\d+),\s*(\d+)|version\[#L\0{7}\x03i(.)i(.)i(.)\}$', content)
    saved = [str(int(part) if part.isdigit() else ord(part)) for part in version.groups() if part] if version else []
    if saved and saved[:2] != installed.split(".")[:2]:
        return _mismatch(path, "xgboost", ".".join(saved), installed)
    return _damaged(path)


def _lightgbm(path: Path, content: bytes) -> Any:
    if not _is_sound("lightgbm", content):
        raise _damaged(path)
    return _readable(path, sys.modules["lightgbm"].Booster(model_str=soundness.lightgbm_text(content)))


def _catboost(path: Path, content: bytes) -> Any:
    if not _is_sound("catboost", content):
        raise _damaged(path)
    model = sys.modules["catboost"].CatBoost().load_model(str(path), format=soundness.catboost_format(content))
    return _readable(path, model)
