"""World revisions. A program is a set of modules, each named by hash, with its limits and semantics version."""

from typing import Any

from . import encoding
from .errors import Damaged
from .store import Store


def _header(program: dict[str, Any]) -> dict[str, Any]:
    modules = {name: encoding.name("source", text.encode()) for name, text in sorted(program["modules"].items())}
    return {"semantics": program["semantics"], "limits": dict(sorted(program["limits"].items())), "modules": modules}


def name(program: Any) -> str:
    return encoding.name("program", encoding.encode(_header(program)))


def save(store: Store, program: Any) -> str:
    for text in program["modules"].values():
        store.put("source", text.encode())
    return store.put_json("program", _header(program))


def load(store: Store, program: str) -> Any:
    header = store.get_json(program)
    try:
        modules = {name: store.get(text).decode() for name, text in header["modules"].items()}
        if all(type(number) is int for number in (header["semantics"], *header["limits"].values())):
            return {**header, "modules": modules}
    except (KeyError, TypeError, AttributeError, ValueError):
        pass
    raise Damaged(f"the object {program[:12]} is not a program")
