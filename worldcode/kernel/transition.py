"""`step(inputs) -> result`, the only way that state changes. A step that fails changes nothing."""

from collections.abc import Callable
from typing import Any, NamedTuple

from worldcode_vm import key_order
from worldcode_vm.errors import Misuse
from worldcode_vm.state import journal
from worldcode_vm.state.shapes import kind_of
from worldcode_vm.summaries import summary

from ..protocol.errors import Problem, StackFrame
from ..protocol.inputs import WORLD_FILE, Input, Intervention, Patch, Setup, is_tick
from ..protocol.steps import Event, MetricValue, Outcome
from .actions import Turns
from .data.setup_fuel import fuel_for_setup
from .definitions import Definition
from .failures import Stopped, unmetered
from .features import Task, features_of
from .metrics import as_metric
from .news import News
from .session import Session
from .tick_acts import take_all
from .writing_context import RuleContext, WritingContext


class Result(NamedTuple):
    """What a step gives beside the new state."""

    outcomes: list[Outcome]  # one for each act, in the order of the inputs
    events: list[Event]
    metrics: dict[str, MetricValue]
    done: bool
    faults: list[Problem]


def step(session: Session, inputs: list[Input], measure: bool = True) -> Result:
    """Play a tick, or apply one input between ticks; then check the invariants and, with `measure`, read the metrics.

    What it wrote stays in the journal, for the caller to commit or roll back. Raises Stopped.
    """
    saved = session.save()
    roles = session.program.roles
    outcomes: list[Outcome] = []
    faults: list[Problem] = []
    try:
        if is_tick(inputs):
            outcomes, faults = play_tick(session, inputs)
        else:
            _apply_between_ticks(session, inputs[0])
        session.refresh_roster()
        for invariant in roles["invariant"]:
            _check_invariant(session, invariant)
        metrics = {metric.name: session.read(metric, as_metric) for metric in roles["metric"] if measure}
        done = _is_done(session)
    except Stopped:
        session.restore(saved)
        raise
    events, session.events = session.events, []
    if is_tick(inputs) or inputs[0]["kind"] == "setup":
        session.news = News(inputs, outcomes, events)
    elif events:
        session.news = News(session.news.inputs, session.news.outcomes, session.news.events + events)
    return Result(outcomes, events, metrics, done, faults)


def _is_done(session: Session) -> bool:
    roles = session.program.roles
    try:
        return any(session.read(ending, bool) for ending in roles["done"])
    except Stopped:
        # The @done of a mere model of an environment reads a belief, and this state has observed nothing.
        if roles["predict"] and not (roles["action"] or roles["rule"]):
            return False
        raise


def play_tick(session: Session, inputs: list[Input], calls: int | None = None) -> tuple[list[Outcome], list[Problem]]:
    """Run a tick's acts and then its rules, and give the acts' outcomes and faults.

    With `calls`, only that many of them run, and the outcomes are not to be used.
    """
    session.tick += 1
    session.by_a_person = False
    tick = session.tick
    acts = [act for act in inputs if act["kind"] == "act"]
    others: list[Input] = [other for other in inputs if other["kind"] != "act"] if len(acts) < len(inputs) else []
    for other in others:
        if other["kind"] == "feedback" and "proposal" in other:
            session.add_proposal(other["proposal"], other["agent"], tick, other["patch"], other["why"], "pending")
            if "notice" in other:
                session.decide_proposal(other["proposal"], "pending", other["text"])
                session.add_notice(other["proposal"], other["notice"])
    turns = Turns(session, tick, others)
    with key_order.postponing(session.observer is None):  # an observer reads the state directly
        outcomes = take_all(turns, acts, calls)
    run_rules(session, None if calls is None else max(0, calls - len(acts)))
    return outcomes, turns.faults


def run_rules(session: Session, calls: int | None = None) -> None:
    """Run what is due after this tick's acts, or only the first `calls` of it."""
    for rule in rules_due(session, session.tick)[:calls]:
        if isinstance(rule, Definition):
            ctx = RuleContext(session, rule)
            session.must_write(rule, rule.function, ctx, session.world, ctx)
        else:
            rule(session)


def rules_due(session: Session, tick: int) -> list[Definition | Task]:
    """All that runs after a tick's acts, in order: any disturbance, then the rules between the features' tasks."""
    roles = session.program.roles
    features = features_of(session.program)
    disturbance = session.standing.get("disturbance")
    due: list[Definition | Task] = [rule for rule in roles["disturbance"] if rule.name == disturbance]
    for feature in features:
        due += feature.before_rules()
    due += [rule for rule in roles["rule"] if tick % rule.options.get("every", 1) == 0]
    for feature in features:
        due += feature.after_rules()
    return due


def _check_invariant(session: Session, invariant: Definition) -> None:
    if not session.read(invariant, _as_truth):
        message = f"the invariant {invariant.name} is broken"
        hint = "it must hold after setup, every tick and every patch"
        stack = None
        if session.program.machine.keeps_stacks:  # the call has returned, so only what it was given is left to show
            line, code = session.program.machine.quote(WORLD_FILE, invariant.line)
            given = {"world": summary(session.world)}
            stack = [StackFrame(function=invariant.name, file=WORLD_FILE, line=line, code=code, locals=given)]
        raise Stopped(Problem("invariant", message, WORLD_FILE, invariant.line, hint, invariant.title, stack=stack))


def _as_truth(value: Any) -> bool:
    if type(value) is not bool:
        raise Misuse(f"an invariant must return True or False, not {kind_of(value)}", "use all(...) or a comparison")
    return value


def with_setup_rights(call: Callable[[], object], granted: bool = True) -> None:
    """Make a call that may do what the standard parts allow only in setup, unless the rights are not `granted`."""
    journal.mode.has_setup_rights = granted
    try:
        call()
    finally:
        journal.mode.has_setup_rights = False


def _apply_between_ticks(session: Session, step_input: Input) -> None:
    session.program.now = session.tick
    session.by_a_person = step_input["kind"] != "setup" and not step_input.get("author")
    if step_input["kind"] == "setup":
        _set_up(session, step_input)
    elif step_input["kind"] == "patch":
        _apply_patch(session, step_input)
    elif step_input["kind"] == "intervention":
        _intervene(session, step_input)
    elif step_input["kind"] == "silence":
        session.require_agent(step_input["agent"])
        session.standing = session.standing | {"silenced": [*session.silenced, step_input["agent"]]}
    elif step_input["kind"] == "memory":  # the minds are the host's to change
        session.require_agent(step_input["agent"])
    elif step_input["kind"] == "disturbance":
        session.standing = session.standing | {"disturbance": step_input["name"]}
    elif step_input["kind"] == "seed":
        session.standing = session.standing | {"seed": step_input["seed"]}
    elif step_input["kind"] == "verdict":
        session.decide_proposal(step_input["proposal"], step_input["status"], step_input["text"])
        if "notice" in step_input:
            session.add_notice(step_input["proposal"], step_input["notice"])
    elif step_input["kind"] == "limits":
        pass  # the session already runs the program that has them
    elif not any(feature.apply_input(session, step_input) for feature in features_of(session.program)):
        raise KeyError(step_input["kind"])


def _set_up(session: Session, setup_input: Setup) -> None:
    setup = session.program.first("setup")
    try:
        if setup is None and setup_input["params"]:
            raise Misuse(f"the world has no @setup, so it has no parameter {next(iter(setup_input['params']))}")
        with unmetered():
            values = setup.bind(setup_input["params"]) if setup else {}
    except Misuse as error:
        raise Stopped(Problem("parameter", str(error), hint=error.hint)) from None
    params = {name: setup.parameters[name].shape.dump(value) for name, value in values.items()} if setup else {}
    session.standing = {"seed": setup_input["seed"], "params": params}
    if setup is not None:
        ctx = WritingContext(session, setup, 0)
        with fuel_for_setup(session.program):
            with_setup_rights(
                lambda: session.must_write(setup, lambda: setup.function(session.world, ctx, **values), ctx)
            )


def _apply_patch(session: Session, patch: Patch) -> None:
    """Run a patch's migration. The session already runs the new program, on the state as carried over."""
    session.decide_proposal(patch["proposal"], "committed", "")
    if "migration" in patch:
        (migration,) = session.program.extend("migration.py", patch["migration"])[1]
        args = (migration, migration.function, None, session.world, session.carried_from)
        with_setup_rights(lambda: session.must_write(*args), patch.get("amend", False))
    for feature in features_of(session.program):
        feature.after_patch(session)


def _intervene(session: Session, intervention: Intervention) -> None:
    definition = session.program.compile_snippet("intervention", intervention["source"])
    ctx = WritingContext(session, definition, session.tick)
    with_setup_rights(lambda: session.must_write(definition, definition.function, ctx, session.world, ctx))
    for feature in features_of(session.program):
        feature.after_intervention(session)
