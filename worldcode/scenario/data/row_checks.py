"""Refuses rows that would be read as data, but are probably something else or have lost a cell."""

import math
import re

from ...protocol.errors import UsageError
from ...text.missing_values import is_missing
from .numbers import is_number
from .rows import SAMPLE, Row

_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)
_SUBTOTAL = re.compile(r"sub-?totals?\b.*", re.IGNORECASE)
_SUMMARY_WORD = re.compile(r"\b(totals?|totale|sum|summe|gesamt|all|overall|mean|average)\b", re.IGNORECASE)
_LONGEST_LABEL = 4  # words; more is a description, in which "all" or "average" means nothing
_NOTE = re.compile(r"[#*©].*|(sources?|notes?):.*|\(\d+ rows?\)", re.IGNORECASE)


def _cell(row: Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _kind(cell: str) -> str:
    return "number" if is_number(cell) else "truth" if cell.lower() in ("true", "false") else "text"


def _kinds(rows: list[Row], column: int) -> set[str]:
    """The kinds of value that a column has in these rows."""
    return {_kind(cell) for row in rows if not is_missing(cell := _cell(row, column))}


def _is_summary(last: Row, above: list[Row]) -> bool:
    """Whether each number in the row is its column's sum or mean, and its label does not say otherwise."""
    numbers = [column for column, cell in enumerate(last.cells) if is_number(cell)]
    label = " ".join(cell for cell in last.filled if not is_number(cell) and not is_missing(cell))
    if not numbers or len(above) < 2:
        return False
    if label and (not _SUMMARY_WORD.search(label) or len(label.split()) > _LONGEST_LABEL):
        return False
    if not label and (last.cells[0] or not all(row.cells[0] for row in above)):
        return False
    is_telling = bool(_SUMMARY_WORD.fullmatch(label.rstrip(":")))
    for column in numbers:
        cells = [cell for row in (*above, last) if not is_missing(cell := _cell(row, column))]
        try:
            *values, summary = (float(cell.replace(",", ".")) for cell in cells)
        except ValueError:
            return bool(label)
        expected = [sum(values), sum(values) / len(values)] if label and values else [sum(values)]
        if not any(math.isclose(summary, number, rel_tol=0.01 if label else 1e-9) for number in expected):
            return False
        is_telling |= len({*values, summary}) > 1  # where all rows have one value, each is the mean
    return is_telling


def check_totals(body: list[Row], file: str) -> None:
    """Refuse a row of subtotals, or a last row that sums or averages those above it."""
    totals = [row for row in body if _SUBTOTAL.fullmatch(row.filled[0]) and any(map(is_number, row.cells))]
    if len(body) > 2 and (_TOTAL.fullmatch(body[-1].filled[0]) or _is_summary(body[-1], body[:-1])):
        totals.append(body[-1])
    if totals:
        problem = f"this looks like a row of totals: {', '.join(totals[0].filled)[:60]!r}"
        raise UsageError(f"{file}:{totals[0].line}: {problem}", "delete it; if it is data, move it up")


def check_second_header(header: Row, body: list[Row], columns: list[int], file: str) -> None:
    """Refuse a row of units or names above the numbers in `columns`, at the top or after an empty row."""
    starts = [index for index, row in enumerate(body[:SAMPLE]) if index == 0 or row.follows_gap]
    for start in starts[:5]:
        row, below = body[start], body[start + 1 : start + SAMPLE]
        cells = [_cell(row, column) for column in columns if _kinds(below, column) == {"number"}]
        words = [cell for cell in cells if not is_missing(cell)]
        if not words or any(re.match(r"\W?\d", word) for word in words):
            continue
        # One word among numbers may be an answer, such as "unknown", so it takes a second sign.
        is_under_title = any(re.search(r"\s\d|\d\s|:$", heading) for heading in header.cells)
        if len(words) > 1 or not row.cells[0] or words[0][0] in "([" or is_under_title or (start and row.follows_gap):
            problem = f"{words[0][:40]!r} stands above a column of numbers, so this looks like units or a second header"
            raise UsageError(f"{file}:{row.line}: {problem}", "keep one row of column names, and one table in a file")


def check_notes(body: list[Row], file: str) -> None:
    """Refuse a note, such as "Source: census", in a table of several columns."""
    is_double_spaced = all(row.follows_gap for row in body)
    for row in body:
        if row.filled == row.cells[:1]:
            text = row.cells[0]
            is_set_apart = row is body[-1] and row.follows_gap and not is_double_spaced
            if (_NOTE.fullmatch(text) and " " in text) or (is_set_apart and " " in text):
                hint = "delete it, or move it above the header"
                raise UsageError(f"{file}:{row.line}: {text[:40]!r} looks like a note, and not a row", hint)


def check_short_rows(body: list[Row], width: int, file: str) -> None:
    """Refuse a row with fewer cells than the header, if its last one could belong to a later column."""
    full = [row for row in body if len(row.cells) >= width][:SAMPLE]
    if len(full) == len(body):
        return
    kinds = [_kinds(full, column) for column in range(width)]
    for row in body:
        count = len(row.cells)
        if count >= width or not row.cells[-1]:
            continue
        kind = _kind(row.cells[-1])
        is_usual_value = any(other.cells[count - 1] == row.cells[-1] for other in full)
        if not is_usual_value and any(kind in later for later in kinds[count:]):
            problem = f"this row ends at {row.cells[-1][:40]!r}, with {count} of the header's {width} cells"
            raise UsageError(f"{file}:{row.line}: {problem}", "give it every separator, to show which cells are empty")
