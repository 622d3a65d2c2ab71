"""Rewrites the numbers, truth values and lists in a table's columns in one spelling. Text is left as it is."""

import re
from typing import NamedTuple

from ...protocol.errors import UsageError
from . import numbers
from .fields import Field
from .rows import R_MISSING

_TRUTHS = {"t": "true", "f": "false", "1.0": "true", "0.0": "false", "1,0": "true", "0,0": "false"}
_NEVER_TEXT = (R_MISSING, "<NA>", "NaN", "nan", "#N/A", "NULL", "\\N")
_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_BETWEEN_NUMBERS = r"\s*[,|]\s*|\s+"
_BRACKETED = re.compile(r"(?!.*[)\]}]\s*;)(\w*\(|\[|\{).*[)\]}]", re.DOTALL)


class Column(NamedTuple):
    """A column of a table, with the Record's field that it fills, if any."""

    name: str
    field: Field | None
    cells: list[str]


class ColumnNormalizer:
    """Rewrites the columns of one table, each by its field's type if it has one.

    `lines` has the line of each row, for messages. What a user should know of the reading is added to `notices`.
    """

    def __init__(self, file: str, separator: str, lines: list[int], notices: list[str]) -> None:
        self._file = file
        self._separator = separator
        self._lines = lines
        self._notices = notices

    def normalize(self, columns: list[Column]) -> list[list[str]]:
        """The new cells of each column. They are done together, as one may show another's decimal mark."""
        columns = [column._replace(cells=_without_markers(column)) for column in columns]
        marks = [numbers.decimal_marks(column.cells) if _may_be_numbers(column.field) else set() for column in columns]
        proven = {mark for possible in marks if len(possible) == 1 for mark in possible}
        return [self._column(column, possible, proven) for column, possible in zip(columns, marks, strict=True)]

    def _column(self, column: Column, possible: set[str], proven: set[str]) -> list[str]:
        """`possible` are the decimal marks that fit this column, and `proven` those that some column must have."""
        field, cells = column.field, column.cells
        if field and field.is_list:
            return self._lists(column, field)
        if field and field.kind == "text":
            return cells
        if field and field.kind == "bool":
            cells = [_TRUTHS.get(cell.lower(), cell) for cell in cells]
        if all(cell.lower() in ("true", "false", "") for cell in cells):
            return [cell.lower() for cell in cells]
        marks = possible if len(possible) == 1 else possible & proven
        if field:
            return self._numbers(column._replace(cells=cells), field, marks) if possible else cells
        # Between commas, "3,4" is more often text than a number.
        if marks == {"."} or (marks == {","} and self._separator != ","):
            normalized = numbers.with_point(cells, *marks)
            self._note_first_change(column, normalized)
            return normalized
        return cells

    def _numbers(self, column: Column, field: Field, marks: set[str]) -> list[str]:
        """The cells of a numeric field, with a decimal point. `marks` are the decimal marks that they may have."""
        cells = column.cells
        if len(marks) == 1:
            cells = numbers.with_point(cells, *marks)
            if field.kind == "int" and self._separator == ",":  # 31.000 is known to be 31
                cells = [cell.removesuffix(".000") for cell in cells]
        elif not any("." in cell or "," in cell for cell in cells):
            cells = numbers.with_point(cells, ".")  # takes out the spaces between thousands
        elif field.kind == "int":
            # A whole number has no decimals, so "1,250" is in thousands. So is 1.250, where commas are decimal.
            mark, thousands = (",", ".") if self._separator == ";" else (".", ",")
            has_digits = any(thousands in cell and not cell.endswith("000") for cell in cells)
            if (has_digits or self._separator == ",") and not any(mark in cell for cell in cells):
                cells = numbers.with_point(cells, mark)
        elif field.kind == "float" and self._separator == ";":  # saved where a point often marks thousands
            for row, cell in enumerate(cells):
                if "." in cell and _THOUSANDS.fullmatch(cell):
                    hint = "save numbers without a thousands separator, or the file with commas"
                    raise self._ambiguous(column, row, f"{cell.replace('.', '')} or {float(cell)}", hint)
        return list(map(numbers.as_whole, cells)) if field.kind == "int" else cells

    def _lists(self, column: Column, field: Field) -> list[str]:
        """The cells of a list field, with semicolons between items. Lists in brackets are left to the worker."""
        bare = {row: cell for row, cell in enumerate(column.cells) if cell and not _BRACKETED.fullmatch(cell)}
        if any(";" in cell for cell in bare.values()):
            return column.cells
        separator = _word_separator(list(bare.values())) if field.kind == "text" else _BETWEEN_NUMBERS
        if field.kind in ("int", "float"):
            divisible = {row: cell for row, cell in bare.items() if re.search(_BETWEEN_NUMBERS, cell)}
            if divisible and all(_may_be_one_number(cell, field) for cell in divisible.values()):
                row = next(iter(divisible))
                raise self._ambiguous(column, row, "one number or several", "write a list in brackets: [1, 5] or [1.5]")
        cells = [
            re.sub(separator, "; ", cell) if separator and row in bare else cell
            for row, cell in enumerate(column.cells)
        ]
        if field.kind == "text":
            self._note_first_change(column, cells)
        return cells

    def _ambiguous(self, column: Column, row: int, readings: str, hint: str) -> UsageError:
        place = f"{self._file}:{self._lines[row]}: column {column.name}"
        return UsageError(f"{place}: {column.cells[row][:40]} could be {readings}", hint)

    def _note_first_change(self, column: Column, normalized: list[str]) -> None:
        for before, after in zip(column.cells, normalized, strict=True):
            if before != after:
                self._notices.append(f"in the column {column.name}, {before[:40]!r} is read as {after[:40]!r}")
                return


def _may_be_numbers(field: Field | None) -> bool:
    return field is None or (field.kind in ("int", "float") and not field.is_list)


def _without_markers(column: Column) -> list[str]:
    """The cells, with markers of missing text emptied, and numbers in ASCII without a currency sign."""
    field, cells = column.field, column.cells
    if field and field.kind == "text":
        markers = _NEVER_TEXT if field.is_optional and field.default in (None, "None") else (R_MISSING,)
        return ["" if cell in markers else cell for cell in cells]
    cells = ["NA" if cell == R_MISSING else cell for cell in cells]
    return numbers.undecorated(cells) if field and _may_be_numbers(field) else cells


def _word_separator(cells: list[str]) -> str | None:
    """A pattern for what separates the items of lists of text. None if they are sentences, or tiles such as 3,4."""
    if any("|" in cell for cell in cells):
        return r"\s*\|\s*"
    if any(cell.endswith((".", "!", "?")) or any(len(part.split()) > 4 for part in cell.split(",")) for cell in cells):
        return None
    if all(re.fullmatch(r"-?\d+,-?\d+", cell) for cell in cells if re.search(r"\d,-?\d", cell)):
        return r"(?<!\d),\s*|,(?!-?\d)\s*"
    return r",\s*"


def _may_be_one_number(cell: str, field: Field) -> bool:
    """Whether a cell of a list is also a single number, with a decimal comma or a mark between thousands."""
    return numbers.is_number(cell) if field.kind == "float" else "." in numbers.decimal_marks([cell])
