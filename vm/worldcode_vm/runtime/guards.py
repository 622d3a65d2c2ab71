"""Every name that compiled code uses but the program did not write. Programs cannot spell the `_vm` prefix."""

from itertools import compress
from typing import Any, NoReturn

from .. import depth, meter
from ..errors import Misuse
from ..key_order import ordered
from ..loops import watch, watched
from ..state.containers import writer
from ..state.data_classes import set_while_made
from ..state.journal import nodes
from ..state.sets import Set
from ..weights import ATOMS, hashed, weigh, weigh_whole
from . import attributes, classes, operators, text
from .builtin_names import BUILTINS
from .standins import StandIn

# What `str(error)` gives inside a program when CPython raised it: its own words change between versions.
_STABLE_TEXT: dict[type, str] = {
    ZeroDivisionError: "division by zero",
    OverflowError: "the number is too large",
    IndexError: "index out of range",
    AttributeError: "no such attribute",
    NameError: "a name has no value",
    ValueError: "invalid value",
    TypeError: "wrong type",
    RuntimeError: "invalid operation",
}


def raised(error: Any) -> Any:
    """The operand of `raise`, marked as the program's own so that its text is kept."""
    error = error() if isinstance(error, type) and issubclass(error, Exception) else error
    if isinstance(error, Exception):
        vars(error)["_vm_own"] = True
    return error


def caught(error: Exception) -> None:
    """Prepare an error for `except ... as name`: CPython's own text gives way to one that no version changes."""
    if not isinstance(error, Misuse) and "_vm_own" not in vars(error):
        for kind, words in _STABLE_TEXT.items():
            if isinstance(error, kind):
                error.args = (words,)
                break
        if isinstance(error, KeyError):
            _check_key(error.args)


def _check_key(key: Any) -> None:
    """Charge for the size of a missing key.

    Arithmetic in a key that is only looked up goes unchecked, and a KeyError hands the key back.
    """
    if type(key) is tuple:
        for part in meter.drain(key):
            _check_key(part)
    else:
        operators.grown(key)


def too_deep() -> NoReturn:
    meter.exceed("call_depth", "the depth of calls")


def signed(annotations: Any) -> Any:
    """A decorator that keeps a function's annotations on it, still unevaluated."""

    def sign(function: Any) -> Any:
        function._vm_annotations = annotations
        return function

    return sign


def _watched_view(owner: Any, name: str) -> Any:
    """What a loop over `owner.items()`, `keys()` or `values()` runs on. A plain dict needs no DictView for that."""
    if type(owner) is dict:
        return watch(owner, iter(getattr(owner, name)()))
    return watched(attributes.attribute(owner, name)())


def _not_same(left: Any, right: Any) -> bool:
    return not operators.same(left, right)


_NATIVES = (type, id, len, int, float, str, list, dict, tuple, min, max, next, Exception, RecursionError, MemoryError)

GUARDS: dict[str, object] = {
    "__build_class__": classes.build_class,
    **{f"_vm_{native.__name__}": native for native in _NATIVES},
    **{f"_vm_make_{name}": kind._vm_make[0] for name, kind in BUILTINS.items() if isinstance(kind, StandIn)},
    **{f"_vm_with_{name}": kinds for name, kinds in attributes.READ_NATIVELY.items()},
    "_vm_ATOMS": ATOMS,
    "_vm_DECORATED": classes.DECORATED,
    "_vm_Set": Set,
    "_vm_assigned": attributes.Assigned,
    "_vm_attribute": attributes.attribute,
    "_vm_caught": caught,
    "_vm_charge": meter.charge,
    "_vm_class_of": BUILTINS["type"],
    "_vm_dividend": operators.dividend,
    "_vm_drain": meter.drain,
    "_vm_each": compress,
    "_vm_factor": operators.factor,
    "_vm_grown": operators.grown,
    "_vm_hashed": hashed,
    "_vm_indexed": operators.Indexed,
    "_vm_interpolate": text.interpolate,
    "_vm_last_adoption": object(),  # `Container` replaces it
    "_vm_level": depth.level,
    "_vm_metered": meter.metered,
    "_vm_nested_call": depth.nested_call,
    "_vm_nested_items": depth.nested_items,
    "_vm_nodes": nodes,
    "_vm_not_same": _not_same,
    "_vm_ordered": ordered,
    "_vm_parent": attributes.Parent,
    "_vm_power": operators.power,
    "_vm_raised": raised,
    "_vm_record_class": attributes.record_class,
    "_vm_regrown": operators.regrown,
    "_vm_relay": meter.Relay,
    "_vm_same": operators.same,
    "_vm_searched": operators.searched,
    "_vm_set_while_made": set_while_made,
    "_vm_shift": operators.shift,
    "_vm_signed": signed,
    "_vm_sliced": operators.Sliced,
    "_vm_spread_mapping": operators.spread_mapping,
    "_vm_too_deep": too_deep,
    "_vm_too_nested": depth.too_nested,
    "_vm_unicode_method": attributes.unicode_method,
    "_vm_updated": operators.updated,
    "_vm_updated_factor": operators.updated_factor,
    "_vm_watched": watched,
    "_vm_watched_view": _watched_view,
    "_vm_weigh": weigh,
    "_vm_weigh_whole": weigh_whole,
    "_vm_writer": writer,
}
