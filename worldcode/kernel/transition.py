"""`step(inputs) -> result`, the only way that state changes. A step that fails changes nothing."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from worldcode_vm import meter
from worldcode_vm.errors import Misuse
from worldcode_vm.state import journal
from worldcode_vm.state.shapes import kind_of

from ..protocol.errors import Problem
from ..protocol.inputs import WORLD_FILE, is_tick
from ..protocol.steps import Event
from .actions import Turns, in_order
from .artifacts import workshops
from .context import WritingContext
from .definitions import Definition
from .failures import Stopped, unmetered
from .gamemaster import facts
from .news import News
from .session import Session


class Result(NamedTuple):
    outcomes: list[Any]
    events: list[Event]
    metrics: dict[str, Any]
    done: bool
    faults: list[Problem]


def step(session: Session, inputs: list[Any]) -> Result:
    """Raises Stopped. What it wrote stays in the journal, for the caller to commit or roll back."""
    saved = session.save()
    outcomes: list[Any] = []
    faults: list[Problem] = []
    try:
        if is_tick(inputs):
            outcomes, faults = play(session, inputs)
        else:
            session.program.now = session.tick
            session.by_a_person = inputs[0]["kind"] != "setup" and not inputs[0].get("author")
            _BETWEEN_TICKS[inputs[0]["kind"]](session, inputs[0])
        session.call_roll()
        for invariant in session.program.roles["invariant"]:
            _uphold(session, invariant)
        metrics = {found.name: session.read(found, number_or_numbers) for found in session.program.roles["metric"]}
        done = any(session.read(found, bool) for found in session.program.roles["done"])
    except Stopped:
        session.restore(saved)
        raise
    events, session.events = session.events, []
    if is_tick(inputs) or inputs[0]["kind"] == "setup":
        session.news = News(inputs, outcomes, events)
    elif events:
        session.news = News(session.news.inputs, session.news.outcomes, session.news.events + events)
    return Result(outcomes, events, metrics, done, faults)


def play(session: Session, inputs: list[Any], calls: int | None = None) -> tuple[list[Any], list[Problem]]:
    """A tick's actions, then its rules; or only the first `calls` of them."""
    session.tick += 1
    session.by_a_person = False
    tick = session.tick
    acts = [given for given in inputs if given["kind"] == "act"]
    others = [given for given in inputs if given["kind"] != "act"] if len(acts) < len(inputs) else []
    for given in others:
        if "proposal" in given:
            session.enter(given["proposal"], given["agent"], tick, given["patch"], given["why"], "pending")
    rulings = {given["agent"]: given for given in others if given["kind"] == "ruling"}
    turns, outcomes = Turns(session, tick, rulings), [None] * len(acts)
    for index in in_order(session, acts, tick)[:calls]:
        outcomes[index] = turns.take(acts[index])
    run_rules(session, None if calls is None else max(0, calls - len(acts)))
    return outcomes, turns.faults


_OURS = {"artifact": workshops.run, "facts": facts.tend}


def run_rules(session: Session, calls: int | None = None) -> None:
    for rule in rules_due(session, session.tick)[:calls]:
        if rule.role in _OURS:
            _OURS[rule.role](session, rule)
        else:
            ctx = WritingContext(session, rule, session.tick)
            session.must_write(rule, rule.function, ctx, session.world, ctx)


def rules_due(session: Session, tick: int) -> list[Definition]:
    """All that runs after the actions: any disturbance, each kind of artifact, the rules, and the care of facts."""
    roles = session.program.roles
    disturbances = [found for found in roles["disturbance"] if found.name == session.standing.get("disturbance")]
    rules = [rule for rule in roles["rule"] if tick % rule.options.get("every", 1) == 0]
    return disturbances + roles["artifact"] + rules + [facts.TENDING] * bool(session.program.facts)


def _uphold(session: Session, invariant: Definition) -> None:
    if not session.read(invariant, _truth):
        message = f"the invariant {invariant.name} is broken"
        hint = "it must hold after setup, every tick and every patch"
        raise Stopped(Problem("invariant", message, WORLD_FILE, invariant.line, hint, invariant.title))


def _truth(value: Any) -> bool:
    if type(value) is not bool:
        raise Misuse(f"an invariant must return True or False, not {kind_of(value)}", "use all(...) or a comparison")
    return value


def _number(value: Any) -> Any:
    if value is None or type(value) is int or (type(value) is float and math.isfinite(value)):
        return value
    if type(value) is bool:
        return int(value)
    shown = value if type(value) is float else kind_of(value)
    raise Misuse(f"a metric must be a finite number, None or a dict of them, not {shown}", "use None for no value")


def number_or_numbers(value: Any) -> Any:
    if not isinstance(value, dict):
        return _number(value)
    meter.charge(len(value))
    if not {str, int}.issuperset(map(type, value)):
        raise Misuse("a metric's keys must be str or int", "use str(key)")
    numbers = {str(key): _number(item) for key, item in value.items()}
    if len(numbers) < len(value):
        raise Misuse("two of a metric's keys are the same as text", "use only str keys, or only int")
    return numbers


def with_full_powers(call: Callable[[], object], granted: bool = True) -> None:
    journal.mode.has_setup_rights = granted
    try:
        call()
    finally:
        journal.mode.has_setup_rights = False


def _set_up(session: Session, given: Any) -> None:
    setup = session.program.one("setup")
    try:
        if setup is None and given["params"]:
            raise Misuse(f"the world has no @setup, so it has no parameter {next(iter(given['params']))}")
        with unmetered():
            values = setup.bind(given["params"]) if setup else {}
    except Misuse as error:
        raise Stopped(Problem("parameter", str(error), hint=error.hint)) from None
    params = {name: setup.parameters[name].shape.dump(value) for name, value in values.items()} if setup else {}
    session.standing = {"seed": given["seed"], "params": params}
    if setup is not None:
        ctx = WritingContext(session, setup, 0)
        with_full_powers(lambda: session.must_write(setup, lambda: setup.function(session.world, ctx, **values), ctx))


def _patch(session: Session, given: Any) -> None:
    """The session already runs the new program, on the state as carried over."""
    session.decide(given["proposal"], "committed", "")
    if "migration" in given:
        (migration,) = session.program.extend("migration.py", given["migration"])[1]
        args = (migration, migration.function, None, session.world, session.carried_from)
        with_full_powers(lambda: session.must_write(*args), given.get("amend", False))
    workshops.recheck(session)
    facts.tend(session, after_a_tick=False)


def _intervene(session: Session, given: Any) -> None:
    definition = session.program.statements("intervention", given["source"])
    ctx = WritingContext(session, definition, session.tick)
    with_full_powers(lambda: session.must_write(definition, definition.function, ctx, session.world, ctx))
    facts.tend(session, after_a_tick=False)


def _silence(session: Session, given: Any) -> None:
    session.require_agent(given["agent"])
    session.amend(silenced=[*session.silenced, given["agent"]])


_BETWEEN_TICKS: dict[str, Callable[[Session, Any], None]] = {
    "setup": _set_up,
    "patch": _patch,
    "intervention": _intervene,
    "silence": _silence,
    "memory": lambda session, given: session.require_agent(given["agent"]),  # the minds are the host's to change
    "skill": workshops.adopt,
    "knockout": workshops.knock_out,
    "disturbance": lambda session, given: session.amend(disturbance=given["name"]),
    "seed": lambda session, given: session.amend(seed=given["seed"]),
    "limits": lambda session, given: None,  # the session already runs the program that has them
    "verdict": lambda session, given: session.decide(given["proposal"], given["status"], given["text"]),
}
