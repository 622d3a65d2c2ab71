"""Reads a table as a spreadsheet, pandas, R or a person saves it, with a notice for all that it leaves out."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...protocol.data_files import match_key
from ...protocol.errors import UsageError
from . import headers, row_checks
from .columns import Column, ColumnNormalizer
from .fields import Fields
from .rows import MOST_CELLS, SAMPLE, Row, split

_MOST_COLUMNS = 1_000
_RULE = re.compile(r"(?=.*(--:|:--|---|===))[-+:|= ]+")  # under the header, in Markdown and in a database's output
_WRITE_TABLE = re.compile(r'".*"\n"\d+"')  # R's write.table quotes its row numbers, and gives them no heading


class Table(NamedTuple):
    """A table that has been read: its columns' names, its rows as text, and the line of each row."""

    columns: list[str]
    rows: list[list[str]]
    lines: list[int]
    notices: list[str]  # what was passed over, defaulted or read in another spelling


def _fields(records: Sequence[Fields], rows: list[Row]) -> Fields:
    """The fields of the Record that the file fits best. If several do and differ on a field, text wins."""
    counts = [max(headers.count_fields(row.cells, record) for row in rows[:SAMPLE]) for record in records]
    fields: Fields = {}
    for record, count in zip(records, counts, strict=True):
        if count == max(counts):
            fields |= {key: field for key, field in record.items() if key not in fields or field.kind == "text"}
    return fields


def _is_index(body: list[Row], column: int) -> bool:
    """Whether a column holds row numbers. Filtering or sorting in pandas and R leaves gaps and any order."""
    return all(len(row.cells) > column and row.cells[column].isdecimal() for row in body)


def _column_names(header: Row, body: list[Row], separator: str, file: str, notices: list[str]) -> dict[int, str]:
    """The name of each column that is read, by its position in the rows."""
    names = [headers.column_name(heading) for heading in header.cells]
    counted = [str(number) for number in range(len(body) + 1)]
    is_counted = [row.cells[0] for row in body] in (counted[:-1], counted[1:])
    named = {position: name for position, name in enumerate(names) if name}
    if len(named) > _MOST_COLUMNS or len(named) * len(body) > MOST_CELLS:
        raise UsageError(f"{file} is over the limit of {_MOST_COLUMNS:,} columns or {MOST_CELLS:,} cells")
    for key, count in Counter(map(match_key, named.values())).items():
        if count > 1:
            name = next(name for name in named.values() if match_key(name) == key)
            raise UsageError(f"{file}:{header.line}: there are {count} columns called {name}", "rename all but one")
    indexes = {position for position in range(min(named, default=0)) if body and _is_index(body, position)}
    if indexes and not is_counted:
        notices.append("the numbers in the first column, which has no name, are not read")
    for row in body:
        for position, cell in enumerate(row.cells):
            if cell and position not in named and position not in indexes:
                hint = f"name the column on line {header.line}, or put quotes around a value that holds {separator!r}"
                problem = f"column {position + 1} has the value {cell.lstrip(chr(0))[:40]!r}, but no name"
                raise UsageError(f"{file}:{row.line}: {problem}", hint)
    return named


def _body(rows: list[Row], header_index: int, notices: list[str]) -> list[Row]:
    """The rows below the header, less a rule under it and any repeats of it."""
    header, body = rows[header_index], rows[header_index + 1 :]
    if header_index:
        notices.append(f"the header is on line {header.line}, and what is above it is not read")
    if body and all(map(_RULE.fullmatch, body[0].filled)) and body[0].filled:
        body = body[1:]
    if len(header.filled) > 1 and (repeats := [row.line for row in body if row.cells == header.cells]):
        notices.append(f"line {repeats[0]} repeats the header, and is not read")
        body = [row for row in body if row.cells != header.cells]
    return body


def _with_empty_rows(body: list[Row], empty_rows: list[Row], may_be_empty: bool, notices: list[str]) -> list[Row]:
    """`body`, with the rows of separators alone that lie within it if every field `may_be_empty`.

    That is how pandas writes a row with every value missing, and how a spreadsheet writes an unused row.
    """
    end = body[-1].line if body and may_be_empty else 0
    kept = [row for row in empty_rows if row.line < end]
    if dropped := empty_rows[len(kept) :]:
        notices.append(f"rows with no values are not read: {len(dropped):,}, from line {dropped[0].line}")
    return sorted(body + kept, key=lambda row: row.line)


def _check_fields(columns: list[Column], fields: Fields, place: str, notices: list[str]) -> None:
    """Refuse, or tell of, each column that is not read and each default that stands in for a value."""
    spare = {column.name: column.cells for column in columns if column.field is None}
    column_keys = {match_key(column.name) for column in columns}
    unfilled = [field for key, field in fields.items() if key not in column_keys and field.default is not None]
    if len(spare) == len(columns):
        return  # the worker refuses it
    headers.check_defaults(spare, unfilled, place)
    if spare:
        notices.append(f"these columns are no fields, and are not read: {', '.join(spare)[:300]}")
    if unfilled:
        names = ", ".join(field.name for field in unfilled)
        notices.append(f"these fields have no column, and take their defaults: {names}")
    for name, field, cells in columns:
        if field and field.default not in (None, "None", "''", "[]", "set()") and "" in cells:
            empty = f"{cells.count(''):,} of {len(cells):,} cells"
            notices.append(f"in the column {name}, the default {field.default} stands in for {empty}")


def read(text: str, file: str, records: Sequence[Fields] = ()) -> Table:
    """The table in `text`. `file` is for messages.

    `records` are those that setup may read the rows into. Their fields find the header, and say what is text.
    """
    every_field = {key: field for record in records for key, field in record.items()}
    rows, separator, empty_rows = split(text, file, lambda cells: headers.count_fields(cells, every_field))
    if not rows:
        raise UsageError(f"{file} is empty", "a table begins with a row of column names")
    fields = _fields(records, rows)
    notices: list[str] = []
    header_index = headers.find(rows, fields, file)
    header = rows[header_index]
    body = _body(rows, header_index, notices)
    if _WRITE_TABLE.match(text) and all(len(row.cells) == len(header.cells) + 1 for row in body):
        header = header._replace(cells=["", *header.cells])
    named = _column_names(header, body, separator, file, notices)
    if len(named) > 1:
        body = [row for row in body if row.filled]
        text_keys = {key for key, field in fields.items() if field.kind == "text"}
        not_text = [position for position, name in named.items() if match_key(name) not in text_keys]
        row_checks.check_totals(body, file)
        row_checks.check_notes(body, file)
        row_checks.check_second_header(header, body, not_text, file)
        # Tabs at the end of a file are trimmed with the other white space.
        row_checks.check_short_rows(body[:-1] if separator == "\t" else body, max(named) + 1, file)
        read_fields = [fields[key] for key in map(match_key, named.values()) if key in fields]
        may_be_empty = bool(read_fields) and all(field.is_optional for field in read_fields)
        body = _with_empty_rows(body, [row for row in empty_rows if row.line > header.line], may_be_empty, notices)
    columns = [
        Column(
            name,
            fields.get(match_key(name)),
            [row.cells[position] if position < len(row.cells) else "" for row in body],
        )
        for position, name in named.items()
    ]
    lines = [row.line for row in body]
    normalized = ColumnNormalizer(file, separator, lines, notices).normalize(columns)
    if fields:
        columns = [column._replace(cells=cells) for column, cells in zip(columns, normalized, strict=True)]
        _check_fields(columns, fields, f"{file}:{header.line}", notices)
    return Table(list(named.values()), [list(row) for row in zip(*normalized, strict=True)], lines, notices)
