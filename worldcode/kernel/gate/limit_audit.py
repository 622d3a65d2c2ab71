"""Notices a call that keeps an invariant true only by moving the limit that the invariant enforces."""

from collections.abc import Iterator
from typing import Any

from worldcode_vm.state import journal
from worldcode_vm.state.records import SECRET_SLOTS

from ..definitions import Definition
from ..failures import Stopped
from ..session import Session
from .analysis.balances import Balances


class LimitAudit:
    """Judges each call that wrote one of `limits`, given as "Record.field", by the value that it found there.

    A limit in the World itself may creep up ahead of what it bounds, so it is also judged by its first value.
    """

    def __init__(self, session: Session, limits: list[str]) -> None:
        self.session = session
        program = session.program
        self._caps = program.attached(Balances).caps
        reads = [(judge, program.outline.reach([judge.name]).reads) for judge in program.roles["invariant"]]
        self._judges = {
            title: [judge for judge, fields in reads if title.partition(".")[2] in fields] for title in limits
        }
        self._fields = {title.partition(".")[2] for title in limits}
        self._mark = 0
        self._call = ""
        self._first: dict[str, tuple[str, Any]] = {}  # by limit in the World, its slot and its first value
        self._movers: dict[str, dict[str, None]] = {}  # by call, those of them that it has been seen to move
        self._kept_to: list[tuple[str, Definition]] = []  # each that was within its first value as the call began

    def begin(self, call: str) -> None:
        self._mark, self._call = journal.savepoint(), call
        self._kept_to = [
            (title, judge)
            for title in self._movers.get(call, ())
            for judge in self._judges[title]
            if self._holds(judge, [(self.session.world, *self._first[title])])
        ]

    def overstepped(self) -> Iterator[str]:
        """In words, each limit that the call has both moved and gone past."""
        moved: dict[str, dict[int, tuple[Any, str, Any]]] = {}
        for record, slot, old in journal.entries[self._mark :]:
            if (field := SECRET_SLOTS.get(slot, slot)) in self._fields:
                is_count = type(old) is int and getattr(record, slot, None) == old + 1 and field not in self._caps
                title = f"{type(record).__name__}.{field}"
                if title in self._judges and not is_count:  # the next id, or the day, moves on as it is used
                    moved.setdefault(title, {}).setdefault(id(record), (record, slot, old))
        for title, writes in moved.items():
            world = self.session.world
            if id(world) in writes:
                self._first.setdefault(title, writes[id(world)][1:])
                self._movers.setdefault(self._call, {})[title] = None
            for judge in self._judges[title]:
                is_past = not self._holds(judge, list(writes.values())) or (
                    (title, judge) in self._kept_to and not self._holds(judge, [(world, *self._first[title])])
                )
                if is_past and self._holds(judge, []):
                    yield f"moves {title} and goes past where it was, which the invariant {judge.name} would forbid"

    def _holds(self, invariant: Definition, values: list[tuple[Any, str, Any]]) -> bool:
        """Whether an invariant holds with these values put in their Records' slots for the moment."""
        running = self.session.running
        present = [(record, slot, getattr(record, slot)) for record, slot, _ in values]
        for record, slot, value in values:
            object.__setattr__(record, slot, value)
        try:
            return self.session.read(invariant, bool)
        except Stopped:
            return False
        finally:
            for record, slot, value in present:
                object.__setattr__(record, slot, value)
            self.session.running = running
