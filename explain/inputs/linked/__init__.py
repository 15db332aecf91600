"""Columns that were made from one another before the model saw them, and so must move together."""

from explain.inputs.linked.dummies import OTHER_LEVEL, Dummies
from explain.inputs.linked.finding import find_linkage
from explain.inputs.linked.linkage import Linkage
from explain.inputs.linked.waves import Wave

__all__ = ["OTHER_LEVEL", "Dummies", "Linkage", "Wave", "find_linkage"]
