"""The methods of dicts, whether local or in state."""

from collections.abc import Callable
from typing import Any

from .. import meter
from ..loops import key_removed
from ..state.containers import writer
from ..state.journal import MISSING, nodes
from ..weights import ATOMS_AND_TEXT, hashed, hashed_all
from .dictviews import DictView


def dict_update(target: dict[Any, Any], source: Any = (), /, **named: Any) -> None:
    """`dict.update`."""
    if not isinstance(source, dict):
        for key, value in meter.metered(source):  # may put `target` in state
            writer(target)[hashed(key)] = value
    elif id(target) in nodes:
        for key in hashed_all(source):
            writer(target)[key] = source[key]
    else:
        hashed_all(source)
        dict.update(target, source)
    for key, value in named.items():
        writer(target)[key] = value


def make_dict(source: Any = (), /, **named: Any) -> dict[Any, Any]:
    """The built-in `dict`."""
    mapping: dict[Any, Any] = {}
    dict_update(mapping, source, **named)
    return mapping


def fromkeys(keys: Any, value: Any = None, /) -> dict[Any, Any]:
    return dict.fromkeys(hashed_all(keys), value)


def _get(target: dict[Any, Any], key: Any, default: Any = None, /) -> Any:
    return target.get(hashed(key), default)


def _setdefault(target: dict[Any, Any], key: Any, default: Any = None, /) -> Any:
    if hashed(key) not in target:
        writer(target)[key] = default
    return target[key]


def _pop(target: dict[Any, Any], key: Any, default: Any = MISSING, /) -> Any:
    if (key if type(key) in ATOMS_AND_TEXT else hashed(key)) not in target:
        if default is MISSING:
            raise KeyError(key)
        return default
    value = target[key]
    del nodes.get(id(target), target)[key]
    key_removed(target)
    return value


def _popitem(target: dict[Any, Any], /) -> tuple[Any, Any]:
    if not target:
        raise KeyError("the dict is empty")
    last: tuple[Any, Any] = writer(target).popitem()
    key_removed(target)
    return last


def _clear(target: dict[Any, Any], /) -> None:
    node = writer(target)
    for key in meter.drain(target):
        del node[key]
        key_removed(target)


DICT_METHODS: dict[str, Callable[..., Any]] = {
    "clear": _clear,
    "copy": lambda target, /: make_dict(target),
    "get": _get,
    "items": lambda target, /: DictView(target, "items"),
    "keys": lambda target, /: DictView(target, "keys"),
    "pop": _pop,
    "popitem": _popitem,
    "setdefault": _setdefault,
    "update": dict_update,
    "values": lambda target, /: DictView(target, "values"),
}
