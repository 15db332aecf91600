"""Find the formulas of a sheet that no spreadsheet program has worked out."""

import posixpath
import re
import zipfile
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")


def uncalculated_cells(path: Path, sheet: str) -> dict[tuple[int, int], str]:
    """Each such formula of an .xlsx or .xlsm file, by its row and column, counted from 0.

    openpyxl stores no value with a formula. XlsxWriter stores 0, and asks for a full calculation on loading.
    """
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        part = _sheet_part(archive, book, sheet)
        with archive.open(part) as stream:
            if not any(map(_FORMULA.search, iter(lambda: stream.read(1 << 24), b""))):
                return {}
        with archive.open(part) as stream:
            formulas = _formulas(stream)
    is_stale = any(setting.get("fullCalcOnLoad") in ("1", "true") for setting in book.iterfind("{*}calcPr"))
    placeholders = (None, "0") if is_stale and all(value in (None, "0") for _, value in formulas.values()) else (None,)
    return {place: text for place, (text, value) in formulas.items() if value in placeholders}


def _sheet_part(archive: zipfile.ZipFile, book: ElementTree.Element, sheet: str) -> str:
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.get("Target", "") for link in links}
    sheets = {
        entry.get("name"): value
        for entry in book.iterfind("{*}sheets/{*}sheet")
        for key, value in entry.items()
        if key.endswith("}id")
    }
    return posixpath.join("xl", targets[sheets[sheet]]).lstrip("/")


def _formulas(stream: IO[bytes]) -> dict[tuple[int, int], tuple[str, str | None]]:
    """Each formula and its stored value. A row or cell that does not state its place follows the one before."""
    found, row = {}, -1
    for _, element in ElementTree.iterparse(stream):
        if element.tag.rpartition("}")[2] != "row":
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1
        for cell in element:
            column = _column_number(cell.attrib["r"]) if "r" in cell.attrib else column + 1
            if (formula := cell.findtext("{*}f")) is not None:
                value = cell.findtext("{*}v")
                # Only a formula of the type "str" can have worked out as empty text.
                found[row, column] = f"={formula}", value if value or cell.get("t") == "str" else None
        element.clear()
    return found


def _column_number(reference: str) -> int:
    letters = reference.upper().rstrip("0123456789")
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1
