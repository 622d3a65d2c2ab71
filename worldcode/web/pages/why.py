"""Why a value is what it is."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from ...protocol.history_rows import WhyRow
from ...text.differences import differences
from ..pagination import page
from ..place import At
from ..renderer import render
from ..value_tree import TRACEABLE, parse_path

router = APIRouter(prefix="/history")

_BYTES = 3_000_000  # of state times ticks, so that a first answer takes seconds at most in a world of any size


def _with_changes(write: WhyRow) -> dict[str, Any]:
    """Of a container, only the parts that the write changed."""
    whole = {"path": ""} | {side: value for side, value in write.items() if side in ("old", "new")}
    changes = list(differences(write["old"], write["new"])) if "old" in write and "new" in write else []
    if not changes:
        return {**write, "changes": [whole]}
    return {**write, "changes": changes}


@router.get("/why")
def writes(
    place: At,
    path: Annotated[str, Query(alias="why")],
    back: Annotated[int | None, Query(ge=1)] = None,
    writes: int = 0,
) -> Response:
    """The latest ticks are run again first; `back` asks for more of them."""
    keys = parse_path(path)
    back = back or max(2, min(100, _BYTES // place.state_size()))
    since = max(0, place.commit.tick - back + 1)
    rows = page(place.why(keys, since=since, most=TRACEABLE)[::-1], writes, 20).shaped(_with_changes)
    return render("history/why.html", place=place, keys=keys, rows=rows, since=since, back=back)
