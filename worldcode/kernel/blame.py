"""Traces a broken invariant to the call and line that broke it."""

from typing import Any

from worldcode_vm.state.containers import Container
from worldcode_vm.state.journal import Node

from ..protocol.errors import Problem
from ..protocol.inputs import Input
from .definitions import Definition
from .failures import Stopped
from .session import Session
from .tracers import Tracer
from .transition import play_tick, rules_due


class _LastWrite(Tracer):
    """Finds the last line of the last call to write, preferring a write to one of `fields`."""

    def __init__(self, session: Session, fields: set[str]) -> None:
        super().__init__(session)
        self.fields = fields
        self.last = self.last_to_fields = ("", 0)  # each a file and a line

    def begin(self, definition: Definition, actor: str | None) -> None:
        super().begin(definition, actor)
        self.last = self.last_to_fields = ("", 0)

    def on_write(self, node: Node, key: Any) -> None:
        field = node._vm_key if isinstance(node, Container) else key
        if field in self.fields:
            self.last_to_fields = self.session.program.machine.place()
        else:
            self.last = self.session.program.machine.place()


def _blame(session: Session, inputs: list[Input], broken: Problem) -> Problem:
    """Narrow a broken invariant down to a call after which it is false and before which it held."""
    name = broken.call.removeprefix("invariant ")
    invariant = next(definition for definition in session.program.roles["invariant"] if definition.name == name)

    def holds_after(calls: int) -> bool:
        try:
            with session.undone():
                play_tick(session, inputs, calls)
                return bool(session.read(invariant, bool))
        except Stopped:
            return False

    acts = sum(step_input["kind"] == "act" for step_input in inputs)
    # Rules often mend what actions leave open, so look for the last time it held: rule by rule, then by halves.
    bad = acts + len(rules_due(session, session.tick + 1))
    while bad > acts and not holds_after(bad - 1):
        bad -= 1
    good = bad - 1 if bad > acts else 0
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if holds_after(middle) else (good, middle)
    tracer = _LastWrite(session, session.program.outline.reach([name]).reads)
    with tracer.watching():
        holds_after(bad)
    file, line = tracer.last_to_fields if tracer.last_to_fields[1] else tracer.last
    if not line:
        return broken
    hint = "the invariant held before this call and not after it; this line is its last write that matters"
    return broken._replace(file=file, line=line, call=tracer.call[0], actor=tracer.call[1], hint=hint)


def trace_to_cause(session: Session, inputs: list[Input], stopped: Stopped) -> Stopped:
    """`stopped`, with a broken invariant traced to its cause. The session is as it was before the tick."""
    first = stopped.problems[0]
    return Stopped(_blame(session, inputs, first)) if first.kind == "invariant" else stopped
