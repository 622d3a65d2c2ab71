"""A mind is a function of what an agent sees and remembers. It gives inputs, and then what to remember."""

from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple, Protocol

from ..protocol.descriptions import Description
from ..protocol.observations import Observation
from ..protocol.requests.programs import SimulatedTick
from .memory.storage import MindStore
from .replies.repair import Verdict


class Beliefs(Protocol):
    """Runs a learned program. A prediction is [observation, reward, done], or a problem as a dict."""

    def predict(self, source: str, episodes: list[Any]) -> list[Any]: ...
    def foresee(self, source: str, past: list[Any], observation: Any, plan: list[Any]) -> list[Any]: ...
    def patched(self, source: str, patch: str) -> str: ...


class Surroundings(Protocol):
    """All that a mind can reach beyond its observation. None of it tells of the true state."""

    mind_store: MindStore

    @property
    def beliefs(self) -> Beliefs: ...
    @property
    def commit(self) -> str: ...
    @property
    def description(self) -> Description:
        """Of the program."""

    def source(self) -> str: ...
    def simulate(self, seen: Observation, plan: list[list[Any]]) -> list[SimulatedTick]:
        """Try a plan on the world's @belief. Raises WorldError if that fails."""

    def submit(self, agent: str, patch: str, why: str, evidence: list[str]) -> tuple[Verdict, str]:
        """Gives the gate's verdict, in words that the agent may read, and the proposal's id."""


class Choice(NamedTuple):
    inputs: list[Any]
    # Work that must be done one agent at a time and in order, such as proposing. It gives more inputs.
    then: Callable[[], list[Any]] | None = None


class TurnResult(NamedTuple):
    save: Callable[[], dict[str, Any]]  # called in the commit's transaction; it gives the changes to the minds tree
    flags: Sequence[dict[str, Any]] = ()


# It yields its choice, and is sent what the agent observes after the tick, or None if the agent is gone.
Turn = Generator[Choice, Observation | None, TurnResult]


class Mind(Protocol):
    @property
    def is_concurrent(self) -> bool:
        """Whether its turns may run in several threads at once."""

    def turn(self, seen: Observation, surroundings: Surroundings) -> Turn: ...
