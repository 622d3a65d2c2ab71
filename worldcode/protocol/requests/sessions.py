"""Requests that open, step, read and close a session: one loaded program with a state."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..errors import Problem
from ..frames import Frame
from ..inputs import Input
from ..messages import ProgramRequest, SessionRequest
from ..observations import Observation
from ..selections import Selection
from ..steps import NO_NEWS, MetricValue, OutcomeCounts, Standing, StatePath, Write, WriteTally

# Which mind plays which agent: the first entry that matches. Each is a selection of agents, then a policy's name,
# "" for the default policy, or None for a mind on the host.
Minds = Sequence[tuple[Selection, str | None]]

_SECTIONS = ("standing", "inputs", "outcomes", "events", "state", "change", "metrics")


class OpenSession(ProgramRequest[None]):
    """Open a session at a `steps.Position`. With the defaults, the world awaits its setup input."""

    number: int
    printing: bool
    state: bytes = b"{}"
    tick: int = 0
    standing: Standing | None = None
    news: bytes = NO_NEWS
    memory: dict[str, str] | None = None


class MigrateSession(ProgramRequest[None]):
    """Open a session with the state of one that runs an earlier program, which stays as it is."""

    number: int
    old_session: int
    has_migration: bool


class CloneSession(SessionRequest[None]):
    """Open a second session just like this one."""

    number: int


class CloseSession(SessionRequest[None]):
    """Forget the session, if it is open. Its program stays loaded."""


class StepReply(NamedTuple):
    """What a step gave."""

    tick: int
    sections: dict[str, bytes]  # as a commit stores them, without the empty ones
    done: bool
    remembered: dict[str, str]  # each policy's memory that changed
    counts: OutcomeCounts
    faults: list[Problem]  # the first few
    writes: list[Write]  # if a path was traced
    tally: WriteTally | None = None


class TakeStep(SessionRequest[StepReply]):
    """Apply inputs and keep the result. With `minds`, policies first choose for all but the `chosen` agents."""

    inputs: Sequence[Input] | bytes
    minds: Minds | None = None
    chosen: Sequence[str] = ()
    whole: bool = False  # give the whole state in place of the change
    trace: StatePath | None = None  # list the writes that reach this path
    fixed: Sequence[str] = ()  # a write to one of these, each "Record.field", stops the step
    is_followed: bool = False  # the same request will probably come next
    snapshot_from: int = 0  # but if the change has so many bytes, a DumpState will come first

    def write_reply(self, reply: StepReply) -> Mapping[str, object]:
        """The sections go at the top of the frame, where bytes travel unparsed."""
        return {"reply": reply._replace(sections={}), **reply.sections}

    def read_reply(self, frame: Frame) -> StepReply:
        tick, _, done, remembered, counts, faults, writes, tally = frame["reply"]
        sections = {name: frame[name] for name in _SECTIONS if name in frame}
        problems = [Problem(*fault) for fault in faults]
        return StepReply(tick, sections, done, remembered, counts, problems, writes, tally and WriteTally(*tally))


class DumpState(SessionRequest[bytes]):
    """Give the whole state, encoded."""


class ListAgents(SessionRequest[list[str]]):
    """Give the names of the agents that exist now."""


class GetView(SessionRequest[Any]):
    """Give what the world's @view shows to an agent."""

    agent: str


class Observe(SessionRequest[Observation]):
    """Give all that an agent may know before the next tick."""

    agent: str


class SelectAgents(SessionRequest[list[str]]):
    """Give the agents that exist now and that the selection takes. With `among`, no others are tried."""

    selection: Selection
    among: Sequence[str] | None = None


class ObserveHosted(SessionRequest[list[tuple[int, Observation]]]):
    """For each agent whose mind is on the host, give the index of that mind and the agent's observation."""

    minds: Minds


class EvaluateQuery(SessionRequest[dict[str, MetricValue]]):
    """Evaluate a condition, or a file of metrics, that is no part of the program. Gives each value by its name."""

    source: str
    is_condition: bool
