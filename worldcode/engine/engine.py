"""One world in a worker, as the host sees it."""

import json
from typing import Any, NamedTuple

from ..protocol.errors import Problem, UsageError
from ..protocol.inputs import Program
from .programs import Loaded, with_limits
from .worker import Stopped


class Step(NamedTuple):
    """What a step gave. The sections stay encoded, as most are only hashed and stored."""

    tick: int
    program: Program
    sections: dict[str, bytes]  # without the empty ones
    done: bool
    remembered: dict[str, str]
    counts: dict[str, int]
    faults: list[Problem]
    writes: list[dict[str, Any]]

    def read(self, section: str, default: Any) -> Any:
        return json.loads(self.sections[section]) if section in self.sections else default


_SECTIONS = ("standing", "inputs", "outcomes", "events", "state", "change", "metrics")


def _layout(loaded: Loaded) -> tuple[Any, list[list[str]]]:
    """The Records' fields, and their order, which a comparison of dicts would miss."""
    records = loaded.description["records"]
    return records, [list(fields) for fields in records.values()]


class Engine:
    def __init__(self, loaded: Loaded, number: int | None = None, printing: bool = False, **position: Any) -> None:
        """With no `position`, the world awaits its setup input."""
        self.loaded, self.worker, self.printing = loaded, loaded.worker, printing
        self.number = number or self.worker.number()
        if number is None:
            loaded.ask("open", session=self.number, printing=printing, **position)

    def ask(self, request: str, /, **fields: Any) -> dict[str, Any]:
        return self.worker.ask(request, session=self.number, **fields)

    def step(self, inputs: Any, program: Program | None = None, **options: Any) -> Step:
        """Apply `inputs`; a patch comes with its `program`. If this raises Stopped, the world is as it was."""
        kind = inputs[0]["kind"] if isinstance(inputs, list) and inputs else None
        if kind == "limits":  # they are part of the program
            program = with_limits(self.loaded.program, inputs[0]["limits"])
        if program is None:
            return self._step(inputs, whole=kind == "setup", **options)
        loaded = Loaded(self.worker, program)
        try:
            patched, step = self.patched(loaded, inputs, **options)
        except Stopped:
            loaded.ask("close")
            raise
        self.close()
        self.loaded, self.number = loaded, patched.number
        return step

    def patched(self, loaded: Loaded, inputs: list[Any], **options: Any) -> tuple["Engine", Step]:
        """A second engine, just after the patch. This one stays as it is."""
        other = Engine(loaded, self.worker.number(), self.printing)
        loaded.ask("carry", session=other.number, old=self.number, has_migration="migration" in inputs[0])
        try:
            return other, other._step(inputs, whole=_layout(loaded) != _layout(self.loaded), **options)
        except Stopped:
            other.ask("close")
            raise

    def _step(self, inputs: Any, **options: Any) -> Step:
        reply = self.ask("step", inputs=inputs, **options)
        sections = {name: reply[name] for name in _SECTIONS if reply.get(name)}
        faults = [Problem(*fault) for fault in reply["faults"]]
        facts = reply["done"], reply["remembered"], reply["counts"], faults, reply["writes"]
        return Step(reply["tick"], self.loaded.program, sections, *facts)

    def dump(self) -> bytes:
        state: bytes = self.ask("dump")["state"]
        return state

    def agents(self) -> list[str]:
        return list(self.ask("roster")["agents"])

    def require_agent(self, agent: str) -> None:
        agents = self.agents()
        if agent not in agents:
            shown = ", ".join(agents[:10]) + ", ..." * (len(agents) > 10)
            raise UsageError(
                f"there is no agent {agent!r}", f"the agents are {shown}" if agents else "the world has none"
            )

    def view(self, agent: str) -> Any:
        self.require_agent(agent)
        return self.ask("view", agent=agent)["view"]

    def close(self) -> None:
        if self.worker.alive:
            self.ask("close", program=self.loaded.number)
