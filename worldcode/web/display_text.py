"""Values and anyone's text, as a page shows them."""

import json
from typing import Any


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def literal(value: Any, width: int = 200) -> str:
    """As JSON, so that "1" and 1 differ. It reads no more of a large value than it shows."""
    text = ""
    for piece in json.JSONEncoder(ensure_ascii=False).iterencode(value):
        text += piece
        if len(text) > width:
            break
    return clipped(text, width)


def number(value: float, sign: str = "") -> str:
    if isinstance(value, int) or 1_000 <= abs(value) < 1e15:
        return f"{round(value):{sign},}"
    return f"{value:{sign}.4g}"


def arguments(args: dict[str, Any]) -> str:
    return clipped(", ".join(f"{name}={literal(value, 80)}" for name, value in args.items()), 240)
