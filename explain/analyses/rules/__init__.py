"""Which rules does the model follow?"""

from explain.analyses.rules.conditions import Condition, Reading
from explain.analyses.rules.ruleset import Rule, Rules
from explain.analyses.rules.views import Node, Step, TreeView

__all__ = ["Condition", "Node", "Reading", "Rule", "Rules", "Step", "TreeView"]
