"""What the search tries first: a few plans aimed at the change."""

from collections.abc import Iterator
from typing import NamedTuple

from ..protocol.requests.gate import Plan, Scene
from .analysis import ProgramAnalysis
from .changes import ProgramChange

_FARTHEST = 1_000  # ticks to wait for a count in the source, such as `if world.day == 365`
_A_LONG_WAIT = 750  # two years of days, past which a calendar seldom holds anything new


class SearchTarget(NamedTuple):
    """What a search should exercise, and how long it should wait."""

    actions: list[str]  # all that the world has
    changed: list[str]  # the actions that the patch affects
    horizon: int  # ticks until every rule has fired
    far: int  # ticks until the largest count that the source might be waiting for


def search_target(program: ProgramAnalysis, change: ProgramChange | None, tick: int) -> SearchTarget:
    """The target for a search that starts at `tick`. With no `change`, all of the program counts as changed."""
    periods = [rule.get("every", 1) for (role, _), rule in program.definitions.items() if role == "rule"]
    horizon = max([period - tick % period for period in periods], default=1)
    roles = ("action", "rule", "view", "brief", "belief", "policy", "artifact")
    affected = change.affected(*roles) if change else program.named(*roles)
    reached = program.reach(affected).names & program.pieces.keys()
    numbers = [number for name in reached for number in program.pieces[name].numbers]
    counts = [number for number in numbers if type(number) is int and number <= _FARTHEST]
    far = max(100, 3 * horizon, *(count + 2 for count in counts))
    actions = program.named("action")
    return SearchTarget(actions, [name for name in actions if name in affected], horizon, far)


def scene(
    actions: list[str], repeat: int, wait: int = 0, vary: bool = True, actors: int = 3, push: int | None = None
) -> Scene:
    """`repeat` ticks of these actions, then `wait` idle ones. With `push`, the cast drives the gauge of that rank."""
    return {"actions": actions, "repeat": repeat, "wait": wait, "vary": vary, "actors": actors, "push": push}


def _plan(dice: int, *scenes: Scene, crowd: bool = False, cast: int = 3) -> Plan:
    return {"dice": dice, "variant": 0, "crowd": crowd, "cast": cast, "scenes": list(scenes)}


def to_the_horizon(target: SearchTarget, dice: int) -> Plan:
    """A plan that runs until every rule has fired."""
    return _plan(dice, scene(target.actions, min(target.horizon, 40), max(0, target.horizon - 40)))


def opening(target: SearchTarget, dice: int, is_first: bool) -> Iterator[Plan]:
    """The fixed plans that come before the random ones.

    The long waits are played from the first start alone, which is usually the cheapest.
    """
    for action in target.changed[:12]:
        yield _plan(dice, scene([action], 8), scene([*target.actions, *[action] * len(target.actions)], 16), cast=2)
    yield _plan(dice + 2, scene([], 0, 2 * target.horizon + 1), crowd=True)
    for rank in range(3 if target.actions else 0):
        yield _plan(dice + 5 + rank, scene(target.changed or target.actions, 30, push=rank))
    if is_first:
        yield _plan(dice + 3, scene([], 0, max(target.far, _A_LONG_WAIT)))
        yield _plan(dice + 4, scene(target.actions, target.far), crowd=True)
