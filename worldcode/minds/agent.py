"""One agent in the course of one turn: what it sees, holds and remembers."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..protocol.observations import Observation
from .memory.capsule import Step
from .memory.memories import Memory
from .mind import Surroundings, TurnResult
from .models.client import Client
from .models.exchanges import Occasion
from .person import Person
from .settings import PERSON, MindSettings, Pair, Role
from .user_classes import ClassRetriever

_MOST_CITED = 20


class Resources(NamedTuple):
    """What the agents of one [[minds]] table think with."""

    settings: MindSettings
    pairs: dict[str, Pair]
    client: Client
    person: Person
    retriever: ClassRetriever | None = None
    patch_tries: int = 0  # none, if they may not propose

    def name_for(self, role: Role) -> str:
        """The name of a model or a pair."""
        return self.settings.roles.get(role) or self.settings.model or PERSON

    def speakers(self, role: Role) -> list[str]:
        """The models, or the person, that one answer in this role takes."""
        pair = self.pairs.get(self.name_for(role))
        if pair is None:
            return [self.name_for(role)]
        return [*filter(None, [pair.guide]), *[pair.author] * pair.candidates, pair.critic]

    def all_models(self) -> set[str]:
        roles: list[Role] = ["plan", "reflect", *self.settings.roles]
        return {name for role in roles for name in self.speakers(role)} | {
            *filter(None, [self.settings.memory.embeddings])
        }

    @property
    def asks_a_person(self) -> bool:
        return PERSON in self.all_models()


class Agent:
    def __init__(self, resources: Resources, seen: Observation, surroundings: Surroundings) -> None:
        self.resources, self.settings, self.surroundings = resources, resources.settings, surroundings
        self.seen, self.name, self.tick = seen, seen["agent"], seen["tick"]
        self.state, self.memories = (
            surroundings.mind_store.state(self.name),
            surroundings.mind_store.memories(self.name),
        )
        self.capsule = self.state.capsule
        self.trace: dict[str, Any] = {"tick": self.tick}
        self.feedback: list[Any] = []  # inputs that record what it was told of its own replies
        self.flags: list[dict[str, Any]] = []
        self.step: Step | None = None  # the one taken in this tick
        self.note = ""  # on the plan just made, until that is adopted
        if self.settings.person:
            self.trace["person"] = True
            if not self.state.trace.get("person"):  # who takes over from a model is asked at once
                self.drop_plan()

    @property
    def place(self) -> str | None:
        place = self.seen["view"].get("place") if isinstance(self.seen["view"], dict) else None
        return place[:200] if isinstance(place, str) else None

    def occasion(self, purpose: str) -> Occasion:
        return Occasion(self.surroundings.commit, self.tick, self.name, purpose)

    def update(self, **changes: Any) -> None:
        self.state = self.state.model_copy(update=changes)

    def revise(self, **changes: Any) -> None:
        self.capsule = self.capsule.model_copy(update=changes)

    def note_in_trace(self, key: str, entry: Any) -> None:
        self.trace.setdefault(key, []).append(entry)

    def remember(self, kind: str, text: str, importance: int, evidence: Iterable[str] = (), ago: int = 0) -> Memory:
        memory = self.memories.add(self.tick - ago, kind, text, importance, self.place, evidence)
        self.update(weight=self.state.weight + importance)
        if kind in ("reflection", "conclusion"):
            self.revise(cited=tuple(dict.fromkeys([*self.capsule.cited, *memory.evidence]))[-_MOST_CITED:])
        return memory

    def drop_plan(self) -> None:
        self.revise(plan=(), expected=(), conclusion=None, check=())
        self.update(consulted=())

    def record_invalid(self, reason: str) -> None:
        self.feedback.append({"kind": "feedback", "agent": self.name, "status": "invalid", "text": reason})
        self.note_in_trace("invalid", reason)

    def store(self) -> TurnResult:
        self.update(capsule=self.capsule, trace=self.trace)
        return TurnResult(lambda: self.surroundings.mind_store.keep(self.name, self.state, self.memories), self.flags)
