"""Counts a step's writes by who adjudicated them, and finds the metrics that each ruling's writes lie behind."""

from collections import Counter
from typing import Any

from worldcode_vm.state import journal
from worldcode_vm.state.journal import ROOT, Node
from worldcode_vm.state.records import Record

from .session import Session
from .tracing import Tracer


class Tally(Tracer):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._counts: Counter[str] = Counter()
        self._touched: dict[str, dict[tuple[str, ...], None]] = {}  # by the agent whose attempt was ruled on
        self._of_call: list[tuple[str, ...]] = []

    def _fields(self, node: Any, key: Any) -> tuple[str, ...]:
        """The world's own fields on the way to a write. A metric's source never names a standard part's."""
        pieces, found = self.session.program.outline.pieces, []
        while node is not ROOT:
            found += [key] if isinstance(node, Record) and type(node).__name__ in pieces else []
            node, key = node._vm_up, node._vm_key
        return tuple(reversed(found))

    def on_write(self, node: Node, key: Any) -> None:
        is_bookkeeping = self.call[0] == "facts tending" or (type(node).__name__ == "Fact" and key in ("used", "reads"))
        if journal.rooted(node) and not is_bookkeeping:
            self._of_call.append(self._fields(node, key) if self.session.ruling else ())

    def end(self, kept: bool) -> None:
        written, self._of_call = self._of_call, []
        if kept and written:
            self._counts[self.adjudicator] += len(written)
            if self.session.ruling:
                self._touched.setdefault(self.session.ruling["agent"], {}).update(dict.fromkeys(written))

    def report(self) -> list[dict[str, Any]]:
        """A row for each adjudicator, then one for each ruling that wrote."""
        program = self.session.program
        reads = {found.name: program.outline.reach([found.name]).reads for found in program.roles["metric"]}
        rows: list[dict[str, Any]] = [{"adjudicator": by, "writes": count} for by, count in self._counts.items()]
        for agent, paths in self._touched.items():
            behind = {
                metric: [".".join(path) for path in paths if "*" in read or read.issuperset(path)]
                for metric, read in reads.items()
            }
            fields = list(map(".".join, paths))
            rows.append(
                {"agent": agent, "fields": fields, "metrics": {key: found for key, found in behind.items() if found}}
            )
        return rows
