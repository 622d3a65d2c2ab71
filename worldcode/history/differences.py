"""Where two plain values, or two sources, differ."""

from collections.abc import Iterator
from difflib import unified_diff
from typing import Any


def differences(old: Any, new: Any, path: str = "") -> Iterator[dict[str, Any]]:
    """Rows of `path`, `old` and `new`. A side that has no such path is left out of its row."""
    if type(old) is type(new) and isinstance(old, dict | list):
        before, after = (side if isinstance(side, dict) else dict(enumerate(side)) for side in (old, new))
        for key in before | after:
            below = f"{path}.{key}" if path else str(key)
            if key in before and key in after:
                yield from differences(before[key], after[key], below)
            else:
                yield {"path": below, **({"old": before[key]} if key in before else {"new": after[key]})}
        if before.keys() == after.keys() and list(before) != list(after):
            yield {"path": f"{path} (order)", "old": list(before), "new": list(after)}
    elif type(old) is not type(new) or old != new:
        yield {"path": path, "old": old, "new": new}


def source_diff(old: str, new: str) -> str:
    lines = unified_diff(old.split("\n")[:-1], new.split("\n")[:-1], "a/world.py", "b/world.py", lineterm="")
    return "".join(f"{line}\n" for line in lines)
