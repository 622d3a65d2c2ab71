"""The small objects that a world makes or is given. `worldcode.lang.handles` has their types."""

from typing import Any, get_args

from worldcode_vm import meter
from worldcode_vm.errors import Misuse
from worldcode_vm.exposure import Exposed
from worldcode_vm.plain_data import Exporter, SecretFilter
from worldcode_vm.state.journal import mode
from worldcode_vm.state.shapes import as_stored, kind_of

from ..protocol.inputs import by_name
from ..protocol.paths import Change
from ..protocol.rulings import verdict_of

BYTES = 8  # of exported data, per unit of fuel
_INCLUDED = 8  # units in the price of a call, which spares most acts the meter


def export(value: Any, shown: SecretFilter) -> tuple[Any, int]:
    """`value` as plain data, and the fuel that it cost. A copy that fails is paid for too."""
    exporter = Exporter("event_bytes", shown, True)
    try:
        plain = exporter(value)
    finally:
        cost = (meter.limits.event_bytes - max(exporter.room, 0)) // BYTES
        if cost > _INCLUDED:
            meter.charge(cost)
    return plain, cost


def _as_if_read(record: Any, field: str) -> bool:
    """A view can call act(...) too, and must not learn a secret from its arguments."""
    if mode.on_secret is not None:
        mode.on_secret(record, field)
    return True


class Act(Exposed):
    __slots__ = ("_args", "_cost", "name")

    def __init__(self, name: str, args: dict[str, Any], cost: int = 0) -> None:
        self.name, self._args, self._cost = name, args, cost

    @property
    def args(self) -> Any:
        return export(self._args, _as_if_read)[0]


def choose_act(name: Any, /, **args: Any) -> Act:
    if type(name) is not str or len(name) > 200:
        raise Misuse("act takes the action's name first", 'write act("work")')
    return Act(name, *export(by_name(args), _as_if_read)) if args else Act(name, args)


class Goal(Exposed):
    """A brief in full. It is checked when it is exported."""

    __slots__ = ("check", "constraints", "evidence", "objective", "success")

    def __init__(self, objective: Any, success: Any, constraints: Any, evidence: Any, check: Any) -> None:
        self.objective, self.success, self.constraints = objective, success, constraints
        self.evidence, self.check = evidence, check


def make_goal(objective: Any, success: Any = (), constraints: Any = (), evidence: Any = (), check: Any = None) -> Goal:
    return Goal(objective, success, constraints, evidence, {} if check is None else check)


def checked_goal(goal: dict[str, Any]) -> dict[str, Any]:
    if type(goal["objective"]) is not str:
        raise Misuse(f"a goal's objective must be a str, not {kind_of(goal['objective'])}")
    for part in ("success", "constraints", "evidence"):
        if type(goal[part]) not in (list, tuple) or not {str}.issuperset(map(type, goal[part])):
            raise Misuse(f"a goal's {part} must be a list of str", f'write {part}=["..."]')
    changes = get_args(Change)
    if type(goal["check"]) is not dict or any(change not in changes for change in goal["check"].values()):
        raise Misuse(
            f"a goal's check maps paths in the view to {', '.join(changes)}", 'write check={"me.cash": "rises"}'
        )
    return goal


class Ruling(Exposed):
    __slots__ = ("_plain",)

    def __init__(self, plain: dict[str, Any]) -> None:
        self._plain = plain


def make_ruling(
    text: Any, *, acts: Any = (), facts: Any = (), patch: Any = None, to: Any = (), topic: Any = ""
) -> Ruling:
    acts = [acts] if type(acts) is Act else meter.drain(acts)
    if any(type(act) is not Act for act in acts):
        raise Misuse("a ruling's acts must be act(...), or a list of them")
    calls = [{"action": act.name, "args": act._args} for act in acts]
    facts, to = [facts] if type(facts) is dict else meter.drain(facts), [to] if type(to) is str else to
    verdict = verdict_of(calls, facts, patch is not None)
    given = {"acts": calls, "facts": facts, "topic": topic, "verdict": verdict, "text": text, "to": to}
    return Ruling(export(given | ({} if patch is None else {"patch": patch}), _as_if_read)[0])


def make_fact(name: Any, value: Any, description: Any = "", audience: Any = None) -> dict[str, Any]:
    audience = [audience] if type(audience) is str else audience
    return {"name": name, "value": value, "description": description, "audience": audience}


class Outcome(Exposed):
    __slots__ = ("action", "ok", "reason", "status")

    def __init__(self, action: str, recorded: Any) -> None:
        self.action, self.ok = action, recorded == "ok"
        self.status = "ok" if self.ok else recorded[0]
        # A fault's text could hold a secret, so its actor learns only that there was one.
        self.reason = None if self.ok else as_stored(recorded[1]) if self.status == "refused" else "the action failed"

    def __repr__(self) -> str:
        return f"<{self.action}: {self.reason or self.status}>"


class Proposal(Exposed):
    __slots__ = ("author", "id", "source", "status", "tick", "verdict", "why")

    def __init__(self, entry: dict[str, Any]) -> None:
        for key in self.__slots__:
            setattr(self, key, entry[key])
