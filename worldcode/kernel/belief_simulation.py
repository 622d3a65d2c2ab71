"""Tries a plan on what an agent believes. Nothing here is given the live session, so it cannot reach the true state."""

import json
from typing import Any

from worldcode_vm.errors import Failed, Mismatch, Misuse
from worldcode_vm.state import journal
from worldcode_vm.state.shapes import kind_of

from ..protocol import paths
from ..protocol.errors import Problem
from ..protocol.frames import encode
from ..protocol.inputs import Act
from ..protocol.requests.programs import SimulatedTick
from .actions import Turns
from .context import Context
from .failures import Stopped, blamed
from .handles import Outcome
from .program import Program
from .session import Session
from .transition import run_rules, with_full_powers

_SEEDS = ("a", "b", "c")  # a run's seed is a number, so none of these can foretell its luck
_MOST_EFFECTS = 6


def believe(session: Session, agent: str, seen: Any) -> Any:
    """The state, as plain data, that the world's @belief builds from a view."""
    belief, program = session.program.roles["belief"][0], session.program
    ctx, mark = Context(session, belief, session.tick, agent), journal.savepoint()
    built: list[Any] = []

    def build() -> None:
        world = belief.function(seen, ctx)
        if type(world) is not program.world:
            raise Misuse(f"a belief must return a World, not {kind_of(world)}", "end with return World(...)")
        built.append(world._vm_dump())

    session.calls += 1
    session.running = belief, ctx
    try:
        with_full_powers(lambda: program.machine.call(build, (), "rule_fuel", True))
        return json.loads(encode(built[0]))
    except Failed as failure:
        raise Stopped(blamed(failure, belief, agent)) from None
    finally:
        journal.rollback(mark)


def _plain_view(session: Session, agent: str) -> Any:
    return json.loads(encode(session.view(agent)))


def _rehearse(session: Session, agent: str, plan: list[list[Act]]) -> list[SimulatedTick]:
    """Invariants are not asked, as a belief holds only a part of the world. Other agents idle.

    An effect is a change that the acts make and the rules leave alone: what both move is too uncertain to expect.
    """
    steps: list[SimulatedTick] = []
    before = _plain_view(session, agent)
    for acts in plan:
        session.tick += 1
        turns = Turns(session, session.tick)
        outcomes = [Outcome(act["action"], turns.take(act)) for act in acts]
        if turns.faults:
            raise Stopped(turns.faults[0])
        refusal = next((f"{found.action}: {found.reason}" for found in outcomes if not found.ok), None)
        if refusal is not None or not session.has_agent(agent):
            return [*steps, {"refused": refusal, "effects": {}}]
        touched = list(paths.changed(before, _plain_view(session, agent)))
        run_rules(session)
        session.call_roll()
        if agent not in session.roster:
            return [*steps, {"refused": None, "effects": {}}]
        after = _plain_view(session, agent)
        effects = {path: paths.direction(old, new) for path, old, new in touched if paths.at(after, path) == new}
        steps.append({"refused": None, "effects": effects})
        before = after
    return steps


def _on_seed(program: Program, seed: str, agent: str, tick: int, view: bytes, plan: Any) -> list[SimulatedTick]:
    session = Session(program)
    session.tick, session.standing = tick, {"seed": seed, "params": {}}
    try:
        session.plant(believe(session, agent, json.loads(view)))
        session.call_roll()
        if agent not in session.roster:
            raise Stopped(Problem("belief", f"the state that @belief builds has no agent {agent}"))
        return _rehearse(session, agent, plan)
    except Mismatch as error:
        raise Stopped(Problem("belief", f"the state that @belief builds does not fit: {error}")) from None
    finally:
        session.close()


def imagine(program: Program, agent: str, tick: int, seen: Any, plan: list[list[Act]]) -> list[SimulatedTick]:
    """For each tick of the plan, up to the first refusal: that, and what its acts do to the view on every seed."""
    runs = [_on_seed(program, seed, agent, tick, encode(seen), plan) for seed in _SEEDS]
    return [
        {
            "refused": first["refused"] if all(step["refused"] for step in others) else None,
            "effects": dict(
                [
                    (path, change)
                    for path, change in first["effects"].items()
                    if change != "stays" and all(step["effects"].get(path) == change for step in others)
                ][:_MOST_EFFECTS]
            ),
        }
        for first, *others in zip(*runs, strict=False)
    ]
