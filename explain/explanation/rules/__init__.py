"""Which rules does the model follow?"""

from explain.explanation.rules.finding import find_rules
from explain.explanation.rules.members import is_single_tree, row_path, view_tree
from explain.explanation.rules.ruleset import Rule, Rules
from explain.explanation.rules.summary import summary_tree
from explain.explanation.rules.views import Node, PathStep, TreeView
from explain.inputs.conditions import Condition, Reading

__all__ = [
    "Condition",
    "Node",
    "PathStep",
    "Reading",
    "Rule",
    "Rules",
    "TreeView",
    "find_rules",
    "is_single_tree",
    "row_path",
    "summary_tree",
    "view_tree",
]
