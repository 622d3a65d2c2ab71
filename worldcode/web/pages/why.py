"""Why a value is what it is."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from ...history.why import why
from ...text.differences import differences
from ..pagination import page
from ..place import At
from ..renderer import render
from ..site import Here
from ..trees import TRACEABLE, parse_path

router = APIRouter(prefix="/history")

_BYTES = 3_000_000  # of state times ticks, so that a first answer takes seconds at most in a world of any size


def _with_changes(write: dict[str, Any]) -> dict[str, Any]:
    """Of a container, only the parts that the write changed."""
    sides: dict[str, Any] = {side: write[side] for side in ("old", "new") if side in write}
    changes = list(differences(*sides.values())) if len(sides) == 2 else []
    return write | {"changes": changes or [{"path": "", **sides}]}


@router.get("/why")
def writes(
    site: Here,
    place: At,
    path: Annotated[str, Query(alias="why")],
    back: Annotated[int | None, Query(ge=1)] = None,
    writes: int = 0,
) -> Response:
    """The latest ticks are run again first; `back` asks for more of them."""
    keys, name = parse_path(path), place.commit.id
    back = back or max(2, min(100, _BYTES // site.states.size(name)))
    since = max(0, place.commit.tick - back + 1)

    def trace() -> list[dict[str, Any]]:
        with site.repository._worker(place.branch) as worker:
            return why(site.store, worker, name, keys, since, TRACEABLE)[::-1]

    rows = page(site.results.get(("why", name, since, *keys), trace), writes, 20).shaped(_with_changes)
    return render("history/why.html", place=place, keys=keys, rows=rows, since=since, back=back)
