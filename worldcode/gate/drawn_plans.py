"""Random plans for the search, which Hypothesis draws."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import cast

from hypothesis import HealthCheck, Phase, Verbosity, configuration, given, seed, settings
from hypothesis import strategies as st

from ..protocol.requests.gate import Plan
from .plans import SearchTarget, scene


class _Enough(BaseException):
    """Ends the drawing. It is no Exception, so Hypothesis lets it through."""


def _plans(target: SearchTarget) -> st.SearchStrategy[Plan]:
    """The strategy for a plan. It takes the changed actions about as often as all the others."""
    # Every range stays under 100. Above that, Hypothesis mixes in constants from whatever modules the
    # host has imported, and the same patch would be searched differently in different programs.
    small = st.integers(0, 99)
    favoured = target.changed * max(1, len(target.actions) // max(1, len(target.changed))) + target.actions
    action = st.tuples(small, small).map(lambda pair: favoured[(pair[0] * 100 + pair[1]) % len(favoured)])
    scenes = st.builds(
        scene,
        actions=st.lists(action, min_size=1, max_size=3) | st.just(favoured) if favoured else st.just([]),
        repeat=st.sampled_from([1, 2, 4, 8, 12, 25, 40]),
        wait=st.sampled_from([0, 0, 0, 0, 1, 3, min(target.horizon, 400)]),
        vary=st.sampled_from([True, True, False]),
        actors=st.sampled_from([3, 1, 2]),
        push=st.sampled_from([None] * 42 + [0, 0, 1, 2, 3, 4, 5]),
    )
    plans = st.fixed_dictionaries(
        {
            "dice": st.tuples(small, small, small).map(lambda parts: int.from_bytes(bytes(parts), "big")),
            "variant": small,
            "crowd": st.sampled_from([False, False, True]),
            "cast": st.sampled_from([3, 2, 1]),
            "scenes": st.lists(scenes, min_size=2, max_size=5),
        }
    )
    return cast(st.SearchStrategy[Plan], plans)


@contextmanager
def _caches_at_home() -> Iterator[None]:
    """Keep Hypothesis's caches in the user's cache folder, and out of the current one."""
    before = configuration.storage_directory(intent_to_write=False)
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    configuration.set_hypothesis_home_dir(Path(caches, "worldcode", "hypothesis"))
    try:
        yield
    finally:
        configuration.set_hypothesis_home_dir(before.path)


def draw(target: SearchTarget, dice: int, count: int, accept: Callable[[Plan], bool]) -> None:
    """Call `accept` with up to `count` plans, or until it returns False."""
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
    @given(_plans(target))
    def search(plan: Plan) -> None:
        nonlocal drawn
        drawn += 1  # Hypothesis often varies one part of an earlier plan; the arguments should differ even so
        if not accept({**plan, "dice": plan["dice"] + (drawn << 24) + (dice << 48)}):
            raise _Enough

    with _caches_at_home(), suppress(_Enough):
        search()
