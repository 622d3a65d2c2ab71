"""Gives setup the data files that came with the program, as plain data or as Records."""

import json
import re
from difflib import get_close_matches
from typing import Any

from worldcode_vm import meter
from worldcode_vm.errors import Mismatch, Misuse
from worldcode_vm.state.journal import MISSING
from worldcode_vm.state.records import Record, RecordOf, RecordType, reachable
from worldcode_vm.state.shapes import Choice, Shape, kind_of

_BYTES = 8  # of a file, per unit of fuel
_CELL = 4  # units to convert one
_TRUTHS = dict.fromkeys(("true", "yes", "y", "1"), True) | dict.fromkeys(("false", "no", "n", "0"), False)
_NUMBER = re.compile(r"[+-]?([0-9]{1,300}([.,][0-9]*)?|[.,][0-9]+)([eE][+-]?[0-9]{1,3})?")
_AMBIGUOUS = re.compile(r"[+-]?[1-9][0-9]{0,2},[0-9]{3}")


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
    fields, given = record._vm_ready().values(), [_squeezed(column) for column in columns]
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
        meter.charge(_CELL * len(record._vm_ready()))
        values = {}
        for at, field in columns:
            if row[at] or field.default is MISSING:
                try:
                    values[field.name] = _converted(row[at], field.shape)
                    field.shape.check(values[field.name])
                except Mismatch as error:
                    place = f"{source}: row {number}, column {table['columns'][at]}"
                    raise Misuse(f"{place}: {error}", error.hint) from None
        records.append(record(**values))
    return records


def _converted(text: str, shape: Shape) -> Any:
    if shape.kind == "optional":
        return _converted(text, shape.required()) if text else None
    if shape.kind == "str":
        return text
    if shape.kind in ("list", "set"):
        meter.charge(_CELL * text.count(";"))
        return shape.build([_converted(item.strip(), shape.inner()[0]) for item in text.split(";") if item.strip()])
    if isinstance(shape, Choice):
        meter.charge(len(shape.values))
        exact = [value for value in shape.values if str(value) == text]
        return next(iter(exact + [value for value in shape.values if str(value).casefold() == text.casefold()]), text)
    if shape.kind == "union":
        for option in sorted(shape.inner(), key=lambda option: option.kind == "str"):
            try:
                option.check(value := _converted(text, option))
            except Mismatch:
                continue
            return value
        return text
    if shape.kind not in ("bool", "int", "float"):
        raise Mismatch(f"cannot be a {shape.name}", "use a .json file for nested data")
    if not text:
        raise Mismatch("is missing", "fill it in, or give the field a default")
    if shape.kind == "bool":
        if text.casefold() not in _TRUTHS:
            raise Mismatch(f"must be true or false, not {text[:60]!r}")
        return _TRUTHS[text.casefold()]
    return _number(text, shape.kind == "int")


def _number(text: str, is_whole: bool) -> int | float:
    if _AMBIGUOUS.fullmatch(text) or (is_whole and _AMBIGUOUS.fullmatch(text.replace(".", ","))):
        readings = f"{re.sub('[.,]', '', text)} or {float(text.replace(',', '.'))}"
        raise Mismatch(f"{text} could be {readings}", "save numbers without a thousands separator")
    if not _NUMBER.fullmatch(text):
        raise Mismatch(f"must be a number, not {text[:60]!r}")
    if is_whole and (whole := re.fullmatch(r"([+-]?[0-9]+)([.,]0*)?", text)):
        return int(whole[1])
    if is_whole:
        raise Mismatch(f"must be a whole number, not {text[:60]}")
    return float(text.replace(",", "."))
