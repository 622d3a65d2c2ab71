"""One world in a worker, as the host sees it."""

import json
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple, TypedDict

from ..protocol.descriptions import Records
from ..protocol.errors import Problem, UsageError
from ..protocol.inputs import Input, Program
from ..protocol.messages import Reply, SessionRequest
from ..protocol.requests.gamemaster import TakeTalliedStep
from ..protocol.requests.sessions import (
    CloneSession,
    CloseSession,
    DumpState,
    GetView,
    ListAgents,
    MigrateSession,
    Minds,
    OpenSession,
    SelectAgents,
    TakeStep,
)
from ..protocol.selections import Selection, is_test, may_select
from ..protocol.steps import Event, MetricValue, OutcomeCounts, Position, StatePath, Write, WriteTally
from .programs import Loaded, with_limits
from .worker import Stopped


class Step(NamedTuple):
    """What a step gave, with the program that took it. The sections stay encoded, as most are only stored."""

    program: Program
    tick: int
    sections: dict[str, bytes]  # without the empty ones
    done: bool
    remembered: dict[str, str]  # each policy's memory that changed
    counts: OutcomeCounts
    faults: list[Problem]
    writes: list[Write]  # if a path was traced
    tally: WriteTally | None  # if one was asked for

    def read(self, section: str, default: Any) -> Any:
        """A section by its name, decoded; or `default` if it is empty."""
        return json.loads(self.sections[section]) if section in self.sections else default

    def events(self) -> list[Event]:
        return list(self.read("events", []))

    def metrics(self) -> dict[str, MetricValue]:
        return dict(self.read("metrics", {}))


class Tracing(TypedDict, total=False):
    """The options of `Engine.step` that watch its writes, for callers that pass them on."""

    trace: StatePath | None
    tally: bool


def _layout(loaded: Loaded) -> tuple[Records, list[list[str]]]:
    """The Records' fields, and their order, which a comparison of dicts would miss."""
    records = loaded.description["records"]
    return records, [list(fields) for fields in records.values()]


def no_such_agent(agent: str, agents: list[str]) -> UsageError:
    """The error for a name that is not among `agents`, with the nearest names."""
    by_folded = {name.casefold(): name for name in agents}
    if near := get_close_matches(agent.casefold()[:200], by_folded):
        hint = f"did you mean {' or '.join(by_folded[name] for name in near)}?"
    else:
        listed = ", ".join(agents if len(agents) <= 10 else [*agents[:10], "..."])
        hint = f"the agents are {listed}" if agents else "the world has none"
    return UsageError(f"there is no agent {agent!r}", hint)


class Engine:
    """A session in a worker: a loaded program with a state, which only `step` changes."""

    def __init__(
        self, loaded: Loaded, position: Position | None = None, *, printing: bool = False, number: int | None = None
    ) -> None:
        """Open a session at `position`; with none, the world awaits its setup input.

        With a `number`, nothing is opened: the caller opens that session by a request of its own.
        """
        self.loaded = loaded
        self.worker = loaded.worker
        self.printing = printing
        self.number = number or self.worker.new_number()
        self.opening_size = len(position["state"]) if position else 0  # of the state, in bytes
        if number is None:
            loaded.send(
                OpenSession(self.number, printing, **position) if position else OpenSession(self.number, printing)
            )

    def send(self, request: SessionRequest[Reply]) -> Reply:
        """Send a request to this session, and wait for the reply. Raises Stopped if it is refused."""
        return self.worker.exchange(request, self.number)

    def step(
        self,
        inputs: Sequence[Input] | bytes,
        program: Program | None = None,
        *,
        minds: Minds | None = None,
        chosen: Sequence[str] = (),
        trace: StatePath | None = None,
        tally: bool = False,
        is_followed: bool = False,
        snapshot_from: int = 0,
    ) -> Step:
        """Apply `inputs`; a patch comes with its `program`. If this raises Stopped, the world is as it was.

        In a tick with `minds`, policies choose for all but the `chosen` agents. `trace` lists the writes that reach a
        path, and `tally` counts all writes. Only a tick's inputs may be given encoded. The last two options are
        as in `TakeStep`.
        """
        is_setup = False
        if inputs and not isinstance(inputs, bytes):
            first = inputs[0]
            is_setup = first["kind"] == "setup"
            if first["kind"] == "limits":  # they are part of the program
                program = with_limits(self.loaded.program, first)
            if program is not None:
                return self._switch_program(program, inputs, trace, tally)
        kind = TakeTalliedStep if tally else TakeStep
        request = kind(
            inputs, minds, chosen, whole=is_setup, trace=trace, is_followed=is_followed, snapshot_from=snapshot_from
        )
        return self._take(request)

    def _switch_program(self, program: Program, inputs: Sequence[Input], trace: StatePath | None, tally: bool) -> Step:
        loaded = Loaded(self.worker, program)
        try:
            patched, step = self.patched(loaded, inputs, trace=trace, tally=tally)
        except Stopped:
            loaded.close()
            raise
        self.close()
        self.loaded, self.number = loaded, patched.number
        return step

    def patched(
        self,
        loaded: Loaded,
        inputs: Sequence[Input],
        *,
        fixed: Sequence[str] = (),
        trace: StatePath | None = None,
        tally: bool = False,
    ) -> tuple["Engine", Step]:
        """A second engine, just after the patch in `inputs`, with that step. This one stays as it is.

        A migration that writes one of the `fixed` fields, each "Record.field", raises Stopped.
        """
        patched = Engine(loaded, printing=self.printing, number=self.worker.new_number())
        loaded.send(MigrateSession(patched.number, self.number, has_migration="migration" in inputs[0]))
        request = TakeTalliedStep if tally else TakeStep
        is_new_layout = _layout(loaded) != _layout(self.loaded)
        try:
            return patched, patched._take(request(inputs, whole=is_new_layout, trace=trace, fixed=fixed))
        except Stopped:
            patched.close_session()
            raise

    def _take(self, request: TakeStep) -> Step:
        return Step(self.loaded.program, *self.send(request))

    def clone(self) -> "Engine":
        """A second engine at the same point, on the same loaded program."""
        clone = Engine(self.loaded, printing=self.printing, number=self.worker.new_number())
        self.send(CloneSession(clone.number))
        return clone

    def dump(self) -> bytes:
        """The whole state, encoded."""
        return self.send(DumpState())

    def agents(self) -> list[str]:
        return self.send(ListAgents())

    def select(self, selection: Selection) -> list[str]:
        """The agents that `selection` takes in the present state."""
        return self.send(SelectAgents(selection))

    def selects(self, selection: Selection, agent: str) -> bool:
        """Whether `selection` takes `agent` now. A test on the state takes only agents that exist."""
        return bool(self.send(SelectAgents(selection, [agent]))) if is_test(selection) else may_select(selection, agent)

    def require_agent(self, agent: str) -> None:
        """Raise UsageError unless `agent` exists now."""
        agents = self.agents()
        if agent not in agents:
            raise no_such_agent(agent, agents)

    def view(self, agent: str) -> Any:
        self.require_agent(agent)
        return self.send(GetView(agent))

    def close_session(self) -> None:
        """Close the session, and leave its program loaded for other engines."""
        self.send(CloseSession())

    def close(self) -> None:
        """Close the session and its program."""
        if self.worker.alive:
            self.close_session()
            self.loaded.close()
