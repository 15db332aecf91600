"""Read CSV and its kin, compressed or not."""

import bz2
import codecs
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import IO, Any, TextIO

import chardet
import numpy as np

from explain.errors import InputError, listing
from explain.inputs.tables.blocks import Block, FileColumn, TextCells
from explain.inputs.tables.engines import Lines
from explain.inputs.tables.header import HEADER_WITHIN, find_header
from explain.inputs.tables.quick_parser import QuickParser
from explain.inputs.tables.read_options import DECIMAL_MARKS, ReadOptions

BLOCK_CHARACTERS = 8_000_000
_LONGEST_LINE = 10_000_000
_SEPARATORS = ",;\t|"
_SAMPLE_ROWS = 200
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_NOT_A_TABLE = "This is not a table in a known format or encoding. Save it as CSV, or give --encoding."


@contextmanager
def _open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with ExitStack() as stack:
            file = stack.enter_context(path.open("rb"))
            start = file.peek(10)
            stream: Any = file
            if start.startswith(b"\x1f\x8b"):
                stream = gzip.open(file)  # noqa: SIM115
            elif start.startswith(b"BZh") and start[4:10] == b"1AY&SY":
                stream = bz2.open(file)  # noqa: SIM115
            elif start.startswith(b"\xfd7zXZ"):
                stream = lzma.open(file)  # noqa: SIM115
            elif start.startswith(b"PK\x03\x04"):
                stream = _only_member(stack.enter_context(zipfile.ZipFile(file)))
            yield stack.enter_context(stream)
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(f"The archive is cut short or damaged ({error}). Copy or export it again.") from error


def _only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
    if len(names) != 1:
        raise InputError(f"The archive holds {len(names)} files ({listing(names)}). Unpack the one to read.")
    try:
        return archive.open(names[0])
    except (RuntimeError, NotImplementedError) as error:
        raise InputError(f"The archive cannot be opened ({error}). Unpack it first.") from error


def _encoding(path: Path) -> str:
    with _open_bytes(path) as stream:
        # Plain ASCII says nothing about the encoding, and the first accent may come late.
        sample = next(filterfalse(bytes.isascii, iter(lambda: stream.read(1 << 16), b"")), b"")
        sample += stream.read(1 << 16)  # that accent's bytes may run on past the chunk
    if (encoding := chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]) is None:
        raise InputError(_NOT_A_TABLE)
    return encoding


class DelimitedFile:
    """Text with one row on a line.

    A compiled parser reads the whole file, or else each block, if it proves regular. The csv module, which can count
    lines and cells, takes any other: one with empty or ragged rows, or with a line break inside a cell.
    """

    def __init__(self, path: Path, names: Sequence[str], options: ReadOptions) -> None:
        self._path = path
        self._encoding = options.encoding or _encoding(path)
        with self._open() as stream:
            head = list(islice(_lines(stream), HEADER_WITHIN + _SAMPLE_ROWS))
        splits = {separator: _split(head, separator) for separator in options.separator or _SEPARATORS}
        found = {
            separator: header
            for separator, (rows, _) in splits.items()
            if (header := find_header(rows, names)) is not None
        }
        if not found:
            raise InputError("The file is empty. Export it again.")
        self._separator = max(found, key=lambda separator: found[separator].merit)
        rows, ends = splits[self._separator]
        row = found[self._separator].row
        self.header = found[self._separator].names
        if "\0" in "".join(self.header).strip("\0"):
            raise InputError(_NOT_A_TABLE)
        self._header_lines = ends[row]
        # Spaces after a separator belong to the cell, unless the header has them too or a quotation mark follows.
        as_written, _ = _split(head, self._separator, skips_spaces=False)
        self._pads_quotes = any(re.match(' +"', cell) for cells in as_written for cell in cells)
        self._pads_names = f"{self._separator} " in head[ends[row] - 1]
        self._sample = [cells for cells in rows[row + 1 :] if len(cells) == len(self.header)]
        self._marks = (options.decimal,) if options.decimal else DECIMAL_MARKS

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        try:
            with _open_bytes(self._path) as raw, io.TextIOWrapper(raw, self._encoding) as stream:
                yield stream
        except UnicodeError as error:
            raise InputError(
                f"This is not a table in {self._encoding} text throughout. Save it as CSV in UTF-8, or give --encoding."
            ) from error

    def whole(self, columns: Sequence[FileColumn]) -> Block | None:
        """Every row at once, if the file is regular throughout and a parser can read it where it lies."""
        with _open_bytes(self._path) as raw:
            if not isinstance(raw, io.BufferedReader) or not codecs.lookup(self._encoding).name.startswith("utf-8"):
                return None
            head = islice(io.TextIOWrapper(raw, "utf-8", newline=""), self._header_lines)
            start = len("".join(head).encode())
        lines = Lines(np.asarray(np.memmap(self._path, mode="r"))[start:], self._path, self._header_lines)
        # The limit on a line is kept where blocks are cut. pandas drops a separator after a lone carriage return.
        if lines.has_long_line or lines.occurrences("\r") not in (0, lines.n_breaks):
            return None
        return self._parser(columns).parse(lines, self._header_lines)

    def blocks(self, columns: Sequence[FileColumn]) -> Iterator[Block]:
        """Read from the first row, giving the cells of `columns` in that order."""
        parser = self._parser(columns)
        with self._open() as stream:
            line = sum(1 for _ in islice(stream, self._header_lines))
            for text in _pieces(stream):
                lines = Lines(np.frombuffer(text.encode(), np.uint8))
                block, n_lines = parser.parse(lines, line), lines.n_breaks
                if block is None:
                    block, n_lines = self._read_carefully(text, stream, line, columns)
                line += n_lines
                if len(block.lines):
                    yield block

    def _skips_spaces(self, columns: Sequence[FileColumn]) -> bool:
        return self._pads_quotes or (self._pads_names and not any(column.is_as_stored for column in columns))

    def _parser(self, columns: Sequence[FileColumn]) -> QuickParser:
        skips = self._skips_spaces(columns)
        return QuickParser(self._separator, skips, len(self.header), columns, self._sample, self._marks)

    def _read_carefully(self, text: str, rest: TextIO, before: int, columns: Sequence[FileColumn]) -> tuple[Block, int]:
        """Split `text`, reading on into `rest` if its last cell is still open. Also gives the lines read."""
        source = chain(io.StringIO(text), _lines(rest))
        reader = csv.reader(
            source, delimiter=self._separator, skipinitialspace=self._skips_spaces(columns), strict=True
        )
        width, n_lines = len(self.header), text.count("\n")
        named = max(position for position, name in enumerate(self.header) if name.strip()) + 1
        rows, lines = [], []
        while reader.line_num < n_lines:
            line = before + reader.line_num + 1
            try:
                row = next(reader)
            except csv.Error as error:
                raise InputError(
                    f"The row on line {line} has a stray or unclosed quotation mark ({error}). Correct it."
                ) from error
            # In a file of one column, a quoted empty cell is how a missing value is written.
            if not "".join(row).strip("\x1a\0 \t\xa0") and not (width == 1 and row == [""]):
                continue
            if len(row) < named or "".join(row[width:]).strip():
                raise InputError(self._ragged(row, line))
            rows.append(row if len(row) == width else (row + [""] * width)[:width])
            lines.append(line)
        cells = [TextCells.of(row[column.position] for row in rows) for column in columns]
        return Block(cells, np.array(lines, dtype=np.int64), "line"), reader.line_num

    def _ragged(self, row: list[str], line: int) -> str:
        advice = (
            f"Put quotation marks around any cell that holds {self._separator!r}."
            if len(row) > len(self.header)
            else "Complete the line, or delete it if it is not a row of the table."
        )
        start = self._separator.join(row)[:40]
        cells = "1 cell" if len(row) == 1 else f"{len(row)} cells"
        width = len(self.header)
        return f"The row on line {line}, starting {start!r}, has {cells} but the header has {width}. {advice}"


def _pieces(stream: TextIO) -> Iterator[str]:
    """Runs of whole lines."""
    while text := stream.read(BLOCK_CHARACTERS):
        text += next(_lines(stream), "")
        yield text if text.endswith("\n") else text + "\n"


def _lines(stream: TextIO) -> Iterator[str]:
    while line := stream.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE:
            raise InputError(f"A line is longer than {_LONGEST_LINE:,} characters. Save one row on each line.")
        yield line


def _split(head: list[str], separator: str, *, skips_spaces: bool = True) -> tuple[list[list[str]], list[int]]:
    """The first rows under one separator, and the line on which each ends."""
    lines = (line.removeprefix("\ufeff") for line in head)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=skips_spaces)
    rows, ends = [], []
    try:
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        # Under a wrong separator a cell can outgrow the csv module's limit; the rows before it still count.
        pass
    return rows, ends
