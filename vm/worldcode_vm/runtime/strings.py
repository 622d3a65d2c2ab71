"""The methods of strings, each charged by the size of its work."""

from collections.abc import Callable
from operator import length_hint
from typing import Any

from .. import characters, meter
from ..weights import weigh
from .operators import charge_search
from .text import paid, str_format

_ONE_PASS = """capitalize casefold isalnum isalpha isascii isdecimal isdigit isidentifier islower isnumeric isspace
    istitle isupper lower swapcase title upper"""
_SEARCHES = "count find index lstrip partition rfind rindex rpartition rstrip strip"
SHORT_TEXT = 128  # characters, which any one pass crosses in about the time of a call
# On a short string, with short constants as arguments, these need no charge.
NEVER_LONGER = frozenset(f"{_ONE_PASS} {_SEARCHES} endswith rsplit split startswith".split())


def _native(name: str, pay: Callable[..., object]) -> Callable[..., Any]:
    """The str method `name`, which first calls `pay` with the same arguments."""
    native = characters.METHODS.get(name, getattr(str, name))

    def method(text: str, /, *args: Any, **named: Any) -> Any:
        pay(text, *args, **named)
        return native(text, *args, **named)

    return method


def _pay_pass(text: str) -> None:
    meter.charge(len(text) // 16)


def _pay_search(text: str, part: Any = None, /, *_: Any) -> None:
    charge_search(text, part or "")
    meter.charge(len(text) * len(part or " ") // 4096)  # searches from the right, and strips, are not linear


def _pay_affix(text: str, part: Any, /, *_: Any) -> None:
    weigh(part)


def _pay_removal(text: str, part: Any, /) -> None:
    paid(text)


def _pay_split(text: str, /, sep: Any = None, maxsplit: int = -1) -> None:
    _pay_search(text, sep)
    meter.charge(len(text) // 2 if sep is None else text.count(sep))


def _pay_lines(text: str, /, keepends: bool = False) -> None:
    meter.charge(len(text) // 2)


def _pay_padding(text: str, width: int, /, *_: Any) -> None:
    meter.charge(max(len(text), width) // meter.CHARS)


def _pay_replace(text: str, old: str, new: str, count: int = -1, /) -> None:
    charge_search(text, old)
    times = text.count(old) if count < 0 else min(count, len(text) + 1)
    meter.charge((len(text) + times * (4 + len(new))) // meter.CHARS)


def _join(glue: str, items: Any, /) -> str:
    parts = meter.drain(items)
    meter.charge((sum(map(length_hint, parts)) + len(glue) * len(parts)) // meter.CHARS)
    return glue.join(parts)


STR_METHODS: dict[str, Callable[..., Any]] = {
    **{name: _native(name, _pay_pass) for name in _ONE_PASS.split()},
    **{name: _native(name, _pay_search) for name in _SEARCHES.split()},
    **{name: _native(name, _pay_affix) for name in ("startswith", "endswith")},
    **{name: _native(name, _pay_removal) for name in ("removeprefix", "removesuffix")},
    **{name: _native(name, _pay_split) for name in ("split", "rsplit")},
    **{name: _native(name, _pay_padding) for name in ("center", "ljust", "rjust", "zfill")},
    "format": str_format,
    "join": _join,
    "replace": _native("replace", _pay_replace),
    "splitlines": _native("splitlines", _pay_lines),
}
