"""The skills at one commit, and one revision."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response

from worldcode_library.skills import STATUSES, Skills

from .. import lineage
from ..pagination import page
from ..place import At
from ..renderer import render
from ..site import Here
from ..syntax import listing, marked_lines

router = APIRouter()

_MOST_KINDS = 4  # that are drawn at once


def _read(site: Here, place: At) -> Skills:
    name = place.commit.id
    has_any = site.has_part(place.commit, "workshop")
    return site.skills.get(name, lambda: Skills(site.states.at(name) if has_any else {}))


Known = Annotated[Skills, Depends(_read)]


def _listed(known: Known, find: str = "", kind: str = "", status: str = "", parent: str = "", skills: int = 0) -> Any:
    rows = known.search(find, kind or None, status or None)
    return page([row for row in rows if row["parent"] == parent] if parent else rows, skills, 25)


Listed = Annotated[Any, Depends(_listed)]


@router.get("/skills")
def overview(site: Here, place: At, known: Known, rows: Listed, kind: str = "", parent: str = "") -> Response:
    kinds = list(dict.fromkeys(skill["kind"] for skill in known.by_id.values()))
    drawn = [kind] if kind in kinds and len(kinds) > _MOST_KINDS else kinds[:_MOST_KINDS]
    return render(
        "skills/page.html",
        frame=site.frame(),
        place=place,
        branches=site.store.branches(),
        descents=[lineage.descent(known, name, None) for name in drawn],
        kinds=kinds,
        statuses=STATUSES,
        rows=rows,
        parent=parent,
    )


@router.get("/skills/list")
def found(place: At, rows: Listed, parent: str = "") -> Response:
    return render("skills/list.html", place=place, rows=rows, parent=parent)


@router.get("/skill")
def revision(site: Here, place: At, known: Known, id: str) -> Response:
    skill = known.find(id)
    return render(
        "skills/skill.html",
        frame=site.frame(),
        place=place,
        skill=skill,
        source=listing(skill["source"]),
        diff=marked_lines(skill["diff"]),
        family=lineage.family(known, skill),
        generation=len(known.ancestors(skill)) + 1,
        descent=lineage.descent(known, skill["kind"], skill),
        artifacts=[known.artifacts[name] for name in skill["installed_in"]],
    )
