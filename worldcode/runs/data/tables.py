"""A table, as a spreadsheet or a person saves it."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from ...wire.errors import UsageError
from .numbers import normalise

_SEPARATORS = "\t;,|"  # a tie goes to the first: a comma is the likeliest to be part of a value
_SAMPLE = 200  # rows that decide the separator and the header
_MOST_COLUMNS, _MOST_CELLS = 1_000, 2_000_000
_TOTAL = re.compile(r"(grand )?totals?:?", re.IGNORECASE)

Row = tuple[int, list[str]]  # with the line on which it begins


class Table(NamedTuple):
    columns: list[str]
    rows: list[list[str]]
    lines: list[int]


def _separator(text: str) -> str:
    """The one that cuts the most rows to one length. `csv.Sniffer` is misled by titles and by decimal commas."""
    best, score = ",", (0, 0)
    for separator in _SEPARATORS:
        lengths: list[int] = []
        with suppress(csv.Error):
            reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            lengths += map(len, islice((row for row in reader if "".join(row).strip()), _SAMPLE))
        for length, count in Counter(length for length in lengths if length > 1).items():
            if 2 * count >= len(lengths) - 1 and (count, length) > score:
                best, score = separator, (count, length)
    return best


def split(text: str, file: str) -> tuple[list[Row], str]:
    """The rows that hold anything, with their cells trimmed; and the separator."""
    if max(map(text.count, _SEPARATORS)) > _MOST_CELLS:
        raise UsageError(f"{file} is over the limit of {_MOST_CELLS:,} cells")
    declared = re.match(r'\s*"?sep=([^\w\n"])"?[,;\t ]*\n', text, re.IGNORECASE)
    text = "\n" * declared[0].count("\n") + text[declared.end() :] if declared else text
    separator = declared[1] if declared else _separator(text)
    padded = re.sub(f'" +(?=[{re.escape(separator)}\n])', '"', text)
    for attempt in (text, padded):  # spaces after a closing quote are an error to `csv`
        reader = csv.reader(io.StringIO(attempt), delimiter=separator, skipinitialspace=True, strict=True)
        rows, line = [], 1
        try:
            for row in reader:
                if any(cells := [cell.strip().strip("\u200b\ufeff") for cell in row]):
                    rows.append((line, cells))
                line = reader.line_num + 1
        except csv.Error as error:
            cause = str(error)
        else:
            return rows, separator
    hint = 'close each quote, and write a quote inside quotes as ""'
    raise UsageError(f"{file}:{line}: this row cannot be read: {cause}", hint)


def _header(rows: list[Row]) -> int:
    """Its position. A title above it fills at most half as many cells, or fewer and has a gap below it."""
    filled = [sum(map(bool, cells)) for _, cells in rows[:_SAMPLE]]
    widest = max(filled)
    if 2 * filled.count(1) > len(filled) + 2 and all(len(cells) == 1 for _, cells in rows[:3]) and filled[-1] == 1:
        return 0  # one column, and a stray separator further down
    at = next(at for at, count in enumerate(filled) if 2 * count > widest)
    full = filled.index(widest)
    is_set_apart = at < full <= at + 3 and rows[full][0] > rows[full - 1][0] + 1 and filled[full - 1] < widest - 1
    return full if is_set_apart and max(filled[:full]) <= 2 else at


def _name(heading: str) -> str:
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_") or heading


def read(text: str, file: str) -> Table:
    rows, separator = split(text, file)
    if not rows:
        raise UsageError(f"{file} is empty", "a table begins with a row of column names")
    at = _header(rows)
    (first, headings), body = rows[at], [row for row in rows[at + 1 :] if row[1] != rows[at][1]]
    named = {at: _name(heading) for at, heading in enumerate(headings) if heading}
    if len(named) > _MOST_COLUMNS or len(named) * len(body) > _MOST_CELLS:
        raise UsageError(f"{file} is over the limit of {_MOST_COLUMNS:,} columns or {_MOST_CELLS:,} cells")
    for name, count in Counter(named.values()).items():
        if count > 1:
            raise UsageError(f"{file}:{first}: there are {count} columns called {name}", "rename all but one")
    if len(body) > 2 and len(named) > 1 and _TOTAL.fullmatch(next(filter(None, body[-1][1]))):
        raise UsageError(
            f"{file}:{body[-1][0]}: this looks like a row of totals", "delete it; if it is data, move it up"
        )
    is_numbered = all(cells[0] in (str(rank), str(rank + 1)) for rank, (_, cells) in enumerate(body))
    for line, cells in body:
        for at, cell in enumerate(cells):
            if cell and at not in named and not (at == 0 and is_numbered):  # as pandas and R number their rows
                hint = f"name the column on line {first}, or put quotes around a value that holds {separator!r}"
                raise UsageError(f"{file}:{line}: column {at + 1} has the value {cell[:40]!r}, but no name", hint)
    columns = [[cells[at] if at < len(cells) else "" for _, cells in body] for at in named]
    columns = normalise(columns, commas_may_be_decimal=separator != ",")
    return Table(list(named.values()), [list(row) for row in zip(*columns, strict=True)], [line for line, _ in body])
