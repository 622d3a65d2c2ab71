"""What a world's functions are handed: `ctx`, and the small objects that it gives out."""

import json
from collections.abc import Iterable
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from worldcode_vm import meter
from worldcode_vm.errors import Misuse
from worldcode_vm.exposure import Exposed
from worldcode_vm.runtime.random import Random
from worldcode_vm.state.journal import mode
from worldcode_vm.state.plain import Exporter, Shown
from worldcode_vm.state.shapes import kind_of

from ..wire.inputs import by_name
from ..wire.rulings import verdict_of
from . import datafiles

if TYPE_CHECKING:
    from .definitions import Definition
    from .session import Session

BYTES = 8  # of exported data, per unit of fuel
_INCLUDED = 8  # units in the price of a call, which spares most acts the meter


def _export(value: Any, shown: Shown) -> tuple[Any, int]:
    """`value` as plain data, and the fuel that it cost. A copy that fails is paid for too."""
    export = Exporter("event_bytes", shown, True)
    try:
        plain = export(value)
    finally:
        cost = (meter.limits.event_bytes - max(export.room, 0)) // BYTES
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
        return _export(self._args, _as_if_read)[0]


def choose_act(name: Any, /, **args: Any) -> Act:
    if type(name) is not str or len(name) > 200:
        raise Misuse("act takes the action's name first", 'write act("work")')
    return Act(name, *_export(by_name(args), _as_if_read)) if args else Act(name, args)


class Goal(Exposed):
    """A brief in full. It is checked when it is exported."""

    __slots__ = ("check", "constraints", "evidence", "objective", "success")

    def __init__(self, objective: Any, success: Any, constraints: Any, evidence: Any, check: Any) -> None:
        self.objective, self.success, self.constraints = objective, success, constraints
        self.evidence, self.check = evidence, check


def make_goal(objective: Any, success: Any = (), constraints: Any = (), evidence: Any = (), check: Any = None) -> Goal:
    return Goal(objective, success, constraints, evidence, {} if check is None else check)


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
    return Ruling(_export(given | ({} if patch is None else {"patch": patch}), _as_if_read)[0])


def make_fact(name: Any, value: Any, description: Any = "", audience: Any = None) -> dict[str, Any]:
    audience = [audience] if type(audience) is str else audience
    return {"name": name, "value": value, "description": description, "audience": audience}


class Outcome(Exposed):
    __slots__ = ("action", "ok", "reason", "status")

    def __init__(self, action: str, recorded: Any) -> None:
        self.action, self.ok = action, recorded == "ok"
        self.status = "ok" if self.ok else recorded[0]
        # A fault's text could hold a secret, so its actor learns only that there was one.
        self.reason = None if self.ok else recorded[1] if self.status == "refused" else "the action failed"

    def __repr__(self) -> str:
        return f"<{self.action}: {self.reason or self.status}>"


class Proposal(Exposed):
    __slots__ = ("author", "id", "source", "status", "tick", "verdict", "why")

    def __init__(self, entry: dict[str, Any]) -> None:
        for key in self.__slots__:
            setattr(self, key, entry[key])


class Context(Exposed):
    """Read-only, as views have it."""

    __slots__ = ("_calls", "_definition", "_memory", "_random", "_session", "actor", "tick")

    def __init__(self, session: "Session", definition: "Definition", tick: int, actor: Any = None, calls: int = 0):
        self._session, self._definition, self._calls = session, definition, calls
        self._random: Random | None = None
        self._memory: Any = None
        self.tick, self.actor = tick, actor

    def _key(self) -> str:
        return json.dumps([self._session.standing["seed"], self.tick, self._definition.name, self.actor, self._calls])

    @property
    def random(self) -> Random:
        if self._random is None:
            self._random = Random(self._key())
        return self._random

    @property
    def proposals(self) -> list[Proposal]:
        entries = self._session.standing.get("proposals", [])
        meter.charge(4 * len(entries))
        return [Proposal(entry) for entry in entries if "hidden" not in entry]


def _recipients(to: Any) -> list[str]:
    names = meter.drain(to) if type(to) is not str and isinstance(to, Iterable) else [to]
    if not {str}.issuperset(map(type, names)):
        raise Misuse("to must be an agent's name, or a list of names", "leave it out to tell everyone")
    meter.charge(sum(map(len, names)) // meter.CHARS)
    return names


class WritingContext(Context):
    """As setup, actions and rules have it."""

    __slots__ = ()

    def emit(self, text: Any, to: Any = None, **data: Any) -> None:
        session = self._session
        if type(text) is not str:
            raise Misuse(f"an event's text must be a str, not {kind_of(text)}")
        if len(text) >= meter.CHARS:
            meter.charge(len(text) // meter.CHARS)
        if len(text) > meter.limits.event_bytes:
            meter.exceed("event_bytes", "the length of an event")
        if len(session.events) >= meter.limits.events:
            meter.exceed("events", "the number of events in one tick")
        event: dict[str, Any] = {"by": self._definition.name, "text": text}
        if self.actor is not None:
            event["actor"] = self.actor
        if to is not None:
            event["to"] = [to] if type(to) is str and len(to) < meter.CHARS else _recipients(to)
        if data:
            event["data"] = _export(data, session.secrets.shown_to_all(event.get("to")))[0]
        session.events.append(event)

    def data(self, name: Any, record: Any = None) -> Any:
        if self._definition.role != "setup":
            raise Misuse("only setup can read a data file", "keep what is needed later in World")
        return datafiles.read(self._session.program.data, name, record)

    def propose(self, source: Any, why: Any) -> str:
        if type(source) is not str or type(why) is not str:
            raise Misuse("propose takes the patch's source and a reason, both as text")
        if max(len(source), len(why)) > meter.limits.event_bytes:
            meter.exceed("event_bytes", "the length of a proposal")
        entries = self._session.standing.get("proposals", [])
        meter.charge(len(entries) + len(source) // meter.CHARS)
        if sum(entry["tick"] == self.tick for entry in entries) >= meter.limits.proposals:
            meter.exceed("proposals", "the number of proposals in one tick")
        name = sha256(json.dumps([self._key(), len(entries), source]).encode()).hexdigest()[:12]
        self._session.enter(name, self.actor, self.tick, source, why, "submitted")
        return name

    def _decide(self, name: Any, status: str, why: Any) -> None:
        if self._definition.role != "rule":
            raise Misuse("only a rule can endorse or decline a proposal")
        entries = self._session.standing.get("proposals", [])
        meter.charge(len(entries))
        if type(why) is not str or not any(entry["id"] == name and entry["status"] == "pending" for entry in entries):
            raise Misuse("endorse and decline take a pending proposal's id", "check proposal.status first")
        self._session.decide(name, status, why[: meter.limits.event_bytes])

    def endorse(self, id: Any) -> None:
        self._decide(id, "endorsed", "")

    def decline(self, id: Any, why: Any) -> None:
        self._decide(id, "declined", why)
