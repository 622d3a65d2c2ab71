"""The inbox: the attempts, proposals and flags of every branch."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel

from ...protocol.inbox import Summary
from ..pagination import page
from ..renderer import render, url
from ..site import Here, Site

router = APIRouter()

_PAGE = 25


class Paging(BaseModel):
    """The first row of each list."""

    attempts: int = 0
    waiting: int = 0
    decided: int = 0
    flags: int = 0
    dismissed: bool = False


class Dismissal(BaseModel):
    branch: str
    id: str
    dismissed: bool = True


def _lists(site: Site, paging: Paging) -> dict[str, Any]:
    """A fork inherits proposals, so each is listed once for each status, with the branches on which it has that."""
    groups: dict[tuple[str, str], list[Summary]] = {}
    for row in site.explorer.proposals():
        groups.setdefault((row.id, row.status), []).append(row)
    newest = sorted(groups.values(), key=lambda group: group[0].time)[::-1]
    return {
        "waiting": page([group for group in newest if group[0].status == "pending"], paging.waiting, _PAGE),
        "decided": page([group for group in newest if group[0].status != "pending"], paging.decided, _PAGE),
        "attempts": page(site.explorer.waiting(), paging.attempts, _PAGE),
        "flags": page(site.explorer.flags(dismissed=paging.dismissed), paging.flags, 10),
        "other_flags": len(site.explorer.flags(dismissed=not paging.dismissed)),
        "dismissed": paging.dismissed,
        "frame": site.frame(),
    }


@router.get("/")
def home(site: Here) -> Response:
    return RedirectResponse("/review" if site.frame().pending else "/history", 303)


@router.get("/review")
def inbox(site: Here, paging: Annotated[Paging, Query()]) -> Response:
    return render("review/inbox.html", **_lists(site, paging))


@router.get("/review/lists")
def lists(site: Here, paging: Annotated[Paging, Query()]) -> Response:
    return render("review/lists.html", **_lists(site, paging))


@router.post("/review/dismiss")
def dismiss(site: Here, given: Dismissal) -> dict[str, str]:
    with site.writing() as repository:
        repository.branch(given.branch).dismiss(given.id, undo=not given.dismissed)
    return {"location": url("/review")}
