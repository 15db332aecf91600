"""Read tables as people save them, into the columns and types that a model was trained on."""

from explain.inputs.tables.header import find_column
from explain.inputs.tables.read_options import ReadOptions
from explain.inputs.tables.table import DataFile, open_table
from explain.inputs.tables.values import parse_value

__all__ = ["DataFile", "ReadOptions", "find_column", "open_table", "parse_value"]
