"""What a program knows as `int`, `list` and so on: classes that test, annotate and construct under guard."""

from collections.abc import Callable
from typing import Any

from .. import meter
from ..errors import Misuse
from ..state.hints import Hint, Unions
from ..state.shapes import Shape, Unstorable
from .attributes import METHODS, attribute

STAND_INS: dict[type, "StandIn"] = {}


class StandIn(Unions, type):
    """The metaclass of the stand-ins. Each function is kept in a tuple, so that it is not bound as a method."""

    _vm_real: type
    _vm_make: tuple[Callable[..., Any]]
    _vm_subscript: tuple[Callable[..., Hint] | None]

    def __call__(cls, /, *args: Any, **named: Any) -> Any:
        return cls._vm_make[0](*args, **named)

    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, cls._vm_real)

    def __getitem__(cls, arguments: Any) -> Hint:
        subscript = cls._vm_subscript[0]
        if subscript is None:
            return Hint(Unstorable(cls.__name__))
        try:
            return subscript(*meter.drain(arguments)) if type(arguments) is tuple else subscript(arguments)
        except TypeError:
            raise Misuse(f"{cls.__name__}[...] has the wrong number of types in it") from None

    __iter__ = None


def _unbound(real: type, name: str) -> Callable[..., Any]:
    """A method as it is read from its class, as in `str.lower`."""

    def method(owner: Any, /, *args: Any, **named: Any) -> Any:
        if not isinstance(owner, real):
            raise Misuse(f"{real.__name__}.{name} needs a {real.__name__}")
        return attribute(owner, name)(*args, **named)

    method.__name__ = name
    return method


def stand_in(
    real: type,
    make: Callable[..., Any],
    shape: Shape | None = None,
    subscript: Callable[..., Hint] | None = None,
    **statics: Any,
) -> StandIn:
    """Make and register the class that programs see in place of `real`, whose methods must already be listed.

    Calling it calls `make`, and subscripting it calls `subscript`. As an annotation it means `shape`.
    """
    name = real.__name__
    method_names = [method for method in dir(real) if method[0] != "_"] if real not in METHODS else METHODS[real]
    unbound = {method: _unbound(real, method) for method in method_names}
    why_not_stored = f"{name} needs the type of its items, as in {name}[...]" if subscript else ""
    body = {
        **{method: staticmethod(function) for method, function in unbound.items()},
        "_vm_real": real,
        "_vm_make": (make,),
        "_vm_subscript": (subscript,),
        "_vm_shape": shape or Unstorable(name, why_not_stored),
        "_vm_statics": unbound | statics,
    }
    # With such a base, `case int(n)` binds the subject itself.
    base = real if real in (int, float, str, list, tuple, dict) else int
    STAND_INS[real] = StandIn(name, (base,), body)
    return STAND_INS[real]
