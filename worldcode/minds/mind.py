"""The interface between a run and a mind: a function of what an agent sees and remembers, which chooses inputs."""

from collections.abc import Callable, Container, Generator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from ..protocol.descriptions import Description
from ..protocol.inputs import Act, ActionCall, Input, Notice
from ..protocol.observations import Bill, Observation
from ..protocol.requests.learning import EpisodeSteps, Prediction
from ..protocol.requests.programs import SimulatedTick
from ..protocol.side_records import NewFlag
from ..protocol.traces import TurnTrace
from .bill_actions import BillArguments
from .memory.storage import MindStore, TreeChanges
from .replies.repair import Verdict


class BeliefRunner(Protocol):
    """Runs and patches the programs that agents learn as their beliefs. See `belief_worker.Beliefs`."""

    def predict(self, source: str, episodes: Sequence[EpisodeSteps]) -> list[list[Prediction]]: ...
    def predict_plan(
        self, source: str, past: EpisodeSteps, view: Any, plan: list[list[ActionCall]]
    ) -> list[Prediction]: ...
    def patched(self, source: str, patch: str) -> str: ...


class Submission(NamedTuple):
    """What came of handing a patch to the gate."""

    verdict: Verdict  # in words that the agent may read
    proposal: str = ""  # its id, if it was recorded
    notice: Notice | None = None  # for the voters, if it is now before them


class Surroundings(Protocol):
    """All that a mind can reach beyond its observation. None of it tells of the true state."""

    mind_store: MindStore

    @property
    def beliefs(self) -> BeliefRunner: ...
    @property
    def commit(self) -> str:
        """The id of the commit that the tick starts from."""

    @property
    def description(self) -> Description:
        """The definitions and Records of the world's program."""

    def source(self) -> str:
        """The source of the world's main module, less what the scenario hides from models."""

    def bill_actions(self) -> dict[str, BillArguments]:
        """By name, the world's functions that propose a patch which they are given."""

    def bills(self, seen: Observation, followed: Container[str] = ()) -> list[Bill]:
        """The bills that the agent wrote, may vote on, or has `followed` so far, oldest first."""

    def simulate(self, seen: Observation, plan: list[list[Act]]) -> list[SimulatedTick]:
        """Try a plan on the world's @belief. Raises WorldError if that fails."""

    def gate(self, agent: str, patch: str) -> Verdict:
        """What the agent may hear of the gate's report on a patch. Nothing is proposed or stored."""

    def submit(self, agent: str, patch: str, why: str, evidence: list[str], as_a_trial: bool = False) -> Submission:
        """Propose a patch. `as_a_trial`, one that passes is not proposed, as an action of the world will do that."""


class Choice(NamedTuple):
    """What an agent does in a tick."""

    inputs: list[Input]
    # Work that must be done one agent at a time and in order, such as proposing. It gives more inputs.
    then: Callable[[], Sequence[Input]] | None = None


class TurnResult(NamedTuple):
    """What a finished turn adds to the tick's commit."""

    save: Callable[[], TreeChanges]  # called in the commit's transaction
    flags: Sequence[NewFlag] = ()
    traces: Mapping[str, TurnTrace] = {}  # those that `save` stores, by agent


# One agent's part in a tick. It yields its choice, and is sent what the agent observes after the tick,
# or None if the agent is gone. Before work that may wait, such as a call to a model, it yields None.
Turn = Generator[Choice | None, Observation | None, TurnResult]


class Mind(Protocol):
    """Plays the agents that one [[minds]] table matches."""

    @property
    def is_concurrent(self) -> bool:
        """Whether its turns may run in several threads at once."""

    def turn(self, seen: Observation, surroundings: Surroundings) -> Turn: ...
