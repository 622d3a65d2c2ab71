"""The panel that says why a value is what it is, by listing the writes to it."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from ...protocol.history_rows import Difference, WhyRow
from ...text.differences import differences
from ..pagination import page
from ..renderer import render
from ..site import RequestedMoment
from ..value_tree import TRACEABLE, parse_path

router = APIRouter(prefix="/history")

_MOST_BYTES = 3_000_000  # of state times ticks, so that a first answer takes seconds at most in a world of any size


def _changes(write: WhyRow) -> list[Difference]:
    """The parts of a container that the write changed, or else the whole value."""
    whole = Difference(path="")
    if "old" in write:
        whole["old"] = write["old"]
    if "new" in write:
        whole["new"] = write["new"]
    if "old" in write and "new" in write:
        return list(differences(write["old"], write["new"])) or [whole]
    return [whole]


@router.get("/why")
def show(
    moment: RequestedMoment,
    path: Annotated[str, Query(alias="why")],
    back: Annotated[int | None, Query(ge=1)] = None,
    first_row: Annotated[int, Query(alias="writes")] = 0,
) -> Response:
    """The writes of the last `back` ticks, newest first. By default that is as many ticks as run again quickly."""
    keys = parse_path(path)
    back = back or max(2, min(100, _MOST_BYTES // moment.state_size()))
    since = max(0, moment.commit.tick - back + 1)
    writes = page(moment.why(keys, since, TRACEABLE)[::-1], first_row, 20)
    return render(
        "history/why.html",
        moment=moment,
        keys=keys,
        writes=writes,
        changed_writes=[(write, _changes(write)) for write in writes.items],
        since=since,
        back=back,
    )
