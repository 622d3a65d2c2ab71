"""The world's source, to edit and propose."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from ...text.files import tidy
from ..place import At
from ..renderer import render, url
from ..site import Here
from ..source_lines import listing

router = APIRouter(prefix="/source")


class Edit(BaseModel):
    branch: str
    opened: str  # the commit whose source was edited
    text: str
    why: str = ""
    whole: bool = False
    amend: bool = False


@router.get("")
def source(site: Here, place: At) -> Response:
    lines = listing(site.repository.source(place.commit.id))
    return render("source.html", frame=site.frame(), place=place, lines=lines, branches=site.explorer.heads())


@router.get("/edit")
def edit(site: Here, place: At, proposal: str | None = None) -> Response:
    """With a `proposal`, its text is the start."""
    draft = {"base": place.head.id, "text": site.repository.source(place.head.id), "why": "", "whole": True}
    if proposal is not None:
        draft = site.repository.branch(place.branch).proposal(proposal).to_json()
    return render("editor.html", frame=site.frame(), branch=place.branch, draft=draft)


@router.post("/propose")
def propose(site: Here, given: Edit) -> dict[str, str]:
    base = given.opened if given.whole else None
    with site.writing() as repository:
        branch = repository.branch(given.branch)
        made = branch.propose(tidy(given.text), given.why, whole=given.whole, amend=given.amend, base=base)
    return {"location": url("/proposal", branch=given.branch, id=made.id)}
