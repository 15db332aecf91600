"""Check that a model's trees point inside themselves. The libraries follow them without checking.

Run as a program, this checks a boosting library's own file. Those libraries can abort, or read past the end of a
damaged file, so they first open it in a process that may be lost. For a quick start it imports nothing of ours.
"""

import importlib
import json
import re
import sys
import tempfile
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np


def is_tree(inner: Any, left: Any, right: Any, column: Any, width: int) -> bool:
    """Whether every walk from node 0 tests only columns that exist, and ends at a leaf."""
    inner, left, right, column = map(np.asarray, (inner, left, right, column))
    if not len(inner) == len(left) == len(right) == len(column) > 0:
        return False
    children, tested = np.concatenate([left[inner], right[inner]]), column[inner]
    # A walk can come back to a node only if that is the root, or has two parents.
    is_inside = ((children > 0) & (children < len(left))).all() and ((tested >= 0) & (tested < width)).all()
    return bool(is_inside and len(np.unique(children)) == len(children))


def lightgbm_text(content: bytes) -> str:
    """Without the trees' sizes, given which LightGBM parses in threads, where a fault aborts the process."""
    return re.sub(r"\ntree_sizes=.*", "", content.decode().replace("\r\n", "\n"), count=1)


def _xgboost_is_sound(path: Path) -> bool:
    content = path.read_bytes().lstrip()
    booster = importlib.import_module("xgboost").Booster(model_file=bytearray(content))
    learner = json.loads(booster.save_raw("json"))["learner"]
    width, shape = booster.num_features(), learner["learner_model_param"]
    model = _xgboost_model(learner)
    # Loading follows some numbers that it does not keep, so the file's own are checked where they can be read.
    stored = model if content.startswith((b"{L", b"binf")) else _xgboost_model(json.loads(content)["learner"])
    if not all(_xgboost_tree_is_sound(tree, width) for tree in stored.get("trees", ())):
        return False
    n_outputs = max(int(shape["num_class"]), int(shape.get("num_target", 1)))
    if not all(0 <= output < n_outputs for output in model.get("tree_info", ())):
        return False
    if not _divides(model.get("iteration_indptr", [0]), len(model.get("trees", ()))):
        return False
    if len(booster.feature_names or range(width)) != width or not _labels_are_sound(model.get("cats", {})):
        return False
    booster.predict(sys.modules["xgboost"].DMatrix(np.zeros((1, width))), validate_features=False)
    return True


def _xgboost_model(learner: dict[str, Any]) -> Any:
    return learner["gradient_booster"].get("gbtree", learner["gradient_booster"])["model"]


def _xgboost_tree_is_sound(tree: dict[str, Any], width: int) -> bool:
    left, sizes = np.array(tree["left_children"]), tree.get("categories_sizes", [])
    return (
        is_tree(left != -1, left, tree["right_children"], tree["split_indices"], width)
        and all(0 <= node < len(left) for node in (*tree["parents"][1:], *tree.get("categories_nodes", ())))
        and [*tree.get("categories_segments", ()), len(tree.get("categories", ()))] == np.cumsum([0, *sizes]).tolist()
        and min(tree.get("categories") or [0]) >= 0
    )


def _divides(bounds: list[int], size: int) -> bool:
    """Whether the bounds cut that many items into consecutive runs."""
    return bounds == sorted(bounds) and bounds[0] == 0 and bounds[-1] == size


def _labels_are_sound(stored: dict[str, Any]) -> bool:
    """Of XGBoost's category labels: each column's text, and the order in which to search it."""
    columns = stored.get("enc", ())
    if not all(_divides(one["offsets"], len(one["values"])) for one in columns if one.get("offsets")):
        return False
    counts = [len(one["offsets"]) - 1 if one.get("offsets") else len(one["values"]) for one in columns]
    bounds, order = np.cumsum([0, *counts]).tolist(), stored.get("sorted_idx", [])
    return not bounds[-1] or (
        stored["feature_segments"] == bounds
        and all(sorted(order[start:end]) == list(range(end - start)) for start, end in pairwise(bounds))
    )


def _lightgbm_is_sound(path: Path) -> bool:
    text = lightgbm_text(path.read_bytes())
    trees, ended, rest = text.rpartition("\nend of parameters\n")
    if not ended or (rest.strip() and not rest.lstrip().startswith("pandas_categorical:")):
        return False
    # A setting without its colon is read out of bounds, which crashes only now and then.
    if not re.fullmatch(r"(\[\w+: .*\]\n|\n)*", trees.partition("\nparameters:\n")[2]):
        return False
    booster = importlib.import_module("lightgbm").Booster(model_str=text)
    blocks = trees.partition("\nend of trees")[0].split("\nTree=")[1:]
    sizes = re.search(rb"\ntree_sizes=(.*)", path.read_bytes())
    if booster.num_trees() != len(sizes[1].split() if sizes else blocks):
        return False
    if not all(_lightgbm_tree_is_sound(block, booster.num_feature()) for block in blocks):
        return False
    booster.dump_model(num_iteration=1)
    booster.predict(np.zeros((1, booster.num_feature())))
    return True


def _lightgbm_tree_is_sound(block: str, width: int) -> bool:
    fields = {name: values.split() for name, values in re.findall(r"(\w+)=(.*)", block)}
    n_splits = int(fields["num_leaves"][0]) - 1
    if not n_splits:
        return True
    # Leaves are numbered -1, -2, ... apart from the splits. Here they follow them.
    left, right, column, kind = (
        np.pad(np.array(fields[name], np.int64), (0, n_splits + 1))
        for name in ("left_child", "right_child", "split_feature", "decision_type")
    )
    left, right = (np.where(child < 0, n_splits + ~child, child) for child in (left, right))
    category_set = np.array(fields["threshold"], np.float64)[kind[:n_splits] & 1 == 1]
    bounds = [int(bound) for bound in fields.get("cat_boundaries", [0])]
    return (
        is_tree(np.arange(2 * n_splits + 1) < n_splits, left, right, column, width)
        and len(fields["leaf_value"]) == n_splits + 1
        and bool(((category_set >= 0) & (category_set < len(bounds) - 1)).all())
        and _divides(bounds, len(fields.get("cat_threshold", ())))
        and all(0 <= int(at) < width for at in fields.get("leaf_features", ()))
    )


def catboost_format(content: bytes) -> str:
    return "cbm" if content.startswith(b"CBM1") else "json"


def _catboost_is_sound(path: Path) -> bool:
    model = importlib.import_module("catboost").CatBoost()
    kind = catboost_format(path.read_bytes())
    if kind == "json":
        json.loads(path.read_bytes())  # CatBoost makes do with the part before a fault
    model.load_model(str(path), format=kind)
    json.loads(model.get_metadata().get("params", "{}"))
    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        return True  # such a model cannot be exported
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(f"{folder}/model", format="json")  # which visits every split and leaf
        json.loads(Path(folder, "model").read_bytes())
    model.predict([[0] * len(model.feature_names_)], prediction_type="RawFormulaVal")
    return True


if __name__ == "__main__":
    library, file = sys.argv[1:]
    # The libraries would import these, slowly, for wrappers that are not needed here.
    sys.modules.update(dict.fromkeys(["sklearn", "dask", "matplotlib"]))  # type: ignore[arg-type]
    checks = {"xgboost": _xgboost_is_sound, "lightgbm": _lightgbm_is_sound, "catboost": _catboost_is_sound}
    sys.exit(not checks[library](Path(file)))
