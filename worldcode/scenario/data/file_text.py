"""Reads a data file's text within the size limits, and parses it if it is JSON."""

import json
import os
import unicodedata
from pathlib import Path
from typing import Any

from ...protocol.errors import UsageError
from ...text.files import read_text
from ...text.jsonlines import RepeatedKey, refuse_repeats

_LARGEST = 8_000_000  # bytes
_MOST_LINES = 250_000


def text_of(path: Path) -> str:
    """The file's text in Unicode's composed form, so that an accent has one spelling."""
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe would never end
        raise UsageError(f"{path} is not a regular file")
    text = read_text(path, _LARGEST)
    if "\0" in text:
        raise UsageError(f"{path} is not text", "a data file is CSV, JSON, a map or plain text")
    if text.count("\n") > _MOST_LINES:
        raise UsageError(f"{path} is over the limit of {_MOST_LINES:,} lines")
    if not text:
        raise UsageError(f"{path} is empty")
    return unicodedata.normalize("NFC", text)


def parse_json(text: str, path: Path) -> Any:
    try:
        return json.loads(text, object_pairs_hook=refuse_repeats)
    except RepeatedKey as error:
        raise UsageError(f"{path}: one object has the key {error.key!r} twice") from None
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}:{error.lineno}:{error.colno}: this is not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{path} is nested too deeply, or holds a number of thousands of digits") from None
