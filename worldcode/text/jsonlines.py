"""Reads JSON Lines as people save them: a value may be spread over lines, and all may stand in one list."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..protocol.errors import UsageError

_NOT_SPACE = re.compile(r"\S")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        twice = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the key {twice[:60]!r} is given twice")
    return found


def _finite(written: str) -> float:
    number = float(written)
    if not math.isfinite(number):
        raise ValueError(f"{written[:20]} is not a finite number")
    return number


_decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, parse_float=_finite, parse_constant=_finite)


def values(text: str, name: str, hint: str) -> Iterator[tuple[int, int, Any]]:
    """Each with its line, and its number in the list that it stands in, or 0."""
    line, counted, end, item = 1, 0, 0, 0
    while following := _NOT_SPACE.search(text, end):
        start, mark = following.start(), following[0]
        line, counted, end = line + text.count("\n", counted, start), start, start + 1
        if mark in (",]" if item else "["):
            item = {"[": 1, ",": item + 1, "]": 0}[mark]
            continue
        try:
            value, end = _decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
            raise UsageError(f"{name}:{line}: this is not valid JSON: {cause}", hint) from None
        yield line, item, value
    if item:
        raise UsageError(f"{name}:{line}: this is not valid JSON: the list is not closed", hint)
