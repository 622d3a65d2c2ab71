"""The format of a change to the state, and how to apply one to plain data. `state.changes` writes them.

A change is an object that mirrors the state. Under each key stands one of:

- a scalar: its new value
- `[value]`: a new value that is a container
- `[]`: it was removed
- `[value, 1]`: it was removed, then added again at the end
- an object: a change within it
- `[change, columns]`: a change within a list or dict of Records, and then new values for their scalar fields,
  as `{field: [keys, values]}`

A list whose length changed also has the key "", with `[start, removed, added]` edits to apply from last to first.
A set has only the key "+-": its removed members, then its added ones. The order of keys is part of a commit's
id. It follows the order of first writes, and giving a field the int, bool or str that it already has is no write.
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
        elif len(step) == 2 and type(step[1]) is dict:
            apply(target[at], step[0])
            _set_columns(target[at], step[1])
        else:
            if len(step) != 1:
                del target[at]
            if step:
                target[at] = step[0]


def _set_columns(table: Any, columns: dict[str, list[list[Any]]]) -> None:
    for field, (keys, values) in columns.items():
        for key, value in zip(keys if type(table) is list else map(str, keys), values, strict=True):
            table[key][field] = value


def _member(member: Any) -> Any:
    return tuple(map(_member, member)) if type(member) is list else member
