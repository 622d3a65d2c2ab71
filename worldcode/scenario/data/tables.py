"""Reads a table as a spreadsheet, pandas, R or a person saves it. What it passes over, it tells of."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ...protocol.errors import UsageError
from . import headers, row_checks
from .columns import Column, Speller
from .fields import Fields, squeezed
from .rows import MOST_CELLS, SAMPLE, Row, split

_MOST_COLUMNS = 1_000
_RULE = re.compile(r"(?=.*(--:|:--|---|===))[-+:|= ]+")  # under the header, in Markdown and in a database's output
_WRITE_TABLE = re.compile(r'".*"\n"\d+"')  # R's write.table quotes its row numbers, and gives them no heading


class Table(NamedTuple):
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


def _is_index(body: list[Row], at: int) -> bool:
    """Whether a column holds row numbers. Filtering or sorting in pandas and R leaves gaps and any order."""
    return all(len(row.cells) > at and row.cells[at].isdecimal() for row in body)


def _named(header: Row, body: list[Row], separator: str, file: str, notices: list[str]) -> dict[int, str]:
    """The name of each column that is read, by its position in the rows."""
    names = [headers.column_name(heading) for heading in header.cells]
    counted = [str(number) for number in range(len(body) + 1)]
    is_counted = [row.cells[0] for row in body] in (counted[:-1], counted[1:])
    named = {at: name for at, name in enumerate(names) if name}
    if len(named) > _MOST_COLUMNS or len(named) * len(body) > MOST_CELLS:
        raise UsageError(f"{file} is over the limit of {_MOST_COLUMNS:,} columns or {MOST_CELLS:,} cells")
    for key, count in Counter(map(squeezed, named.values())).items():
        if count > 1:
            name = next(name for name in named.values() if squeezed(name) == key)
            raise UsageError(f"{file}:{header.line}: there are {count} columns called {name}", "rename all but one")
    indexes = {at for at in range(min(named, default=0)) if body and _is_index(body, at)}
    if indexes and not is_counted:
        notices.append("the numbers in the first column, which has no name, are not read")
    for row in body:
        for at, cell in enumerate(row.cells):
            if cell and at not in named and at not in indexes:
                hint = f"name the column on line {header.line}, or put quotes around a value that holds {separator!r}"
                problem = f"column {at + 1} has the value {cell.lstrip(chr(0))[:40]!r}, but no name"
                raise UsageError(f"{file}:{row.line}: {problem}", hint)
    return named


def _body(rows: list[Row], at: int, notices: list[str]) -> list[Row]:
    header, body = rows[at], rows[at + 1 :]
    if at:
        notices.append(f"the header is on line {header.line}, and what is above it is not read")
    if body and all(map(_RULE.fullmatch, body[0].filled)) and body[0].filled:
        body = body[1:]
    if len(header.filled) > 1 and (repeats := [row.line for row in body if row.cells == header.cells]):
        notices.append(f"line {repeats[0]} repeats the header, and is not read")
        body = [row for row in body if row.cells != header.cells]
    return body


def _with_empty_rows(body: list[Row], empty_rows: list[Row], may_be_empty: bool, notices: list[str]) -> list[Row]:
    """Separators alone are how pandas writes a row with every value missing, and a spreadsheet an unused row."""
    end = body[-1].line if body and may_be_empty else 0
    kept = [row for row in empty_rows if row.line < end]
    if dropped := empty_rows[len(kept) :]:
        notices.append(f"rows with no values are not read: {len(dropped):,}, from line {dropped[0].line}")
    return sorted(body + kept, key=lambda row: row.line)


def _check_fields(columns: list[Column], fields: Fields, place: str, notices: list[str]) -> None:
    """Refuse, or tell of, each column that is not read and each default that stands in for a value."""
    spare = {column.name: column.cells for column in columns if column.field is None}
    given = {squeezed(column.name) for column in columns}
    unfilled = [field for key, field in fields.items() if key not in given and field.default is not None]
    if len(spare) == len(columns):
        return  # the worker refuses it
    headers.check_defaults(spare, unfilled, place)
    if spare:
        notices.append(f"these columns are no fields, and are not read: {', '.join(spare)[:300]}")
    if unfilled:
        notices.append(f"these fields have no column, and take their defaults: {', '.join(f.name for f in unfilled)}")
    for name, field, cells in columns:
        if field and field.default not in (None, "None", "''", "[]", "set()") and "" in cells:
            empty = f"{cells.count(''):,} of {len(cells):,} cells"
            notices.append(f"in the column {name}, the default {field.default} stands in for {empty}")


def read(text: str, file: str, records: Sequence[Fields] = ()) -> Table:
    """`records` are those that setup may read the rows into. Their fields find the header, and say what is text."""
    every_field = {key: field for record in records for key, field in record.items()}
    rows, separator, empty_rows = split(text, file, lambda cells: headers.count_fields(cells, every_field))
    if not rows:
        raise UsageError(f"{file} is empty", "a table begins with a row of column names")
    fields, notices = _fields(records, rows), list[str]()
    at = headers.find(rows, fields, file)
    header, body = rows[at], _body(rows, at, notices)
    if _WRITE_TABLE.match(text) and all(len(row.cells) == len(header.cells) + 1 for row in body):
        header = header._replace(cells=["", *header.cells])
    named = _named(header, body, separator, file, notices)
    if len(named) > 1:
        body = [row for row in body if row.filled]
        is_text = {at for at, name in named.items() if (field := fields.get(squeezed(name))) and field.kind == "text"}
        row_checks.check_totals(body, file)
        row_checks.check_notes(body, file)
        row_checks.check_second_header(header, body, [at for at in named if at not in is_text], file)
        # Tabs at the end of a file are trimmed with the other white space.
        row_checks.check_short_rows(body[:-1] if separator == "\t" else body, max(named) + 1, file)
        read_fields = [fields[key] for key in map(squeezed, named.values()) if key in fields]
        may_be_empty = bool(read_fields) and all(field.is_optional for field in read_fields)
        body = _with_empty_rows(body, [row for row in empty_rows if row.line > header.line], may_be_empty, notices)
    columns = [
        Column(name, fields.get(squeezed(name)), [row.cells[at] if at < len(row.cells) else "" for row in body])
        for at, name in named.items()
    ]
    lines = [row.line for row in body]
    respelt = Speller(file, separator, lines, notices).respell(columns)
    if fields:
        columns = [column._replace(cells=cells) for column, cells in zip(columns, respelt, strict=True)]
        _check_fields(columns, fields, f"{file}:{header.line}", notices)
    return Table(list(named.values()), [list(row) for row in zip(*respelt, strict=True)], lines, notices)
