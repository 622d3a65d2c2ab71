"""The rows of the inbox: what asks for a person, on any branch."""

from typing import NamedTuple

from .side_records import Dismissal, Flag, WaitingAttempt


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


class InboxAttempt(WaitingAttempt):
    """An attempt that waits for a person's ruling, with its branch."""

    branch: str


class InboxFlag(Flag):
    """A flag, with the first branch that has it."""

    branch: str
    number: int  # of its record, so a newer flag has a higher one


class DismissedFlag(InboxFlag):
    """A flag that a person has taken out of the inbox."""

    dismissal: Dismissal
