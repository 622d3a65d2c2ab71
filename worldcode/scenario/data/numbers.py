"""Recognises numbers as people write them, and gives them one spelling."""

import re
from decimal import Decimal

from ...text.missing_values import is_missing

_SPACES = "' \u00a0\u202f\u2019"
_FORMS = {
    mark: re.compile(rf"[+-]?([0-9]+|[1-9][0-9]{{0,2}}([{group}{_SPACES}][0-9]{{3}})+)([{mark}][0-9]+)?([eE][+-]?\d+)?")
    for mark, group in (".,", ",.")
}
_TO_ASCII = {0xFF00 + ord(sign) - 0x20: sign for sign in "0123456789.,+-"} | {0x2212: "-"}  # full width, and minus
_CURRENCY = re.compile(r"^([+-]?)([$€£¥₹])\s?|\s?([$€£¥₹])$")
_WITH_EXPONENT = re.compile(r"[+-]?[0-9]{1,20}(\.[0-9]{1,20})?[eE][+-]?[0-9]{1,2}")
_ROUNDED_BY_SPREADSHEET = re.compile(r".*E\+(1[1-9]|[2-9][0-9])")  # as Excel saves a number of 12 digits or more


def is_number(cell: str) -> bool:
    return any(form.fullmatch(cell) for form in _FORMS.values())


def decimal_marks(column: list[str]) -> set[str]:
    """The decimal marks with which every cell that has a value is a number."""
    values = [cell for cell in column if not is_missing(cell)]
    return {mark for mark, form in _FORMS.items() if all(map(form.fullmatch, values))}


def with_point(column: list[str], mark: str) -> list[str]:
    """The numbers with a point for the decimal mark `mark`, and nothing between thousands."""
    table = str.maketrans(mark, ".", _SPACES + ".,".replace(mark, ""))
    return [cell if is_missing(cell) else cell.translate(table) for cell in column]


def undecorated(column: list[str]) -> list[str]:
    """The numbers in ASCII, and without a currency sign if they all have the same one or none."""
    column = [cell.translate(_TO_ASCII) for cell in column]
    signs = {match[2] or match[3] for cell in column if (match := _CURRENCY.search(cell))}
    return [_CURRENCY.sub(r"\1", cell) or cell for cell in column] if len(signs) == 1 else column


def as_whole(cell: str) -> str:
    """A whole number such as R's 1e+05, written out. One that may have lost digits is left, and later refused."""
    if _WITH_EXPONENT.fullmatch(cell) and not _ROUNDED_BY_SPREADSHEET.fullmatch(cell):
        number = Decimal(cell)
        if number == int(number) and abs(number) <= 2**53:
            return str(int(number))
    return cell
