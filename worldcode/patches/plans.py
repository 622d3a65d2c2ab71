"""What the search tries: a few plans aimed at the change, then plans that Hypothesis draws."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from hypothesis import HealthCheck, Phase, Verbosity, configuration, given, seed, settings
from hypothesis import strategies as st

Plan = dict[str, Any]

_A_LONG_WAIT = 750  # two years of days, past which a calendar seldom holds anything new


class Aim(NamedTuple):
    actions: list[str]
    changed: list[str]  # the actions that the patch affects
    horizon: int  # ticks until every rule has fired
    far: int  # ticks until the largest count that the source might be waiting for


class Enough(BaseException):
    """Ends the drawing of plans. Hypothesis lets it through."""


def _scene(
    actions: list[str], repeat: int, wait: int = 0, vary: bool = True, actors: int = 3, push: int | None = None
) -> dict[str, Any]:
    """`repeat` ticks of these actions, then `wait` idle ones. With `push`, the cast drives the gauge of that rank."""
    return {"actions": actions, "repeat": repeat, "wait": wait, "vary": vary, "actors": actors, "push": push}


def _plan(dice: int, *scenes: dict[str, Any], crowd: bool = False, cast: int = 3) -> Plan:
    return {"dice": dice, "variant": 0, "crowd": crowd, "cast": cast, "scenes": list(scenes)}


def to_the_horizon(aim: Aim, dice: int) -> Plan:
    """Reaches a tick at which each rule fires."""
    return _plan(dice, _scene(aim.actions, min(aim.horizon, 40), max(0, aim.horizon - 40)))


def opening(aim: Aim, dice: int, is_first: bool) -> Iterator[Plan]:
    """The long waits are played from the first start alone, which is usually the cheapest."""
    for action in aim.changed[:12]:
        yield _plan(dice, _scene([action], 8), _scene([*aim.actions, *[action] * len(aim.actions)], 16), cast=2)
    yield _plan(dice + 2, _scene([], 0, 2 * aim.horizon + 1), crowd=True)
    for rank in range(3 if aim.actions else 0):
        yield _plan(dice + 5 + rank, _scene(aim.changed or aim.actions, 30, push=rank))
    if is_first:
        yield _plan(dice + 3, _scene([], 0, max(aim.far, _A_LONG_WAIT)))
        yield _plan(dice + 4, _scene(aim.actions, aim.far), crowd=True)


def _plans(aim: Aim) -> st.SearchStrategy[Plan]:
    # Every range stays under 100. Above that, Hypothesis mixes in constants from whatever modules the
    # host has imported, and the same patch would be searched differently in different programs.
    small = st.integers(0, 99)
    favoured = aim.changed * max(1, len(aim.actions) // max(1, len(aim.changed))) + aim.actions
    one = st.tuples(small, small).map(lambda pair: favoured[(pair[0] * 100 + pair[1]) % len(favoured)])
    scene = st.builds(
        _scene,
        actions=st.lists(one, min_size=1, max_size=3) | st.just(favoured) if favoured else st.just([]),
        repeat=st.sampled_from([1, 2, 4, 8, 12, 25, 40]),
        wait=st.sampled_from([0, 0, 0, 0, 1, 3, min(aim.horizon, 400)]),
        vary=st.sampled_from([True, True, False]),
        actors=st.sampled_from([3, 1, 2]),
        push=st.sampled_from([None] * 42 + [0, 0, 1, 2, 3, 4, 5]),
    )
    return st.fixed_dictionaries(
        {
            "dice": st.tuples(small, small, small).map(lambda parts: int.from_bytes(bytes(parts), "big")),
            "variant": small,
            "crowd": st.sampled_from([False, False, True]),
            "cast": st.sampled_from([3, 2, 1]),
            "scenes": st.lists(scene, min_size=2, max_size=5),
        }
    )


@contextmanager
def _no_litter() -> Iterator[None]:
    """Hypothesis would leave a folder of caches wherever the user happens to be."""
    before = configuration.storage_directory(intent_to_write=False)
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    configuration.set_hypothesis_home_dir(Path(caches, "worldcode", "hypothesis"))
    try:
        yield
    finally:
        configuration.set_hypothesis_home_dir(before.path)


def draw(aim: Aim, dice: int, count: int, attempt: Callable[[Plan], None]) -> None:
    """Call `attempt` with up to `count` plans, or until it raises Enough."""

    drawn = 0

    # Shrinking is done on the concrete steps instead: a plan's arguments shift whenever an earlier step changes.
    @seed(dice)
    @settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @given(_plans(aim))
    def search(plan: Plan) -> None:
        nonlocal drawn
        drawn += 1  # Hypothesis often varies one part of an earlier plan; the arguments should differ even so
        attempt({**plan, "dice": plan["dice"] + (drawn << 24) + (dice << 48)})

    with _no_litter(), suppress(Enough):
        search()
