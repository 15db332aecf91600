"""Which rules does the model follow?"""

from explain.analyses.rules.conditions import Condition, Reading
from explain.analyses.rules.finding import find_rules
from explain.analyses.rules.members import is_single_tree, row_path, view_tree
from explain.analyses.rules.ruleset import Rule, Rules
from explain.analyses.rules.summary import summary_tree
from explain.analyses.rules.views import Node, Step, TreeView

__all__ = [
    "Condition",
    "Node",
    "Reading",
    "Rule",
    "Rules",
    "Step",
    "TreeView",
    "find_rules",
    "is_single_tree",
    "row_path",
    "summary_tree",
    "view_tree",
]
