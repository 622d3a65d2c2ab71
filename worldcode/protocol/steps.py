"""What a step gives beside the new state. Outcomes, events, metrics and standing are stored as they stand here."""

from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

from .inputs import ActionCall, ChanceOutcome, Fact, Input, Notice, Telling

Outcome = Literal["ok"] | list[str | int]  # of an act: "ok", ["refused", reason] or ["fault", kind, line]
Reading = float | str | None  # of a metric, or of one key of it
MetricValue = Reading | dict[str, Reading]


class RulingRecord(TypedDict):
    """A ruling as its event keeps it. Empty fields are left out; see `inputs.Ruling` for the rest.

    If dice settled it, its acts, facts, statements and tellings are those of the outcome that was rolled.
    """

    attempt: str
    by: str
    verdict: str
    topic: NotRequired[str]
    acts: NotRequired[list[ActionCall]]
    facts: NotRequired[list[Fact]]
    statements: NotRequired[str]
    tell: NotRequired[list[Telling]]
    outcomes: NotRequired[list[ChanceOutcome]]
    grounds: NotRequired[str]  # the text that came with the odds, which no agent is told
    roll: NotRequired[float]  # from 0 to 1, along the outcomes' chances in their order
    rolled: NotRequired[int]  # an index into `outcomes`
    reads: NotRequired[list[str]]
    reveals: NotRequired[list[str]]
    patch: NotRequired[str]
    proposed: NotRequired[str]
    flaw: NotRequired[str]  # why it could not be applied


class Event(TypedDict):
    """Something that the world emitted, or a ruling, with more in it than an agent may know."""

    by: str  # the name of the definition that emitted it, or "ruling"
    text: str
    actor: NotRequired[str]
    to: NotRequired[list[str]]  # who perceives it; absent for everyone
    data: NotRequired[dict[str, Any]]
    members: NotRequired[list[list[Any]]]  # for each label in `data` of an Enum's member, its class and then its path
    ruling: NotRequired[RulingRecord]


class ProposalEntry(TypedDict):
    """A proposal as the world itself knows of it."""

    id: str
    author: str | None
    tick: int
    source: str
    why: str
    status: str
    verdict: str
    hidden: NotRequired[bool]  # from ctx.proposals
    notice: NotRequired[Notice]


class Standing(TypedDict):
    """What lasts from one step to the next, outside the world's own state."""

    seed: int
    params: dict[str, Any]
    silenced: NotRequired[list[str]]
    proposals: NotRequired[list[ProposalEntry]]
    disturbance: NotRequired[str | None]
    stand_ins: NotRequired[dict[str, str]]  # whose dice and turns some agents have; only in the gate's examples


LastTick = tuple[list[Input], list[Outcome], list[Event]]  # its inputs and outcomes, and every event since it began
NO_NEWS = b"[[],[],[]]"


def join_news(inputs: bytes | None, outcomes: bytes | None, events: bytes | None) -> bytes:
    """A LastTick as JSON, from the JSON of each list that is not empty."""
    return b"[%b,%b,%b]" % (inputs or b"[]", outcomes or b"[]", events or b"[]")


BULKY_STATE = 10_000_000  # bytes; above this, it is worth some time to keep fewer copies of a state in workers


class Position(TypedDict):
    """All that a worker needs to go on from a commit."""

    state: bytes
    tick: int
    standing: Standing
    news: bytes  # a LastTick as JSON, as in a large world it is larger than the state, and seldom read
    memory: dict[str, str]  # each policy's ctx.memory, packed


class OutcomeCounts(TypedDict):
    """How many of a step's acts ended in each way."""

    ok: int
    refused: int
    faults: int


class SetMember(TypedDict):
    """The step of a path that leads into a set."""

    member: Any


StatePath = list[str | SetMember]


class Write(TypedDict):
    """One write that reached a traced path. A side is absent if the value did not exist then."""

    call: str  # such as "rule collect_rent"
    actor: str | None
    file: str
    line: int
    adjudicator: str  # "rule", "model", "person" or "dice"
    ruling_line: NotRequired[int]  # if a ruling made it: the line of its statements, or 0 for its acts and facts
    partial: NotRequired[bool]  # within a large value, both sides hold only what it touched
    old: NotRequired[Any]
    new: NotRequired[Any]


class RulingWrites(TypedDict):
    """The fields that one ruling wrote, and for each metric, those of them that it reads."""

    fields: list[str]
    metrics: dict[str, list[str]]


class Passage(TypedDict):
    """A part of a tick in which only one ruling wrote, or only the world itself."""

    adjudicator: str | None  # of the ruling
    metrics: dict[str, MetricValue]  # at its end, without any that failed there


class WriteTally(NamedTuple):
    """A step's writes, summed up for the validity report."""

    by_adjudicator: dict[str, int]
    by_ruling: dict[str, RulingWrites]  # by the agent whose attempt was ruled on
    passages: list[Passage]  # in order; none unless a ruling applied
