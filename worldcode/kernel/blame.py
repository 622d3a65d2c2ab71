"""Traces a broken invariant to the call and line that broke it."""

from typing import Any

from worldcode_vm.state.containers import Container
from worldcode_vm.state.journal import Node

from ..protocol.errors import Problem
from .definitions import Definition
from .failures import Stopped
from .session import Session
from .tracers import Tracer
from .transition import play, rules_due


class _LastWrite(Tracer):
    """Finds the last line of the last call to write, preferring a write to one of `fields`."""

    def __init__(self, session: Session, fields: set[str]) -> None:
        super().__init__(session)
        self.fields, self.found = fields, {False: ("", 0), True: ("", 0)}

    def begin(self, definition: Definition, actor: str | None) -> None:
        super().begin(definition, actor)
        self.found = {False: ("", 0), True: ("", 0)}

    def on_write(self, node: Node, key: Any) -> None:
        field = node._vm_key if isinstance(node, Container) else key
        self.found[field in self.fields] = self.session.program.machine.place()


def _blame(session: Session, inputs: list[Any], broken: Problem) -> Problem:
    """Narrow a broken invariant down to a call after which it is false and before which it held."""
    name = broken.call.removeprefix("invariant ")
    invariant = next(found for found in session.program.roles["invariant"] if found.name == name)

    def holds_after(calls: int) -> bool:
        try:
            with session.undone():
                play(session, inputs, calls)
                return bool(session.read(invariant, bool))
        except Stopped:
            return False

    acts = sum(given["kind"] == "act" for given in inputs)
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
    file, line = tracer.found[True] if tracer.found[True][1] else tracer.found[False]
    if not line:
        return broken
    hint = "the invariant held before this call and not after it; this line is its last write that matters"
    return broken._replace(file=file, line=line, call=tracer.call[0], actor=tracer.call[1], hint=hint)


def explained(session: Session, inputs: list[Any], stopped: Stopped) -> Stopped:
    """`stopped`, with a broken invariant traced to its cause. The session is as it was before the tick."""
    first = stopped.problems[0]
    return Stopped(_blame(session, inputs, first)) if first.kind == "invariant" else stopped
