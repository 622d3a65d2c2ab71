"""Reads any commit back as plain data, with no worker."""

from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any

from worldcode_library import commits, encoding, programs
from worldcode_library.commits import Commit
from worldcode_library.errors import Damaged
from worldcode_library.store import Store
from worldcode_vm import SEMANTICS, deltas

from ..protocol.inputs import Program
from ..protocol.steps import LastTick
from . import validation

_MISFITS = (LookupError, TypeError, ValueError, AttributeError)


def section(store: Store, commit: Commit, name: str, default: Any) -> Any:
    found = getattr(commit, name)
    if found is None:
        return default
    value = store.get_json(found)
    if not validation.fits(name, value):
        raise Damaged(f"the commit {commit.id[:12]} has malformed {name}")
    return value


def program_at(store: Store, name: str) -> Program:
    program: Program = programs.load(store, commits.read(store, name).program)
    if program["semantics"] == SEMANTICS and not validation.is_runnable(program):  # the worker refuses others by name
        raise Damaged(f"the commit {name[:12]} has a malformed program")
    return program


def advance(store: Store, state: Any, commit: Commit) -> Any:
    """The state after `commit`, given the one before it, which this may change."""
    if commit.state is not None:
        return section(store, commit, "state", None)
    try:
        deltas.apply(state, section(store, commit, "change", {}))
    except _MISFITS:
        raise Damaged(f"the change in commit {commit.id[:12]} does not fit the state before it") from None
    return state


def state_at(store: Store, name: str, known: Callable[[str], Any] = lambda _: None) -> Any:
    """`known` may give a copy of some commit's state, to start from in place of a snapshot."""
    later: list[Commit] = []
    for link in commits.ancestry(store, name):
        state = known(link.id)
        if state is not None or link.snapshot is not None:
            break
        later.append(commits.read(store, link.id))
    else:
        raise Damaged(f"the commit {name[:12]} has no state to start from")
    start = store.get_json(link.snapshot) if state is None and link.snapshot else state
    if len(later) > 1 and not any(commit.state for commit in later):
        try:
            deltas.apply_all(start, (section(store, commit, "change", {}) for commit in reversed(later)))
            return start
        except _MISFITS:  # taken one by one, the changes show which is at fault
            start = state_at(store, link.id)
    for commit in reversed(later):
        start = advance(store, start, commit)
    return start


def state_hash(state: Any) -> str:
    return encoding.name("state", encoding.encode(state))


def lineage(store: Store, name: str, since: int = 0) -> list[str]:
    """The commits up to `name` whose tick is `since` or later, oldest first."""
    return [link.id for link in takewhile(lambda link: link.tick >= since, commits.ancestry(store, name))][::-1]


def walk(store: Store, name: str, since: int = 0) -> Iterator[Commit]:
    return (commits.read(store, found) for found in lineage(store, name, since))


def news_at(store: Store, name: str) -> LastTick:
    """The last tick's inputs and outcomes, and every event since it began."""
    recent = list(walk(store, name, commits.link(store, name).tick))
    events = [event for commit in recent for event in section(store, commit, "events", [])]
    return section(store, recent[0], "inputs", []), section(store, recent[0], "outcomes", []), events
