"""What the search tries first: a few plans aimed at the change."""

from collections.abc import Iterator
from typing import NamedTuple

from ..protocol.requests.gate import Plan, Scene

_A_LONG_WAIT = 750  # two years of days, past which a calendar seldom holds anything new


class Aim(NamedTuple):
    actions: list[str]
    changed: list[str]  # the actions that the patch affects
    horizon: int  # ticks until every rule has fired
    far: int  # ticks until the largest count that the source might be waiting for


def scene(
    actions: list[str], repeat: int, wait: int = 0, vary: bool = True, actors: int = 3, push: int | None = None
) -> Scene:
    """`repeat` ticks of these actions, then `wait` idle ones. With `push`, the cast drives the gauge of that rank."""
    return {"actions": actions, "repeat": repeat, "wait": wait, "vary": vary, "actors": actors, "push": push}


def _plan(dice: int, *scenes: Scene, crowd: bool = False, cast: int = 3) -> Plan:
    return {"dice": dice, "variant": 0, "crowd": crowd, "cast": cast, "scenes": list(scenes)}


def to_the_horizon(aim: Aim, dice: int) -> Plan:
    """Reaches a tick at which each rule fires."""
    return _plan(dice, scene(aim.actions, min(aim.horizon, 40), max(0, aim.horizon - 40)))


def opening(aim: Aim, dice: int, is_first: bool) -> Iterator[Plan]:
    """The long waits are played from the first start alone, which is usually the cheapest."""
    for action in aim.changed[:12]:
        yield _plan(dice, scene([action], 8), scene([*aim.actions, *[action] * len(aim.actions)], 16), cast=2)
    yield _plan(dice + 2, scene([], 0, 2 * aim.horizon + 1), crowd=True)
    for rank in range(3 if aim.actions else 0):
        yield _plan(dice + 5 + rank, scene(aim.changed or aim.actions, 30, push=rank))
    if is_first:
        yield _plan(dice + 3, scene([], 0, max(aim.far, _A_LONG_WAIT)))
        yield _plan(dice + 4, scene(aim.actions, aim.far), crowd=True)
