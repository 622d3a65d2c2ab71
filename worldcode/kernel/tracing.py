"""Traced re-execution: which call and line wrote a value, and which broke an invariant."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from worldcode_vm.state.containers import Container, node_of
from worldcode_vm.state.journal import MISSING, Node, mode

from ..wire.errors import Problem
from ..wire.frames import encode
from .definitions import Definition
from .failures import Stopped
from .session import Session
from .transition import play, rules_due


class Tracer:
    """Hears of each write just before it happens."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.call: tuple[str, str] = ("", "")

    def begin(self, definition: Definition, actor: str | None) -> None:
        self.call = definition.title, actor or ""

    def on_write(self, node: Node, key: Any) -> None:
        raise NotImplementedError

    def end(self, kept: bool) -> None:
        """The call has returned, or has been undone."""

    @contextmanager
    def watching(self) -> Iterator[None]:
        observer, self.session.observer, mode.on_write = self.session.observer, self, self.on_write
        try:
            yield
        finally:
            self.session.observer, mode.on_write = observer, None


class PathTracer(Tracer):
    """Lists the writes that reach one path, whether they set it, change a part of it or replace what holds it."""

    def __init__(self, session: Session, path: list[str]) -> None:
        super().__init__(session)
        self.path = path
        self.writes: list[dict[str, Any]] = []
        self._of_call: list[dict[str, Any]] = []
        self._open: dict[str, Any] | None = None
        self._chain, self._last_key = self._follow()[:2]

    def _follow(self) -> tuple[list[Node], Any, Any]:
        """The nodes on the way, the last key, and a function that gives the value as plain data."""
        chain: list[Node] = []
        value, shape = self.session.world, self.session.program.world._vm_shape
        key: Any = None
        for step in self.path:
            shape, node = shape.required(), node_of(value)
            chain += [node] if node is not None else []
            if value is not None and shape.kind == "record" and step in value._vm_fields:
                field = value._vm_fields[step]
                value, shape, key = getattr(value, field.slot), field.shape, step
                continue
            key = int(step) if step.lstrip("-").isdecimal() and getattr(shape, "numbered", True) else step
            if type(value) is dict and key in value:
                value, shape = value[key], shape.item
            elif type(value) in (list, tuple) and type(key) is int and 0 <= key < len(value):
                value, shape = value[key], shape.at(key)
            else:
                return chain, key, lambda: MISSING
        self._target = node_of(value)
        return chain, key, lambda: shape.dump(value)

    def _close(self) -> None:
        if self._open is not None:
            write, self._open = self._open, None
            self._chain, self._last_key, current = self._follow()
            before, after = write.pop("before"), current()
            changed = (before is MISSING) != (after is MISSING) or (
                after is not MISSING and encode(before) != encode(after)
            )
            if write.pop("direct") or changed:
                values = {"old": before, "new": after}
                self._of_call.append(write | {key: value for key, value in values.items() if value is not MISSING})

    def _is_beneath(self, node: Any) -> bool:
        target = getattr(self, "_target", None)
        for _ in range(300):
            if node is target or not isinstance(node, Node):
                break
            node = node._vm_up
        return target is not None and node is target

    def on_write(self, node: Node, key: Any) -> None:
        self._close()
        if any(node is held for held in self._chain) or self._is_beneath(node):
            file, line = self.session.program.machine.place()
            direct = len(self._chain) == len(self.path) and node is self._chain[-1] and key == self._last_key
            place = {"call": self.call[0], "actor": self.call[1] or None, "file": file, "line": line}
            self._open = {**place, "direct": direct, "before": self._follow()[2]()}

    def end(self, kept: bool) -> None:
        self._close()
        self.writes += self._of_call * kept
        self._of_call = []
        if not kept:
            self._chain, self._last_key = self._follow()[:2]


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


def blame(session: Session, inputs: list[Any], broken: Problem) -> Problem:
    """Narrow a broken invariant down to a call after which it is false and before which it held."""
    name = broken.call.removeprefix("invariant ")
    invariant = next(found for found in session.program.roles["invariant"] if found.name == name)
    printed, session.printed = session.printed, None

    def holds_after(calls: int) -> bool:
        saved = session.save()
        try:
            play(session, inputs, calls)
            return bool(session.read(invariant, bool))
        except Stopped:
            return False
        finally:
            session.restore(saved)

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
    session.printed = printed
    file, line = tracer.found[True] if tracer.found[True][1] else tracer.found[False]
    if not line:
        return broken
    hint = "the invariant held before this call and not after it; this line is its last write that matters"
    return broken._replace(file=file, line=line, call=tracer.call[0], actor=tracer.call[1], hint=hint)


def explained(session: Session, inputs: list[Any], stopped: Stopped) -> Stopped:
    """`stopped`, with a broken invariant traced to its cause. The session is as it was before the tick."""
    first = stopped.problems[0]
    return Stopped(blame(session, inputs, first)) if first.kind == "invariant" else stopped
