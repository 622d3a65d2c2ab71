"""The format of a change to the state, and how to apply one to plain data. `state.changes` writes them.

A change mirrors the state. Under each key stands a scalar (its new value), `[value]` (a new value that
is a container), `[]` (removed), `[value, 1]` (removed, then added again at the end) or an object (a change
within). A list whose length changed also has the key "", with `[start, removed, added]` edits to apply
from last to first. A set has only the key "+-": its removed members, then its added ones. Keys come in
the order of their first write (giving a field the int, bool or str that it has is none),
except that a dict's new keys follow in the dict's own order.
"""

from typing import Any


def apply(target: Any, change: dict[str, Any]) -> None:
    """Change `target` in place. It takes over the values in `change`."""
    is_list = type(target) is list
    for key, step in change.items():
        if is_list and key == "":
            for start, removed, added in reversed(step):
                target[start : start + removed] = added
            continue
        if is_list and key == "+-":
            if step[0]:
                gone = set(map(_member, step[0]))
                target[:] = [member for member in target if _member(member) not in gone]
            target += step[1]
            continue
        at = int(key) if is_list else key
        if type(step) is dict:
            apply(target[at], step)
        elif type(step) is not list:
            target[at] = step
        else:
            if len(step) != 1:
                del target[at]
            if step:
                target[at] = step[0]


def _member(member: Any) -> Any:
    return tuple(map(_member, member)) if type(member) is list else member
