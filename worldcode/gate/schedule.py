"""How the search's effort is dealt out to its lanes, round by round.

The rounds are always the same, and an effort only says where they end. So more effort does all that less effort does.
"""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

WORK_PER_EFFORT = 5_600_000  # units of `LaneReport.cost`, over all lanes
_FIRST_SHARES = (15_000, 45_000, 120_000)  # of each lane; small, so that a plain fault is reported at once
_SHARE = 250_000
_USUAL_LANES = 4
_DEEPER_LANES = ((4, 8), (32, 16))  # past each of these efforts, there are this many lanes
_SOLO_ROUNDS = 2  # with just one lane for each start


class Round(NamedTuple):
    """One round, in which each of the first `lanes` does `share` more work."""

    number: int
    lanes: int
    share: int


def rounds(starts: int, effort: float) -> Iterator[Round]:
    """The rounds of a search from this many starts. The first is whole however small the effort."""
    done = 0
    for number in count():
        lanes = starts if number < _SOLO_ROUNDS else _USUAL_LANES
        for past, more_lanes in _DEEPER_LANES:
            if done >= past * WORK_PER_EFFORT:
                lanes = more_lanes
        share = _FIRST_SHARES[number] if number < len(_FIRST_SHARES) else _SHARE
        left = effort * WORK_PER_EFFORT - done
        if left < lanes * share:
            yield Round(number, lanes, int(left / lanes) if number else share)
            return
        yield Round(number, lanes, share)
        done += lanes * share


def most_lanes(effort: float) -> int:
    """The lanes that a search of this effort has by its end, if it lasts long enough to be worth a second core."""
    if effort < 0.15:
        return 1
    return max([_USUAL_LANES, *(lanes for past, lanes in _DEEPER_LANES if effort > past)])
