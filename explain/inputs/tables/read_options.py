"""What a user can say about a file to settle a doubt."""

import codecs
from dataclasses import dataclass

from explain.errors import InputError, listing

DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("day-first", "month-first")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """How to read a table. Whatever is left out is worked out from the file.

    Parameters
    ----------
    decimal : {".", ","}, optional
        The decimal mark. The other one then separates thousands.
    dates : {"day-first", "month-first"}, optional
        How to read a date such as 01/02/2024.
    sheet : str, optional
        The sheet of a workbook.
    separator : str, optional
        The character between the cells of a text file.
    encoding : str, optional
        The encoding of a text file, where it is not UTF-8, UTF-16 or Windows-1252.
    """

    decimal: str | None = None
    dates: str | None = None
    sheet: str | None = None
    separator: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name, value, choices in (("decimal", self.decimal, DECIMAL_MARKS), ("dates", self.dates, DATE_ORDERS)):
            if value is not None and value not in choices:
                raise InputError(f"--{name} cannot be {value!r}. Choose from {listing(choices)}.")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise InputError(f"--separator cannot be {self.separator!r}. Give one character, such as ';'.")
        if self.encoding is not None:
            try:
                " ".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                raise InputError(
                    f"--encoding {self.encoding!r} is unknown. Give a name such as utf-8 or cp1251."
                ) from None
