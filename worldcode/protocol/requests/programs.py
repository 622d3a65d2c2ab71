"""Requests that load and close programs. The host picks the number by which each is then addressed."""

from typing import Any, TypedDict

from ..descriptions import Description
from ..inputs import Act, Program
from ..messages import ProgramRequest, WorkerRequest
from ..paths import Change


class ResetWorker(WorkerRequest[bool]):
    """Close every session and program, unless a state is bulky. Replies whether the process may be used again."""


class CheckSyntax(WorkerRequest[None]):
    """Parse source that the host is about to parse, since hostile source can exhaust the process that does so."""

    source: str
    file: str
    limits: dict[str, int]


class LoadProgram(WorkerRequest[Description]):
    """Check, compile and load a program."""

    number: int
    program: Program
    revision: str  # the program's name in the store
    watched: list[int]  # the code on these lines notes that it ran
    feedback: bool  # whether every branch and comparison is recorded, for the gate's search
    printing: bool


class CheckTest(ProgramRequest[None]):
    """Compile the test on the state that a scenario gives as `agents`."""

    source: str


class ListUnmatchedSecrets(ProgramRequest[dict[str, str]]):
    """Give each of these patterns for secrets that can match nothing in the state, with the reason."""

    patterns: list[str]


class ListUnmatchedPlaces(ProgramRequest[dict[str, str]]):
    """Give each pattern of the program's may_write that can match nothing in its state, with the reason."""


class CloseProgram(ProgramRequest[None]):
    """Forget the program."""


class SimulatedTick(TypedDict):
    """What one tick of a plan did on an agent's belief."""

    refused: str | None  # the action and its reason
    effects: dict[str, Change]  # by path in the view


class SimulatePlan(ProgramRequest[list[SimulatedTick]]):
    """Try each tick's acts, up to the first refusal, on the state that the world's @belief builds from a view."""

    agent: str
    tick: int
    view: Any
    plan: list[list[Act]]
