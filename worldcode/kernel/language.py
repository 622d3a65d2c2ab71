"""The names that a world imports from `worldcode.lang`, but for the decorators, which each program makes itself."""

from typing import Any

from worldcode_vm import meter
from worldcode_vm.runtime.text import to_str
from worldcode_vm.state import hints, journal
from worldcode_vm.state.records import Record, Sealed
from worldcode_vm.state.shapes import Scalar, Unstorable

from .handles import make_act, make_fact, make_goal, make_ruling


def _require(condition: Any, reason: Any) -> None:
    if not condition:
        reason = to_str(reason)
        if len(reason) > meter.limits.event_bytes:
            meter.exceed("event_bytes", "the length of a reason")
        meter.halt("refused", reason)


# Python names a function when it is called wrongly, so these go by the names that worlds know.
_require.__qualname__ = "require"
make_act.__qualname__ = "act"
make_fact.__qualname__ = "fact"
make_goal.__qualname__ = "goal"
make_ruling.__qualname__ = "ruling"

_HANDLES = ("Act", "Context", "Event", "Goal", "Machine", "Outcome", "Proposal", "Random", "Ruling", "Sim")
LANGUAGE: dict[str, object] = {
    "Agent": hints.Hint(Scalar(str).copy_with(name="Agent", marks=frozenset({"agent"}))),
    "Field": hints.Field,
    "Record": Record,
    "Secret": hints.Form(lambda hint: hints.marked(hint, "secret")),
    "Tunable": hints.Form(lambda hint: hints.marked(hint, "tunable")),
    "act": make_act,
    "fact": make_fact,
    "goal": make_goal,
    "ruling": make_ruling,
    "require": _require,
}
LANGUAGE.update({name: hints.Hint(Unstorable(name)) for name in _HANDLES})
SEALING_MODULE = "worldcode.lang.sealing"
SEALING: dict[str, object] = {"Sealed": Sealed, "founding": lambda: journal.mode.has_setup_rights}
