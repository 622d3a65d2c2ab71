"""A branch's past rulings, and its facts along the ticks."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from ..pagination import page
from ..place import At
from ..renderer import render
from ..site import Here

router = APIRouter(prefix="/rulings")


@router.get("")
def show(site: Here, place: At) -> Response:
    return render("rulings/page.html", frame=site.frame(), place=place, branches=site.explorer.heads())


@router.get("/record")
def record(
    site: Here,
    place: At,
    back: Annotated[int | None, Query(ge=1)] = None,
    find: str = "",
    facts: int = 0,
    rulings: int = 0,
) -> Response:
    stretch, wanted = place.recent_rulings(back), find.casefold()
    known = [fact for fact in stretch.facts if wanted in f"{fact['name']} {fact['description']}".casefold()]
    given, writes = [], dict[str, dict[int, None]]()
    for row in stretch.rulings:
        names = [fact["name"] for fact in row["facts"]]
        if (
            wanted
            in " ".join([row["agent"], row["attempt"], row["text"], row["topic"], *names, *row["reads"]]).casefold()
        ):
            given.append(row)
        for name in () if row["flaw"] else names:
            writes.setdefault(name, {})[row["tick"]] = None
    return render(
        "rulings/record.html",
        place=place,
        since=stretch.since,
        find=find,
        waiting=site.repository.branch(place.branch).waiting(),
        facts=page(known, facts, 15),
        writes=writes,
        rulings=page(given, rulings, 15),
    )
