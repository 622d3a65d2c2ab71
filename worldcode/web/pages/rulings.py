"""A branch's past rulings, and its facts along the ticks."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from ..pagination import page
from ..renderer import render
from ..site import CurrentSite, RequestedMoment

router = APIRouter(prefix="/rulings")


@router.get("")
def show(site: CurrentSite, moment: RequestedMoment) -> Response:
    return site.render("rulings/page.html", moment=moment, branches=site.explorer.heads())


@router.get("/record")
def record(
    site: CurrentSite,
    moment: RequestedMoment,
    back: Annotated[int | None, Query(ge=1)] = None,
    find: str = "",
    facts: int = 0,
    rulings: int = 0,
) -> Response:
    """The rulings of the last `back` ticks and the facts, narrowed to those with the text `find`."""
    stretch = moment.recent_rulings(back)
    search = find.casefold()
    matching_facts = [
        fact | {"lifetimes": stretch.lifetimes(fact)}
        for fact in moment.facts()
        if search in f"{fact['name']} {fact['description']}".casefold()
    ]
    matching_rulings = []
    write_ticks: dict[str, list[int]] = {}  # by fact
    for ruling in stretch.rulings:
        names = [fact["name"] for fact in ruling["facts"]]
        texts = [ruling["agent"] or "", ruling["attempt"], ruling["text"], ruling["topic"], *names, *ruling["reads"]]
        if search in " ".join(texts).casefold():
            matching_rulings.append(ruling)
        if not ruling["flaw"]:
            for name in names:
                write_ticks.setdefault(name, []).append(ruling["tick"])
    return render(
        "rulings/record.html",
        moment=moment,
        since=stretch.since,
        find=find,
        waiting=site.branch(moment.branch).waiting(),
        facts=page(matching_facts, facts, 15),
        write_ticks=write_ticks,
        rulings=page(matching_rulings, rulings, 15),
    )
