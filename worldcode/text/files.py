"""Reads text as people save it."""

import logging
import math
from pathlib import Path
from typing import TYPE_CHECKING

from ..protocol.errors import UsageError

if TYPE_CHECKING:
    from charset_normalizer import CharsetMatch

_LARGEST = 256_000_000
_UNICODE = ["utf_8", "utf_16", "utf_32"]  # the last two by their byte order mark
_UNMARKED = ["utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]
_MOST_CHAOS = 0.45  # Russian or Japanese that is read as Windows-1252 scores above this


def read_text(path: Path, largest: int = _LARGEST) -> str:
    """The decoded and tidied text of a file of at most `largest` bytes. Any failure is a UsageError."""
    try:
        with path.open("rb") as file:
            data = file.read(largest + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except ValueError:
        raise UsageError(f"{str(path)!r} cannot name a file") from None
    if len(data) > largest:
        raise UsageError(f"{path} is larger than the limit of {largest:,} bytes")
    return decode(data, str(path))


def decode(data: bytes, name: str) -> str:
    """The text of a file in UTF-8, UTF-16, UTF-32 or Windows-1252. `name` is for messages."""
    from charset_normalizer import from_bytes  # slow to import, and `--help` reads no file

    # The library scores a reading by how much it looks like prose, which a map or a short table does not. So none is
    # dropped for its score, and UTF-8 wins whenever it is one of them.
    encodings = _UNICODE + (_UNMARKED if b"\0" in data else ["cp1252"])
    readings = from_bytes(data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False)
    reading = next(filter(_is_utf8, readings), readings.best())
    if reading is None or (reading.encoding == "cp1252" and not _is_western(reading)):
        line = data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise UsageError(f"{name}:{line}: this is not UTF-8, UTF-16 or Windows-1252 text", "save the file as UTF-8")
    if reading.encoding == "cp1252":
        logging.getLogger("worldcode").warning("%a is not UTF-8, and is read as Windows-1252", name)
    return tidy(str(reading))


def _is_utf8(reading: "CharsetMatch") -> bool:
    """Whether the bytes are really UTF-8.

    UTF-16 and UTF-32 can be valid UTF-8 too, but then with NULs, and half of the characters are controls.
    """
    start = str(reading)[:4096]
    is_wide = "\0" in start and 2 * sum(character < " " for character in start) >= len(start)
    return "utf_8" in reading.could_be_from_charset and not is_wide


def _is_western(reading: "CharsetMatch") -> bool:
    """Whether the bytes are really Windows-1252.

    Nearly any bytes are valid in it, among them another script's and those of UTF-8 with one bad byte.
    """
    return reading.chaos < _MOST_CHAOS and reading.raw.decode(errors="ignore").isascii()


def tidy(text: str) -> str:
    """`text` without a byte order mark, with Unix line ends and one at its end, so that its id is the same anywhere."""
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    text = text.encode("utf-8", "backslashreplace").decode()
    return text.rstrip() + "\n" if text.strip() else ""
