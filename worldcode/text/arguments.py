"""Reads and checks what people give to more than one command."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..protocol.errors import UsageError

_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}
_CELL = re.compile(r'"((?:[^"]|"")*)"')


class Typed(str):
    """A parameter as it was typed on the command line. What it means depends on the parameter's type."""


def questionnaire(text: str) -> list[str]:
    """One question a line. A spreadsheet adds quotation marks and empty cells, which are no part of it."""
    lines = [line.strip().strip(",;\t ") for line in text.split("\n")]
    questions = [cell[1].replace('""', '"') if (cell := _CELL.fullmatch(line)) else line for line in lines]
    return [question.strip() for question in questions if question.strip()]


def literal(text: str) -> Any:
    """The value of an argument, read as JSON or as True, False or None. Anything else stays text."""
    try:
        return json.loads(_PYTHON_WORDS.get(text, text))
    except (ValueError, RecursionError):
        return text


def one_or_many(texts: str | Sequence[str]) -> tuple[str, ...]:
    """The texts of an argument that takes either one or several."""
    return (texts,) if isinstance(texts, str) else tuple(texts)


def check_effort(effort: float | None, minutes: float | None = None) -> None:
    """Raise UsageError unless these say how long the gate may search."""
    if minutes is not None and effort is not None:
        raise UsageError("effort and minutes both say how long to search", "give one of them")
    if minutes is not None and not 0 < minutes <= 1440:
        raise UsageError("minutes must be above 0 and at most 1440", "1440 minutes are a day")
    if effort is not None and not 0 < effort <= 1000:
        hint = "1 is the usual search, and 10 is ten times as long"
        raise UsageError("effort must be above 0 and at most 1000", hint)


def beginning(file: Path) -> bytes:
    """The first bytes of a file, to tell what kind it is. Empty if it cannot be read."""
    try:
        with file.open("rb") as opened:
            return opened.read(300)
    except OSError:
        return b""


def check_output(file: Path, repository: Path | None) -> None:
    """Refuse a file that cannot be written, or is a database. Call it before work that is long or paid for."""
    is_there = os.path.exists(file)
    if repository and (
        os.path.realpath(file) in (f"{repository}{end}" for end in ("", "-wal", "-shm", "-journal"))
        or (is_there and file.samefile(repository))
    ):
        raise UsageError(f"{file} is the repository itself", "name another file")
    if os.path.isfile(file) and beginning(file).startswith(b"SQLite format 3"):
        raise UsageError(f"{file} is a repository or another database", "name another file")
    if os.path.isdir(file) or not os.path.isdir(file.parent):
        cause = "it is a folder" if os.path.isdir(file) else f"there is no folder {file.parent}"
        raise UsageError(f"cannot write {file}: {cause}")
    if not os.access(file if is_there else file.parent, os.W_OK):
        raise UsageError(f"cannot write {file}: Permission denied")


def write_output(file: Path, text: str, encoding: str = "utf-8") -> None:
    try:
        file.write_text(text, encoding=encoding, newline="")
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}") from None


def table_format(file: Path | None) -> str:
    """The format that a file's name asks for."""
    return "jsonl" if file and file.suffix.lower() in (".jsonl", ".ndjson") else "csv"
