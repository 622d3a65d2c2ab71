"""A branch's past rulings, and its facts along the ticks."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from ...gamemaster import pending_attempts
from ...gamemaster.facts import lifetimes
from ...gamemaster.recent_rulings import facts_in
from ..pagination import page
from ..place import At
from ..renderer import render
from ..site import Here

router = APIRouter(prefix="/rulings")


@router.get("")
def show(site: Here, place: At) -> Response:
    return render("rulings/page.html", frame=site.frame(), place=place, branches=site.store.branches())


@router.get("/record")
def record(
    site: Here,
    place: At,
    back: Annotated[int | None, Query(ge=1)] = None,
    find: str = "",
    facts: int = 0,
    rulings: int = 0,
) -> Response:
    stretch, wanted = site.chronicle.before(place.commit.id, back), find.casefold()
    known = facts_in(site.states.at(place.commit.id)) if site.has_part(place.commit, "facts") else []
    known = [fact for fact in known if wanted in f"{fact['name']} {fact['description']}".casefold()]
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
        waiting=pending_attempts.on_branch(site.store, place.branch),
        facts=page(known, facts, 15).shaped(
            lambda fact: fact | {"lifetimes": lifetimes(fact, stretch.tendings.get(fact["name"], []), stretch.since)}
        ),
        writes=writes,
        rulings=page(given, rulings, 15),
    )
