"""Finds what a ruling's facts or statements break: an invariant, a view, or something else that reads the state."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from worldcode_vm.state import journal
from worldcode_vm.state.records import RecordType

from ...protocol.inputs import Ruling
from ..failures import Stopped
from ..metrics import as_metric
from ..roster.watch import RosterWatch
from ..session import Session

Check = tuple[str, Callable[[], object]]  # what is checked, and a call that gives False or raises Stopped if it fails

_SAMPLED_VIEWERS = 50  # besides those whom the statements touch, so that the cost does not grow with the population


def _names_near(node: Any, key: object, old: object) -> Iterator[object]:
    """What may name an agent whom a write concerns: the steps to it, the value it replaced, and its Record's fields."""
    yield from (*journal.path_of(node), key, old)
    if type(type(node)) is RecordType:
        yield from (getattr(node, field.slot) for field in node._vm_fields.values())


def _viewers(session: Session, ruling: Ruling, mark: int) -> list[str]:
    """The actor, and one from outside each fact's audience. For statements, also those they touch, and a sample."""
    roster = session.roster
    viewers = [ruling["agent"]]
    for fact in ruling.get("facts", ()):
        if (audience := fact.get("audience")) is not None:
            viewers += islice((agent for agent in roster if agent not in audience), 1)
    if ruling.get("statements"):
        for node, key, old in journal.writes_since(mark):
            if journal.rooted(node):
                viewers += (name for name in _names_near(node, key, old) if type(name) is str and name in roster)
        viewers += islice(roster, _SAMPLED_VIEWERS // 2)
        viewers += islice(reversed(roster), _SAMPLED_VIEWERS // 2)  # the newest are likeliest to be unlike the rest
    return list(dict.fromkeys(viewers))


def _checks(session: Session, ruling: Ruling, viewers: list[str]) -> Iterator[Check]:
    """The invariants and these agents' views. For statements, also the metrics and their briefs."""
    roles = session.program.roles
    for invariant in roles["invariant"]:
        yield f"the invariant {invariant.name}", partial(session.read, invariant, bool)
    if ruling.get("statements"):
        viewers = [agent for agent in viewers if agent in session.roster]
        for metric in roles["metric"]:
            yield f"the metric {metric.name}", partial(_works, session.read, metric, as_metric)
        for agent in viewers if roles["brief"] else ():
            yield f"the brief of {agent}", partial(_works, session.brief, agent)
    for agent in viewers:
        yield f"the view of {agent}", partial(_works, session.view, agent)


def _works(function: Callable[..., object], *args: object) -> bool:
    function(*args)
    return True


def _failing(session: Session, ruling: Ruling, viewers: list[str]) -> Iterator[str]:
    for name, check in _checks(session, ruling, viewers):
        try:
            if not check():
                yield name
        except Stopped:
            yield name


def first_broken(session: Session, ruling: Ruling, mark: int) -> str | None:
    """The first thing that the ruling's writes since `mark` have broken. To find out, it may undo them.

    What was broken already does not count, as an action may leave an invariant open for a rule to mend.
    """
    roster, doubt = session.roster, session.doubt
    if ruling.get("statements") and (doubt or session.program.attached(RosterWatch).is_touched_since(mark)):
        try:
            session.refresh_roster()
        except Stopped:
            return "the list of agents"
    viewers = _viewers(session, ruling, mark)
    failing = list(_failing(session, ruling, viewers))
    if not failing:
        return None
    journal.rollback(mark)
    session.roster, session.doubt = roster, doubt
    failed_before = set(_failing(session, ruling, viewers))
    return next((name for name in failing if name not in failed_before), None)
