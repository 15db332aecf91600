"""A chapter as data. Each kind of block has one function, registered with `add_block`."""

import math
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd

from explain.report import blocks as kinds
from explain.report.plain_text import plain_text


def chapter_data(chapter: kinds.Chapter) -> dict[str, Any]:
    """Our sentences only word the results, and are left out. The author's are kept."""
    data: dict[str, Any] = {**chapter.data, "tables": {}}
    if chapter.is_authors:
        data["text"] = plain_text(block for block in chapter.blocks if not isinstance(block, kinds.Table))
    for block in (*chapter.blocks, *chapter.unshown):
        add_block(block, data)
    return data


@singledispatch
def add_block(block: kinds.Block, data: dict[str, Any]) -> None:
    raise NotImplementedError(block.kind)


@add_block.register
def _words(
    block: kinds.Paragraph | kinds.Listing | kinds.Prose | kinds.Tiles | kinds.Callout | kinds.Facts,
    data: dict[str, Any],
) -> None:
    """These hold no data of their own."""


@add_block.register
def _nested(block: kinds.Bullets | kinds.Quotation, data: dict[str, Any]) -> None:
    for inner in block.blocks:
        add_block(inner, data)


@add_block.register
def _table(block: kinds.Table, data: dict[str, Any]) -> None:
    data["tables"][block.key] = {"title": block.title, "rows": block.records}


@add_block.register
def _exhibit(block: kinds.Exhibit, data: dict[str, Any]) -> None:
    data["tables"][block.table.key] = {"title": block.title, "rows": block.table.records}


@add_block.register
def _picture(block: kinds.Picture, data: dict[str, Any]) -> None:
    data.setdefault("figures", []).append({"title": block.title, "image": block.address})


@add_block.register
def _pair(block: kinds.Pair, data: dict[str, Any]) -> None:
    add_block(block.left, data)
    add_block(block.right, data)


def plain_data(value: Any) -> Any:
    """JSON's own types; a figure that does not exist is null."""
    if isinstance(value, np.ndarray | np.generic):
        return plain_data(value.tolist())
    if isinstance(value, float):
        return value + 0.0 if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain_data(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain_data(entry) for entry in value]
    if is_dataclass(value) and not isinstance(value, type):
        return plain_data(asdict(value))
    return None if value is pd.NA or value is pd.NaT else str(value)
