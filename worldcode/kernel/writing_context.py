"""The `ctx` of calls that may change the state: it emits events, reads data files and handles proposals."""

import json
from collections.abc import Iterable
from hashlib import sha256
from typing import Any

from worldcode_vm import meter
from worldcode_vm.errors import Misuse
from worldcode_vm.runtime.random import Random
from worldcode_vm.state.shapes import kind_of

from ..protocol.steps import Event
from .context import Context
from .data import files
from .definitions import Definition
from .handles import export
from .session import Session


def _recipients(to: Any) -> list[str]:
    names = meter.drain(to) if type(to) is not str and isinstance(to, Iterable) else [to]
    if not {str}.issuperset(map(type, names)):
        raise Misuse("to must be an agent's name, or a list of names", "leave it out to tell everyone")
    meter.charge(sum(map(len, names)) // meter.CHARS)
    return names


class WritingContext(Context):
    """The `ctx` of setup, actions and rules."""

    __slots__ = ()
    _session: Session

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
        event: Event = {"by": self._definition.name, "text": text}
        if self.actor is not None:
            event["actor"] = self.actor
        if to is not None:
            event["to"] = [to] if type(to) is str and len(to) < meter.CHARS else _recipients(to)
        if data:
            members: list[list[Any]] = []
            event["data"] = export(data, session.secrets.shown_to_all(event.get("to")), members)[0]
            if members:
                event["members"] = members
        session.events.append(event)

    def data(self, name: Any, record: Any = None, **options: Any) -> Any:
        if self._definition.role != "setup":
            raise Misuse("only setup can read a data file", "keep what is needed later in World")
        return files.read(self._session.program.data, name, record, options)

    def propose(self, source: Any, why: Any) -> str:
        if type(source) is not str or type(why) is not str:
            raise Misuse("propose takes the patch's source and a reason, both as text")
        if max(len(source), len(why)) > meter.limits.event_bytes:
            meter.exceed("event_bytes", "the length of a proposal")
        entries = self._session.proposals
        meter.charge(len(entries) + len(source) // meter.CHARS)
        if sum(entry["tick"] == self.tick for entry in entries) >= meter.limits.proposals:
            meter.exceed("proposals", "the number of proposals in one tick")
        name = sha256(json.dumps([self._random_key(), len(entries), source]).encode()).hexdigest()[:12]
        self._session.add_proposal(name, self.actor, self.tick, source, why, "submitted")
        return name

    def _decide(self, name: Any, status: str, why: Any) -> None:
        if self._definition.role != "rule":
            raise Misuse("only a rule can endorse or decline a proposal")
        entries = self._session.proposals
        meter.charge(len(entries))
        if type(why) is not str or not any(entry["id"] == name and entry["status"] == "pending" for entry in entries):
            raise Misuse("endorse and decline take a pending proposal's id", "check proposal.status first")
        self._session.decide_proposal(name, status, why[: meter.limits.event_bytes])

    def endorse(self, id: Any) -> None:
        self._decide(id, "endorsed", "")

    def decline(self, id: Any, why: Any) -> None:
        self._decide(id, "declined", why)


class RuleContext(WritingContext):
    """The `ctx` of a rule. One may draw for each agent, so its `random` is a slot, which is quicker than a property."""

    __slots__ = ("random",)
    random: Random

    def __init__(self, session: Session, rule: Definition) -> None:
        super().__init__(session, rule, session.tick)
        self.random = self._random = Random(self._random_key())


RuleContext.__name__ = WritingContext.__name__  # a world can put the name in an event, and so in its history
