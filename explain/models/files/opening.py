"""Open model files, recognised by their content."""

import importlib
import io
import json
import os
import pickle
import re
import struct
import sys
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from explain.errors import ExplainError, InputError, ModelError, SetupError, listing
from explain.models.files.trust import has_sound_trees, is_trusted
from explain.models.readers import cbm, ubjson
from explain.models.readers.base import REFUSALS

# Pickle itself, then the compressions that joblib writes: zlib, gzip, bzip2, xz, lzma and lz4.
_PICKLE = re.compile(rb"\x80[\x02-\x05]|c[\w.]+\n\w+\n|x[\x01^\x9c\xda]|\x1f\x8b|BZh|\xfd7zXZ|]\x00\x00|\x04\x22M\x18")
_DAMAGE = (*REFUSALS, EOFError, OSError, pickle.PickleError, struct.error, zipfile.BadZipFile, zlib.error)
_PACKAGES = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}


def read_model(path: str | os.PathLike[str], *, trust_pickle: bool = False) -> Any:
    """The estimator in a skops, XGBoost, LightGBM, CatBoost, pickle or joblib file.

    Parameters
    ----------
    trust_pickle : bool
        Allow files that can run code when opened: pickle, joblib, and skops files that hold other types than
        those of scikit-learn and the boosting libraries.
    """
    path = Path(path)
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
    if content.startswith(cbm.SIGNATURE) or re.match(rb'\{\s*"(ctr_data|features_info|model_info)"', start):
        return _catboost
    if re.match(rb"tree\r?\n", start):
        return _lightgbm
    if content.startswith(b"{" + ubjson.key("learner")) or re.match(rb'\{\s*"(learner|version)"', start):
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
    if content.startswith(b"binf"):
        raise ModelError(f"{path} is from an old version of XGBoost. Save it from there with a name ending in .json.")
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
    import skops.io

    unknown = skops.io.get_untrusted_types(data=content)
    if not trust_all and (refused := [name for name in unknown if not is_trusted(name)]):
        raise ModelError(
            f"{path} holds {listing(refused)}, which could run any code. If you trust its source, add --trust-pickle."
        )
    model = skops.io.loads(content, trusted=unknown)
    if not has_sound_trees(model):
        raise _damaged(path)
    return model


def _xgboost(path: Path, content: bytes) -> Any:
    # XGBoost reads past the end of a truncated file, so we parse it first.
    document = ubjson.parse(content)[0] if content.startswith(b"{L") else json.loads(content)
    xgboost = importlib.import_module("xgboost")
    # A file from an estimator goes back into one, which stops at the best round as it did.
    kind = json.loads(document["learner"]["attributes"].get("scikit_learn", "{}")).get("_estimator_type")
    model = {"classifier": xgboost.XGBClassifier, "regressor": xgboost.XGBRegressor}.get(kind, xgboost.Booster)()
    saved = [int(part) for part in document["version"]]
    try:
        model.load_model(bytearray(content.lstrip()))
    except ValueError as error:
        if saved[:2] == [int(part) for part in xgboost.__version__.split(".")[:2]]:
            raise
        raise _mismatch(path, "xgboost", ".".join(map(str, saved)), xgboost.__version__) from error
    return model


def _lightgbm(path: Path, content: bytes) -> Any:
    text = content.decode().replace("\r\n", "\n")
    _, ended, rest = text.rpartition("\nend of parameters\n")
    if not ended or (rest.strip() and not rest.lstrip().startswith("pandas_categorical:")):
        raise _damaged(path)
    # Given the trees' sizes, LightGBM parses in threads, where a fault aborts the process.
    text = re.sub(r"\ntree_sizes=.*", "", text, count=1)
    return importlib.import_module("lightgbm").Booster(model_str=text)


def _catboost(path: Path, content: bytes) -> Any:
    model = importlib.import_module("catboost").CatBoost()
    is_binary = content.startswith(cbm.SIGNATURE)
    if not is_binary:
        json.loads(content)
    elif len(content) < 8 + int.from_bytes(content[4:8], "little"):  # the size of the trees' part
        raise _damaged(path)
    return model.load_model(str(path), format="cbm" if is_binary else "json")
