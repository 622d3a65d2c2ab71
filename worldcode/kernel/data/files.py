"""Gives setup the data files that came with the program, as plain data or as Records."""

import json
from difflib import get_close_matches
from typing import Any

from worldcode_vm import meter
from worldcode_vm.errors import Mismatch, Misuse
from worldcode_vm.state.journal import MISSING
from worldcode_vm.state.records import Record, RecordOf, RecordType, reachable
from worldcode_vm.state.shapes import kind_of

from .cells import CELL_FUEL, converted

_BYTES = 8  # of a file, per unit of fuel


def read(files: dict[str, str], name: Any, record: Any) -> Any:
    """A message about a file begins with "[data] NAME", which the host replaces with the file's path."""
    if type(name) is not str or name not in files:
        asked = name[:80] if type(name) is str else kind_of(name)
        hint = f"there are: {', '.join(files)}" if files else "name it under [data] in scenario.toml"
        raise Misuse(f"there is no data file called {asked}", hint)
    meter.charge(1 + len(files[name]) // _BYTES)
    file, source = json.loads(files[name]), f"[data] {name}"
    if record is None:
        is_table = file["kind"] == "table"
        return [dict(zip(file["columns"], row, strict=True)) for row in file["rows"]] if is_table else file["value"]
    if not isinstance(record, RecordType) or record is Record:
        raise Misuse("the second argument of ctx.data must be a Record's class", 'write ctx.data("people", Person)')
    if any(found._vm_seal for found in (record, *reachable(record))):
        raise Misuse(f"a {record.__name__} cannot be read from a file", "fill it by its methods")
    if file["kind"] == "table":
        return _rows(source, file, record)
    if file["kind"] == "text":
        hint = "a table is a .csv file; a map has the line 'legend' under its drawing, then lines like 'a = area Inn'"
        raise Misuse(f"{source}: this is plain text, so it cannot be read as {record.__name__}", hint)
    if type(file["value"]) is list:
        return [_built(f"{source}: item {at}", record, item) for at, item in enumerate(file["value"], 1)]
    return _built(source, record, file["value"])


def _built(place: str, record: Any, plain: Any) -> Any:
    shape = RecordOf(record)
    try:
        shape.check(value := shape.build(plain))
    except Mismatch as error:
        raise Misuse(f"{place}: {error}") from None
    return value


def _squeezed(name: str) -> str:
    return name.casefold().replace("_", "")


def _columns(source: str, columns: list[str], record: Any) -> list[tuple[int, Any]]:
    """Each field that has a column, with that column's position."""
    fields, given = record._vm_resolve_fields().values(), [_squeezed(column) for column in columns]
    wanted = {_squeezed(field.name) for field in fields}
    spare = [column for column in columns if _squeezed(column) not in wanted]
    for field in fields:
        meter.charge(20 * len(columns))
        if _squeezed(field.name) not in given:
            # A default must not stand in for a column that is only misspelt.
            alike = get_close_matches(field.name, spare, 1, 0.85)
            if alike or field.default is MISSING:
                hint = f"rename the column {alike[0]}" if alike else f"its columns are: {', '.join(columns[:40])}"
                raise Misuse(f"{source}: there is no column {field.name}, which {record.__name__} needs", hint)
    found = [(given.index(_squeezed(field.name)), field) for field in fields if _squeezed(field.name) in given]
    if not found:
        raise Misuse(f"{source}: no column is a field of {record.__name__}", f"it has: {', '.join(columns[:40])}")
    return found


def _rows(source: str, table: dict[str, Any], record: Any) -> list[Any]:
    columns, records = _columns(source, table["columns"], record), []
    for number, row in enumerate(table["rows"], 1):
        meter.charge(CELL_FUEL * len(record._vm_resolve_fields()))
        values = {}
        for at, field in columns:
            if row[at] or field.default is MISSING:
                try:
                    values[field.name] = converted(row[at], field.shape)
                    field.shape.check(values[field.name])
                except Mismatch as error:
                    place = f"{source}: row {number}, column {table['columns'][at]}"
                    raise Misuse(f"{place}: {error}", error.hint) from None
        records.append(record(**values))
    return records
