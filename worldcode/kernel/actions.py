"""Applies agents' actions, each as a transaction."""

from collections.abc import Iterator
from hashlib import blake2s
from typing import Any

from worldcode_vm import meter
from worldcode_vm.characters import literal
from worldcode_vm.errors import Failed, Misuse
from worldcode_vm.state import journal
from worldcode_vm.state.shapes import Shape

from ..protocol.errors import Problem
from ..protocol.inputs import ATTEMPT
from .context import WritingContext
from .definitions import Definition
from .failures import Stopped, blamed
from .gamemaster.rulings import adjudicate, text_of
from .session import Session

_ONLY_ONE = "only one main action is allowed a tick"


def in_order(session: Session, acts: list[Any], tick: int) -> list[int]:
    """Each agent's place is drawn on its own, so adding or removing one leaves the others' order alone."""
    if len(acts) < 2:
        return list(range(len(acts)))
    prefix = f"{session.standing['seed']}/{tick}/"
    places = [blake2s((prefix + act["agent"]).encode("utf-8", "surrogatepass")).digest() for act in acts]
    return sorted(range(len(acts)), key=places.__getitem__)


def _accepts(shape: Shape, value: Any) -> bool:
    try:
        shape.check(value)
    except Misuse:
        return False
    return True


def _agents_named(shape: Shape, value: Any) -> Iterator[str]:
    if value is None:
        return
    if "agent" in shape.marks:
        yield value
    elif shape.kind == "record":
        for field in value._vm_fields.values():
            yield from _agents_named(field.shape, getattr(value, field.slot))
    elif shape.kind == "optional":
        yield from _agents_named(shape.required(), value)
    elif shape.kind == "union":  # such as Agent | Literal["all"]
        if not any("agent" not in option.marks and _accepts(option, value) for option in shape.inner()):
            yield value
    elif shape.kind in ("dict", "list", "set", "tuple"):
        inner = shape.inner()
        for index, item in enumerate(value):
            yield from _agents_named(inner[0 if shape.kind == "dict" else min(index, len(inner) - 1)], item)
            if shape.kind == "dict":
                yield from _agents_named(inner[1], value[item])


class Turns:
    """The actions of one tick."""

    def __init__(self, session: Session, tick: int, rulings: dict[str, Any] | None = None) -> None:
        self.session, self.tick, self.rulings = session, tick, rulings or {}
        session.program.now = tick
        self.faults: list[Problem] = []
        self._calls: dict[tuple[str, str], int] = {}
        self._acted: set[str] = set()
        self._silenced = session.silenced
        self._stopped: Stopped | None = None  # by a fault in @agents, met while an action's arguments were checked

    def copy_for(self, agent: str) -> "Turns":
        """To try one agent's acts, and leave the real count of them alone."""
        other = Turns(self.session, self.tick)
        other._calls = {(agent, name): self._calls.get((agent, name), 0) for name in self.session.program.actions}
        return other

    def _attempt(self, act: Any, rationed: bool) -> Any:
        agent = act["agent"]
        if agent in self._acted and rationed:
            return ["refused", _ONLY_ONE]
        self._acted.discard(agent)  # the ruling may map it to a main action
        outcome = adjudicate(self, act)
        if text_of(act):
            self._acted.add(agent)
        return outcome

    def take(self, act: Any, rationed: bool = True) -> Any:
        """Apply one act. Gives its outcome as recorded: "ok", ["refused", reason] or ["fault", kind, line]."""
        session, agent, name = self.session, act["agent"], act["action"]
        action = session.program.actions.get(name)
        if not session.has_agent(agent):
            return ["refused", f"there is no agent {literal(agent[:80])}"]
        if action is None and name != ATTEMPT:
            return ["refused", f"there is no action {literal(name[:80])}"]
        if agent in self._silenced:
            return ["refused", f"{agent} is silenced"]
        if action is None:
            return self._attempt(act, rationed)
        free, calls = action.options.get("free"), 0
        if free or not rationed:
            calls = self._calls.get((agent, name), 0)
            self._calls[agent, name] = calls + 1
            if free and rationed and calls >= free:
                return ["refused", f"{name} is allowed {free} time{'s' * (free > 1)} a tick"]
        elif agent in self._acted:
            return ["refused", _ONLY_ONE]
        else:
            self._acted.add(agent)
        if action.options and not session.offers(action, agent, self.tick):
            return ["refused", f"{name} is not available now"]

        ctx, mark = WritingContext(session, action, self.tick, agent, calls), len(journal.entries)
        try:
            if action.parameters or "args" in act:
                session.write(action, self._call, ctx, action, ctx, act)
            else:
                session.write(action, action.function, ctx, session.world, ctx)
        except Failed as failure:
            if self._stopped:
                raise self._stopped from None
            problem = blamed(failure, action, agent)
            if problem.kind == "refused":
                return ["refused", problem.message]
            self.faults.append(problem)
            return ["fault", problem.kind, problem.line]
        session.update_roster(mark)
        return "ok"

    def _call(self, action: Definition, ctx: WritingContext, act: Any) -> None:
        self.session.cases = act.get("cases", ())
        try:
            self._bind_and_call(action, ctx, act.get("args", {}))
        except Stopped as stopped:
            self._stopped = stopped
            raise
        finally:
            self.session.cases = ()

    def _bind_and_call(self, action: Definition, ctx: WritingContext, given: dict[str, Any]) -> None:
        try:
            values = action.bind(given)
        except Misuse as error:
            meter.halt("refused", str(error))
        for name, parameter in action.parameters.items():
            if parameter.names_agents:
                for other in _agents_named(parameter.shape, values[name]):
                    if not self.session.has_agent(other):
                        meter.halt("refused", f"{name} must name an agent, and there is no {literal(other[:80])}")
        action.function(self.session.world, ctx, **values)
