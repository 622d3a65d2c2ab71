"""The rows of the inbox: what asks for a person, on any branch."""

from typing import NamedTuple, NotRequired, TypedDict


class Summary(NamedTuple):
    """A proposal as it stands on one branch."""

    id: str
    branch: str
    status: str
    author: str
    is_agent: bool
    why: str
    time: str
    verdict: str  # the reason given for the latest decision
    added: int = 0  # lines of its diff
    removed: int = 0
    waits: tuple[str, ...] = ()


class Dismissal(TypedDict):
    """The side record by which a person takes a flag out of the inbox, or puts it back."""

    dismissed: bool
    by: str
    time: str


class InboxFlag(TypedDict):
    """A flag, with the first branch that has it."""

    id: str
    tick: int
    commit: str
    kind: str
    agent: str | None
    text: str
    evidence: NotRequired[list[str]]
    branch: str
    number: int  # of its record, so a newer flag has a higher one
    dismissal: NotRequired[Dismissal]
