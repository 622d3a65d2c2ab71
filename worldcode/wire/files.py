"""Reads text as people save it."""

import codecs
from pathlib import Path

from .errors import UsageError

_LARGEST = 256_000_000
_BOMS = [
    *((bom, "utf-32") for bom in (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)),
    *((bom, "utf-16") for bom in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)),
]


def read_text(path: Path, largest: int = _LARGEST) -> str:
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
    unmarked = "utf-16-le" if data[1:4:2] == b"\0\0" else "utf-16-be" if data[0:4:2] == b"\0\0" else "utf-8"
    encoding = next((encoding for bom, encoding in _BOMS if data.startswith(bom)), unmarked)
    try:
        return tidy(data.decode(encoding))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{name}:{line}: this is not {encoding.upper()} text", "save the file as UTF-8") from None


def tidy(text: str) -> str:
    """One form for all the ways of ending lines and files, so that they all have one id."""
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    text = text.encode("utf-8", "backslashreplace").decode()
    return text.rstrip() + "\n" if text.strip() else ""
