"""The skills at one commit, and one revision."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response

from .. import lineage
from ..pagination import page
from ..place import At
from ..renderer import render
from ..site import Here
from ..source_lines import listing, marked_lines

router = APIRouter()

_MOST_KINDS = 4  # that are drawn at once


def _listed(place: At, find: str = "", kind: str = "", status: str = "", parent: str = "", skills: int = 0) -> Any:
    rows = place.skills(search=find, kind=kind or None, status=status or None)
    return page([row for row in rows if row["parent"] == parent] if parent else rows, skills, 25)


Listed = Annotated[Any, Depends(_listed)]


@router.get("/skills")
def overview(site: Here, place: At, rows: Listed, kind: str = "", parent: str = "") -> Response:
    kinds = list(dict.fromkeys(skill["kind"] for skill in place.lineage()))
    drawn = [kind] if kind in kinds and len(kinds) > _MOST_KINDS else kinds[:_MOST_KINDS]
    return render(
        "skills/page.html",
        frame=site.frame(),
        place=place,
        branches=site.explorer.heads(),
        descents=[lineage.descent(place, name, None) for name in drawn],
        kinds=kinds,
        statuses=lineage.STATUSES,
        rows=rows,
        parent=parent,
    )


@router.get("/skills/list")
def found(place: At, rows: Listed, parent: str = "") -> Response:
    return render("skills/list.html", place=place, rows=rows, parent=parent)


@router.get("/skill")
def revision(site: Here, place: At, id: str) -> Response:
    skill = place.skill(id)
    artifacts = place.artifacts()
    return render(
        "skills/skill.html",
        frame=site.frame(),
        place=place,
        skill=skill,
        source=listing(skill["source"]),
        diff=marked_lines(skill["diff"]),
        family=lineage.family(place.lineage(), skill),
        generation=len(lineage.ancestors(place, skill)) + 1,
        descent=lineage.descent(place, skill["kind"], skill),
        artifacts=[artifacts[name] for name in skill["installed_in"]],
    )
