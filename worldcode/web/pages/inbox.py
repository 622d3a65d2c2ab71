"""The inbox: the proposals of every branch."""

from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from ..paging import page
from ..rendering import render
from ..site import Here, Site
from ..summaries import Summary

router = APIRouter()

_PAGE = 25


def _lists(site: Site, waiting: int, decided: int) -> dict[str, Any]:
    """A fork inherits proposals, so each is listed once for each status, with the branches on which it has that."""
    groups: dict[tuple[str, str], list[Summary]] = {}
    for row in site.summaries.all():
        groups.setdefault((row.id, row.status), []).append(row)
    newest = sorted(groups.values(), key=lambda group: group[0].time)[::-1]
    return {
        "waiting": page([group for group in newest if group[0].status == "pending"], waiting, _PAGE),
        "decided": page([group for group in newest if group[0].status != "pending"], decided, _PAGE),
        "frame": site.frame(),
    }


@router.get("/")
def home(site: Here) -> Response:
    return RedirectResponse("/review" if site.frame().pending else "/history", 303)


@router.get("/review")
def inbox(site: Here, waiting: int = 0, decided: int = 0) -> Response:
    return render("review/inbox.html", **_lists(site, waiting, decided))


@router.get("/review/lists")
def lists(site: Here, waiting: int = 0, decided: int = 0) -> Response:
    return render("review/lists.html", **_lists(site, waiting, decided))
