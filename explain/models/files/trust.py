"""What a skops file may hold without the user's consent, judged from its schema before anything is built.

A name alone settles nothing. A class that is harmless as a filled-in object may open a file when called, and a
harmless object may call whichever method one of its attributes names. So each name is trusted for one way of
loading, the only callables are those that compute, and attributes that name a method or a path are checked.
"""

import importlib
import inspect
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

Node = dict[str, Any]

_PART_MODULES = re.compile(
    r"sklearn\.(_loss|calibration|compose|ensemble|frozen|impute|metrics\._scorer|model_selection|preprocessing|tree"
    r"|utils\._metadata_requests)(\._\w+|\.link|\.loss|\.predictor|\.binning)*"
)
_SCORES = re.compile(
    r"sklearn\.(metrics\._(classification|ranking|regression|scorer)"
    r"|feature_selection\._(univariate_selection|mutual_info))"
    r"\.([a-z]\w*_(score|loss|error|deviance|corrcoef|classif|regression)|chi2)"
)
_CHECK_ARRAY = "sklearn.utils.validation.check_array"  # histogram boosting with categories holds a partial of it
# By skops' loader, beyond what skops trusts by itself.
_NAMES = {
    "ObjectNode": r"xgboost\.(core\.Booster|sklearn\.XGB(RF)?(Classifier|Regressor|Ranker)|callback\.EarlyStopping)"
    r"|lightgbm\.(basic\.Booster|sklearn\.LGBM(Classifier|Regressor|Ranker))"
    r"|catboost\.core\.CatBoost(Classifier|Regressor|Ranker)?",
    "ConstructorFromReduceNode": r"builtins\.range",
    "DictNode": r"sklearn\.utils\._bunch\.Bunch|collections\.OrderedDict",
    "DefaultDictNode": r"collections\.defaultdict",
    "DTypeNode": r"numpy\.dtype",
    "FunctionNode": re.escape(_CHECK_ARRAY),
    "PartialNode": r"functools\.partial",
    "SparseMatrixNode": r"scipy\.sparse\._\w+\.\w+_(matrix|array)",
    "TreeNode": r"sklearn\.tree\._tree\.Tree",
    "TypeNode": r"collections\.OrderedDict|builtins\.(dict|object)",
}
_METHODS = r"auto|drop|predict|predict_proba|predict_log_proba|decision_function"
# The words that an attribute may hold, if it names a method, an attribute or a source of files.
_WORDS = {
    "_response_method": _METHODS,
    "response_method": _METHODS,
    "stack_method": _METHODS,
    "stack_method_": _METHODS,
    "chain_method": _METHODS,
    "chain_method_": _METHODS,
    "importance_getter": r"auto|([a-zA-Z]\w*\.)*(coef_|feature_importances_)",
    "input": r"content",
    "memory": r"(?!)",
}
_FUNCTIONS = ("func", "inverse_func", "_score_func", "score_func")


def doubts(schema: bytes, unknown: Collection[str]) -> list[str]:
    """What in a skops file needs consent, given its schema and the names that skops itself does not trust."""
    nodes = _Nodes(schema)
    found = {doubt for node in nodes.all for doubt in nodes.doubts(node, unknown)}
    return sorted(found | (set(unknown) - set(map(_name, nodes.all))))


def _name(node: Node) -> str:
    return f"{node['__module__']}.{node['__class__']}"


def _is_trusted(loader: str, name: str) -> bool:
    if loader in _NAMES and re.fullmatch(_NAMES[loader], name):
        return True
    if loader == "FunctionNode" and _SCORES.fullmatch(name):
        return inspect.isfunction(_defined(name))
    is_part = loader in ("ObjectNode", "TupleNode") and _PART_MODULES.fullmatch(name.rpartition(".")[0])
    return bool(is_part) and inspect.isclass(_defined(name))


def _defined(name: str) -> object:
    """What a trusted module defines under a name; None for what it merely imports."""
    module, _, member = name.rpartition(".")
    found = getattr(importlib.import_module(module), member)
    return found if getattr(found, "__module__", None) == module else None


class _Nodes:
    def __init__(self, schema: bytes) -> None:
        self.all: list[Node] = []
        self._by_id: defaultdict[object, dict[object, Node]] = defaultdict(dict)
        json.loads(schema, object_hook=self._note)

    def _note(self, node: Node) -> Node:
        if isinstance(loader := node.get("__loader__"), str) and loader != "CachedNode":
            self.all.append(node)
            self._by_id[node.get("__id__")][node["content"] if loader == "JsonNode" else id(node)] = node
        return node

    def _meanings(self, node: Node) -> list[Node]:
        """skops builds one object for all the nodes that share an id, so a node may stand for any of them."""
        return [node] if node.get("__id__") is None else list(self._by_id[node["__id__"]].values())

    def doubts(self, node: Node, unknown: Collection[str]) -> Iterator[str]:
        loader, name = node["__loader__"], _name(node)
        if loader == "JsonNode":
            if node["content"].lstrip().startswith(("[", "{")):  # skops gives lists and mappings nodes of their own
                yield "a collection stored as text"
        elif name == "builtins.map" or (name in unknown and not _is_trusted(loader, name)):
            yield name
        elif loader == "FunctionNode" and "content" in node:  # the first format named the function there
            yield "a function in skops' first format"
        elif loader == "PartialNode":
            for function in self._meanings(node["content"]["func"]):
                if _name(function) != _CHECK_ARRAY:
                    yield f"{name} of {_name(function)}"
        elif loader == "ObjectNode" and node.get("content") is not None:
            for state in self._meanings(node["content"]):
                yield from self._in_attributes(name, state)

    def _in_attributes(self, owner: str, state: Node) -> Iterator[str]:
        if state["__loader__"] != "DictNode":
            if state.get("content") != "null":
                yield owner
            return
        kind = _defined(owner)
        for key, value in state["content"].items():
            attribute = key.rstrip("\0")  # as NumPy's strings would read it
            if inspect.isfunction(getattr(kind, attribute, None)) or not self._is_harmless(attribute, value):
                yield f"{owner.rpartition('.')[2]}.{attribute}"

    def _is_harmless(self, attribute: str, value: Node) -> bool:
        if attribute in _FUNCTIONS:
            return all(
                one["__loader__"] in ("FunctionNode", "PartialNode", "JsonNode") for one in self._meanings(value)
            )
        return attribute not in _WORDS or all(
            item["__loader__"] == "JsonNode" and re.fullmatch(f'null|"({_WORDS[attribute]})"', item["content"])
            for item in self._items(value)
        )

    def _items(self, value: Node) -> Iterator[Node]:
        for one in self._meanings(value):
            for item in one["content"] if one["__loader__"] in ("ListNode", "TupleNode") else [one]:
                yield from self._meanings(item)
