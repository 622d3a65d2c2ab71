"""Reads any commit back as plain data, with no worker. A commit is given as itself, or by its id as `name`."""

from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any

from worldcode_library import commits, encoding, programs
from worldcode_library.commits import Commit
from worldcode_library.errors import Damaged
from worldcode_library.store import Store
from worldcode_vm import SEMANTICS, deltas

from ..protocol.frames import encode
from ..protocol.history_rows import Metrics
from ..protocol.inputs import DATA, WORLD, Input, Patch, Program
from ..protocol.long_work import doing
from ..protocol.steps import Event, Outcome, Standing, join_news
from . import validation

_MISFITS = (LookupError, TypeError, ValueError, AttributeError)  # what a change raises on the wrong state


def section(store: Store, commit: Commit, name: str, default: Any) -> Any:
    """One section of a commit, checked for its form; or `default` if the commit has none.

    Prefer the typed function for the section, such as `inputs`.
    """
    object_id = getattr(commit, name)
    if object_id is None:
        return default
    value = store.get_json(object_id)
    if not validation.fits(name, value):
        raise Damaged(f"the commit {commit.id[:12]} has malformed {name}")
    return value


def inputs(store: Store, commit: Commit) -> list[Input]:
    """What the commit's step was given."""
    stored: list[Input] = section(store, commit, "inputs", [])
    return stored


def outcomes(store: Store, commit: Commit) -> list[Outcome]:
    """How each act among the inputs ended, in their order."""
    stored: list[Outcome] = section(store, commit, "outcomes", [])
    return stored


def events(store: Store, commit: Commit) -> list[Event]:
    """What the commit's step emitted."""
    stored: list[Event] = section(store, commit, "events", [])
    return stored


def metrics(store: Store, commit: Commit) -> Metrics:
    """The value of each metric after the commit's step."""
    stored: Metrics = section(store, commit, "metrics", {})
    return stored


def standing(store: Store, commit: Commit) -> Standing:
    """The seed, the parameters and whatever else lasts outside the world's own state."""
    stored: Standing | None = section(store, commit, "standing", None)
    if stored is None:
        raise Damaged(f"the commit {commit.id[:12]} has no seed, or malformed minds")
    return stored


def patch_of(store: Store, commit: Commit) -> Patch:
    """The input of a commit that must be a patch."""
    step_inputs = inputs(store, commit)
    if not step_inputs or step_inputs[0]["kind"] != "patch":
        raise Damaged(f"the commit {commit.id[:12]} has malformed inputs")
    return step_inputs[0]


def source_at(store: Store, name: str) -> str:
    """The world's source at a commit."""
    return program_at(store, name, leave_out=(DATA,))["modules"][WORLD]  # data can be very large


def program_at(store: Store, name: str, leave_out: tuple[str, ...] = ()) -> Program:
    """The program in force at a commit."""
    program: Program = programs.load(store, commits.read(store, name).program, leave_out)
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


@doing("reading the state")
def state_at(store: Store, name: str, cached_state: Callable[[str], Any] = lambda _: None) -> Any:
    """The state at a commit: the nearest snapshot before it, with each later change applied.

    `cached_state` may give a copy of some commit's state, to start from in place of a snapshot.
    """
    later: list[Commit] = []
    for link in commits.ancestry(store, name):
        state = cached_state(link.id)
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
    """The id that a state would have as a stored object."""
    return encoding.name("state", encode(state))


def lineage(store: Store, name: str, since: int = 0) -> list[str]:
    """The commits up to `name` whose tick is `since` or later, oldest first."""
    return [link.id for link in takewhile(lambda link: link.tick >= since, commits.ancestry(store, name))][::-1]


def walk(store: Store, name: str, since: int = 0) -> Iterator[Commit]:
    """The commits that `lineage` names."""
    return (commits.read(store, ancestor) for ancestor in lineage(store, name, since))


def _checked_json(store: Store, commit: Commit, name: str) -> bytes:
    """The inputs, outcomes or events as a JSON list, once their form has been checked."""
    object_id = getattr(commit, name)
    body = b"[]" if object_id is None else store.get(object_id)
    return body if validation.has_usual_form(name, body) else encode(section(store, commit, name, []))


@doing("reading the last tick")
def news_at(store: Store, name: str) -> bytes:
    """The last tick's inputs and outcomes, and every event since it began, as JSON."""
    recent = list(walk(store, name, commits.link(store, name).tick))
    items = (_checked_json(store, commit, "events").strip()[1:-1].strip() for commit in recent)
    emitted = b"[%b]" % b",".join(filter(None, items))
    return join_news(_checked_json(store, recent[0], "inputs"), _checked_json(store, recent[0], "outcomes"), emitted)
