"""How the search's effort is dealt out to its lanes, round by round.

The rounds are always the same, and an effort only says where they end. So more effort does all that less effort does.
"""

import math
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

WORK_PER_EFFORT = 3_400_000  # units of `LaneReport.cost`, over all lanes
SMALL_EFFORT = 0.15  # below this, a second worker and Hypothesis would take longer to start than the search to run
_FIRST_SHARES = (15_000, 60_000, 200_000)  # of each lane; small, so that a plain fault is reported at once
_SHARE = 250_000
# From each of these efforts on, there are at least this many lanes. Each must find its own way in, so a few deep ones
# do better than many shallow ones.
_LANES = ((0.02, 2), (1, 4), (4, 8), (16, 16))


class Round(NamedTuple):
    """One round, in which each of the first `lanes` does `share` more work."""

    number: int
    lanes: int
    share: int


def lanes_at(starts: int, effort: float) -> int:
    """The number of lanes once this much effort has been spent. It is even, so that two cores share them fairly."""
    least = [lanes for past, lanes in _LANES if effort > past]
    return max(starts + starts % 2, *least) if least else starts


def rounds(starts: int, effort: float) -> Iterator[Round]:
    """The rounds of a search from this many starts. The first is whole however small the effort."""
    done = 0
    for number in count():
        lanes = lanes_at(starts, done / WORK_PER_EFFORT)
        share = _FIRST_SHARES[number] if number < len(_FIRST_SHARES) else _SHARE
        left = effort * WORK_PER_EFFORT - done
        if left <= lanes * share:
            yield Round(number, lanes, int(left / lanes) if number else share)
            return
        yield Round(number, lanes, share)
        done += lanes * share


def most_for_a_lane(starts: int, effort: float) -> float:
    """The work of a lane that takes part in every round."""
    return math.inf if effort == math.inf else sum(each.share for each in rounds(starts, effort))
