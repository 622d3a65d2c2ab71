"""Traced re-execution: which call and line wrote a value."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from worldcode_vm.state.containers import node_of
from worldcode_vm.state.journal import MISSING, Node, mode

from ..wire.frames import encode
from .definitions import Definition
from .session import Session

_DEEPEST = 300  # deeper than any state; it ends a walk round a cycle of Records that is not in state


class Tracer:
    """Hears of each write just before it happens."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.call: tuple[str, str] = ("", "")

    def begin(self, definition: Definition, actor: str | None) -> None:
        self.call = definition.title, actor or ""

    @property
    def adjudicator(self) -> str:
        """Of the running call: "rule", "model" or "person"."""
        session = self.session
        return session.ruling["by"] if session.ruling else "person" if session.by_a_person else "rule"

    def report(self) -> list[dict[str, Any]]:
        return []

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


class _Trail(NamedTuple):
    """Where a path leads just now."""

    holders: list[Node]  # the nodes on the way
    slot: tuple[Node | None, Any] | None  # the last of them, and its key for the value
    value: Any
    shape: Any

    def plain(self) -> Any:
        return MISSING if self.value is MISSING else self.shape.dump(self.value)

    def contains(self, node: Any) -> bool:
        target = node_of(self.value)
        for _ in range(_DEEPEST if target is not None else 0):
            if node is target or not isinstance(node, Node):
                return node is target
            node = node._vm_up
        return False


def _key(step: str, shape: Any) -> Any:
    is_number = step.removeprefix("-").isdecimal() and len(step) < 4000
    return int(step) if is_number and getattr(shape, "numbered", True) else step


class PathTracer(Tracer):
    """Lists the writes that reach one path, whether they set it, change a part of it or replace what holds it."""

    def __init__(self, session: Session, path: list[str]) -> None:
        super().__init__(session)
        self.path = path
        self.writes: list[dict[str, Any]] = []
        self._of_call: list[dict[str, Any]] = []
        self._open: dict[str, Any] | None = None
        self._trail = self._follow()

    def report(self) -> list[dict[str, Any]]:
        return self.writes

    def _follow(self) -> _Trail:
        holders: list[Node] = []
        value, shape = self.session.world, self.session.program.world._vm_shape
        node, key = None, None
        for step in self.path:
            shape, node = shape.required(), node_of(value)
            if node is not None:
                holders.append(node)
            key = _key(step, shape)
            if value is not None and shape.kind == "record" and step in value._vm_fields:
                field = value._vm_fields[step]
                value, shape = getattr(value, field.slot), field.shape
            elif type(value) is dict and key in value:
                value, shape = value[key], shape.item
            elif type(value) in (list, tuple) and type(key) is int and 0 <= key < len(value):
                value, shape = value[key], shape.at(key)
            else:
                return _Trail(holders, None, MISSING, shape)
        return _Trail(holders, (node, key), value, shape)

    def _close(self) -> None:
        """A write's effect shows only afterwards, so it is judged when the next begins or its call ends."""
        if self._open is not None:
            write, self._open = self._open, None
            self._trail = self._follow()
            values = {"old": write.pop("before"), "new": self._trail.plain()}
            old, new = (None if value is MISSING else encode(value) for value in values.values())
            if write.pop("direct") or old != new:
                self._of_call.append(write | {side: value for side, value in values.items() if value is not MISSING})

    def on_write(self, node: Node, key: Any) -> None:
        self._close()
        trail = self._trail
        if any(node is holder for holder in trail.holders) or trail.contains(node):
            file, line = self.session.program.machine.place()
            direct = trail.slot is not None and node is trail.slot[0] and key == trail.slot[1]
            place = {"call": self.call[0], "actor": self.call[1] or None, "file": file, "line": line}
            place["adjudicator"] = self.adjudicator
            self._open = {**place, "direct": direct, "before": trail.plain()}

    def end(self, kept: bool) -> None:
        self._close()
        if kept:
            self.writes += self._of_call
        else:
            self._trail = self._follow()
        self._of_call = []
