"""Tries a plan on what an agent believes. Nothing here is given the live session, so it cannot reach the true state."""

import json
from typing import Any, cast

from worldcode_vm.errors import Failed, Mismatch, Misuse
from worldcode_vm.state import journal
from worldcode_vm.state.shapes import kind_of

from ..protocol import paths
from ..protocol.errors import Problem
from ..protocol.frames import encode
from ..protocol.inputs import Act
from ..protocol.requests.programs import SimulatedTick
from ..protocol.steps import Standing
from .actions import Turns
from .context import Context
from .failures import Stopped, problem_in_call
from .handles import Outcome
from .program import Program
from .session import Session
from .transition import run_rules, with_setup_rights

_SEEDS = ("a", "b", "c")  # a run's seed is a number, so none of these can foretell its luck
_MOST_EFFECTS = 6


def believed_state(session: Session, agent: str, seen: Any) -> Any:
    """The state, as plain data, that the world's @belief builds from a view."""
    program = session.program
    belief = program.roles["belief"][0]
    ctx = Context(session, belief, session.tick, agent)
    mark = journal.savepoint()
    built: list[Any] = []

    def build() -> None:
        world = belief.function(seen, ctx)
        if type(world) is not program.world:
            raise Misuse(f"a belief must return a World, not {kind_of(world)}", "end with return World(...)")
        built.append(world._vm_dump())

    session.calls += 1
    session.running = belief, ctx
    try:
        with_setup_rights(lambda: program.machine.call(build, (), "rule_fuel", True))
        return json.loads(encode(built[0]))
    except Failed as failure:
        raise Stopped(problem_in_call(failure, belief, agent)) from None
    finally:
        journal.rollback(mark)


def plain_view(session: Session, agent: str) -> Any:
    """The agent's view as the host would receive it."""
    return json.loads(encode(session.view(agent)))


def _play_plan(session: Session, agent: str, plan: list[list[Act]]) -> list[SimulatedTick]:
    """Play one agent's acts, tick by tick, while the others idle.

    Invariants are not checked, as a belief holds only a part of the world. An effect is a change that the acts make and
    the rules leave alone: what both move is too uncertain to expect.
    """
    steps: list[SimulatedTick] = []
    before = plain_view(session, agent)
    for acts in plan:
        session.tick += 1
        turns = Turns(session, session.tick)
        outcomes = [Outcome(act["action"], turns.take(act)) for act in acts]
        if turns.faults:
            raise Stopped(turns.faults[0])
        refusal = next((f"{outcome.action}: {outcome.reason}" for outcome in outcomes if not outcome.ok), None)
        if refusal is not None or not session.has_agent(agent):
            return [*steps, {"refused": refusal, "effects": {}}]
        touched = list(paths.changed(before, plain_view(session, agent)))
        run_rules(session)
        session.refresh_roster()
        if agent not in session.roster:
            return [*steps, {"refused": None, "effects": {}}]
        after = plain_view(session, agent)
        effects = {path: paths.direction(old, new) for path, old, new in touched if paths.at(after, path) == new}
        steps.append({"refused": None, "effects": effects})
        before = after
    return steps


def _simulate_on_seed(
    program: Program, seed: str, agent: str, tick: int, view: bytes, plan: list[list[Act]]
) -> list[SimulatedTick]:
    session = Session(program)
    session.tick = tick
    session.standing = cast(Standing, {"seed": seed, "params": {}})  # the only seed that is no number; never stored
    try:
        session.load_state(believed_state(session, agent, json.loads(view)))
        session.refresh_roster()
        if agent not in session.roster:
            raise Stopped(Problem("belief", f"the state that @belief builds has no agent {agent}"))
        return _play_plan(session, agent, plan)
    except Mismatch as error:
        raise Stopped(Problem("belief", f"the state that @belief builds does not fit: {error}")) from None
    finally:
        session.close()


def simulate_plan(program: Program, agent: str, tick: int, seen: Any, plan: list[list[Act]]) -> list[SimulatedTick]:
    """Play a plan on several seeds, up to its first refusal. Gives each tick's refusal and effects on the view."""
    runs = [_simulate_on_seed(program, seed, agent, tick, encode(seen), plan) for seed in _SEEDS]
    return [_agreed(first, others) for first, *others in zip(*runs, strict=False)]


def _agreed(first: SimulatedTick, others: list[SimulatedTick]) -> SimulatedTick:
    """What happened in one tick on every seed."""
    effects = [
        (path, change)
        for path, change in first["effects"].items()
        if change != "stays" and all(other["effects"].get(path) == change for other in others)
    ]
    refused = first["refused"] if all(other["refused"] for other in others) else None
    return {"refused": refused, "effects": dict(effects[:_MOST_EFFECTS])}
