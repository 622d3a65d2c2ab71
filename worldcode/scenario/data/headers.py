"""Finds a table's header, and matches its columns with a Record's fields."""

import re
from difflib import get_close_matches
from itertools import pairwise

from ...protocol.data_files import match_key
from ...protocol.errors import UsageError
from ...text.missing_values import is_missing
from .fields import Field, Fields
from .numbers import is_number
from .rows import SAMPLE, Row

_UNNAMED = re.compile(r"Unnamed: \d+(\.\d+)?|\.\.\.\d+")  # what pandas and readr call a column that had no name
_NAME_THEM = "begin the table with one row that names every column"


def column_name(heading: str) -> str:
    """A heading as a name: "Start Cash" gives start_cash. Empty for a column that had no name."""
    if _UNNAMED.fullmatch(heading):
        return ""
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_") or heading


def count_fields(cells: list[str], fields: Fields) -> int:
    """How many of the fields these cells name."""
    return len(fields.keys() & {match_key(column_name(cell.strip())) for cell in cells}) if fields else 0


def _has_numbers(cells: list[str]) -> bool:
    return any(map(is_number, cells))


def _is_remark(row: Row) -> bool:
    return row.cells[0].startswith("# ") or row.cells[0].endswith(":")


def _is_above_table(rows: list[Row], width: int) -> bool:
    """Whether the first row is a title, a note or a row of group names, in a table of `width` columns."""
    row, below, *rest = rows
    filled = len(row.filled)
    if not row.cells[0] and below.cells[0].isdecimal() and filled == width - 1:
        return False  # a header with no name for the row numbers
    if _is_remark(row):
        return filled < width or below.follows_gap
    if filled == 1:
        return width > 1
    # It could also be a header that leaves columns unnamed, unless the next row has names above numbers.
    return 2 * filled <= width and not _has_numbers(below.cells) and any(_has_numbers(later.cells) for later in rest)


def _find_by_shape(rows: list[Row]) -> int:
    """The header's position, judged by how full the rows are. For a table in which no row names a field."""
    filled = [len(row.filled) for row in rows]
    if 2 * filled.count(1) > len(rows) + 2 and all(len(row.cells) == 1 for row in rows[:3]) and filled[-1] == 1:
        return 0  # one column, and a stray separator further down
    first = next((index for index, row in enumerate(rows) if not _is_remark(row)), 0)
    if first and rows[first].follows_gap and not _has_numbers(rows[first].cells):
        return first
    width = max(filled)
    full = filled.index(width)
    if 0 < full <= 10 and rows[full].follows_gap and max(filled[:full]) <= 2 and not _has_numbers(rows[full].cells[:1]):
        is_double_spaced = all(row.follows_gap for row in rows[1:]) and len(rows) > 2
        if not is_double_spaced or filled[full - 1] < width - 1:
            return full  # notes, set apart from the table
    return next((index for index in range(full) if not _is_above_table(rows[index:], width)), full)


def _are_labels(headings: list[str]) -> bool:
    """Whether numbers in a header name its columns, as years do, or 1, 2, 3."""
    if not all(heading.isdecimal() and len(heading) < 10 for heading in headings):
        return False
    numbers = [int(heading) for heading in headings]
    steps = {after - before for before, after in pairwise(numbers)}
    is_series = len(steps) == 1 and min(steps) > 0 and (len(numbers) > 2 or steps == {1})
    return is_series or numbers == [0] or all(1800 <= number <= 2200 for number in numbers)


def _check_is_header(rows: list[Row], header_index: int, file: str) -> None:
    """Refuse a header found by shape if it may as well be data, or the line above it may be the header."""
    header, body = rows[header_index], rows[header_index + 1 :]
    values = [cell for cell in header.filled if is_number(cell) or cell.lower() in ("true", "false")]
    if values and (values == header.cells or not _are_labels(values)):
        raise UsageError(f"{file}:{header.line}: {values[0][:40]!r} is a value, and not a column's name", _NAME_THEM)
    if len(header.filled) > 1:
        cells = {cell for row in body if row.cells != header.cells for cell in row.cells}
        if cells.issuperset(header.cells) and all(header.cells):
            problem = f"{header.cells[0][:40]!r} and the rest of this row are values further down, so it is no header"
            raise UsageError(f"{file}:{header.line}: {problem}", _NAME_THEM)
    if header_index == 1 and len(rows[0].cells) == 1 and not header.follows_gap:
        title = rows[0].cells[0]
        if title[0].isalpha() and " " not in title and not any(_has_numbers(row.cells) for row in body):
            hint = "put an empty line below a title, or quotes around each value of a single column"
            raise UsageError(f"{file}:{rows[0].line}: {title[:40]!r} could be a title or a column's name", hint)


def _check_nothing_lost(rows: list[Row], header_index: int, file: str) -> None:
    """Refuse rows above the header that are like those below it, as after sorting a sheet with its header."""
    header = rows[header_index]
    width = len(header.filled)
    if not header_index or header.follows_gap:
        return

    def pattern(row: Row) -> list[bool]:
        return [is_number(cell) for cell in row.filled]

    patterns = [pattern(row) for row in rows[header_index + 1 :]]
    alike = [row for row in rows[:header_index] if len(row.filled) == width and pattern(row) in patterns]
    alike = [row for row in alike if not _is_remark(row)]
    if (len(alike) > 1 and width > 1) or (alike and width > 2 and any(pattern(alike[0]))):
        problem = f"{alike[0].filled[0][:40]!r} begins what looks like data, above the header on line {header.line}"
        raise UsageError(f"{file}:{alike[0].line}: {problem}", "move the header up, or put an empty line above it")


def find(rows: list[Row], fields: Fields, file: str) -> int:
    """The header's position: the first row that names the most fields, or failing that the first full row."""
    rows = rows[:SAMPLE]
    counts = [count_fields(row.cells, fields) for row in rows]
    most = max(counts)
    header_index = counts.index(most)
    # Far down, one cell that equals a field's name is more likely a value.
    if most > 1 or (most == 1 and (header_index <= 3 or len(fields) == 1 or rows[header_index].follows_gap)):
        _check_nothing_lost(rows, header_index, file)
        return header_index
    header_index = _find_by_shape(rows)
    _check_is_header(rows, header_index, file)
    return header_index


def _words(name: str) -> set[str]:
    return {word.removesuffix("s") for word in name.casefold().split("_") if len(word) > 2}


def _is_named_alike(field: Field, column: str) -> bool:
    """Whether a column's name may be another way of writing the field's."""
    field_words, column_words = _words(field.name), _words(column)
    shorter, longer = sorted((match_key(field.name), match_key(column)), key=len)
    return (
        bool(field_words and column_words and (field_words <= column_words or column_words <= field_words))
        or field.name.casefold() in column.split("_")
        or (len(shorter) > 4 and shorter in longer)
        or bool(get_close_matches(shorter, [longer], 1, 0.8))
    )


def _holds_values_for(field: Field, name: str, cells: list[str]) -> bool:
    """Whether a column holds just the numbers or truth values that the field wants, and is no row number or id."""
    values = [cell for cell in cells if not is_missing(cell)]
    counted = [str(number) for number in range(len(cells) + 1)]
    if not values or field.is_list or "id" in name.split("_") or values in (counted[:-1], counted[1:]):
        return False
    if field.kind == "bool":
        return all(value.lower() in ("true", "false", "yes", "no") for value in values)
    return field.kind != "text" and all(map(is_number, values))


def check_defaults(spare: dict[str, list[str]], unfilled: list[Field], place: str) -> None:
    """Refuse to give a field its default while a column that is not read looks like that field's."""
    for field in unfilled:
        if get_close_matches(field.name, spare, 1, 0.85):
            return  # a misspelling, which the worker refuses
        for name, cells in spare.items():
            if _is_named_alike(field, name) or (
                len(spare) == len(unfilled) == 1 and _holds_values_for(field, name, cells)
            ):
                problem = f"there is no column {field.name}, and the column {name[:60]} is no field"
                hint = f"rename it {field.name}; if it is something else, delete it or give it a field"
                raise UsageError(f"{place}: {problem}", hint)
