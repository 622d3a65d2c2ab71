"""Formats text, numbers and a world's values to fit on a page. Templates have each function as a filter."""

import json
from typing import Any


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def literal(value: Any, width: int = 200) -> str:
    """`value` as JSON, so that "1" and 1 differ. It reads no more of a large value than it shows."""
    text = ""
    for piece in json.JSONEncoder(ensure_ascii=False).iterencode(value):
        text += piece
        if len(text) > width:
            break
    return clipped(text, width)


def number(value: float, sign: str = "") -> str:
    """A whole or large number with commas, and any other to four digits. `sign` is a format's, such as "+"."""
    if isinstance(value, int) or 1_000 <= abs(value) < 1e15:
        return f"{round(value):{sign},}"
    return f"{value:{sign}.4g}"


def arguments(args: dict[str, Any]) -> str:
    """An action's arguments, as in a call."""
    return clipped(", ".join(f"{name}={literal(value, 80)}" for name, value in args.items()), 240)
