"""Forking, running and pausing, and the pulse by which a page learns that something has changed."""

from typing import Annotated, Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field

from ..place import At, locate
from ..renderer import render, url
from ..site import Here

router = APIRouter()


class OnBranch(BaseModel):
    branch: str


class Running(OnBranch):
    ticks: Annotated[int, Field(ge=1, le=1_000_000_000)]


class Forking(OnBranch):
    at: str
    name: str
    seed: int | None = None


@router.get("/pulse")
def pulse(site: Here, branch: str | None = None) -> dict[str, Any]:
    """It is read from the repository, so it also tells of what other processes do."""
    status = site.player.status(branch or "")  # first, so that a run that has ended is seen with its last commit
    heads, frame = site.explorer.heads(), site.frame()
    found = {"heads": heads, "pending": frame.pending, "stamp": frame.stamp, "asks": frame.asks}
    if branch in heads:
        head = site.explorer.commit(heads[branch])
        found |= {"head": head.id, "tick": head.tick, "done": head.done, "run": status}
    return found


@router.get("/history/trouble")
def trouble(site: Here, place: At) -> Response:
    """Why the last run from the page stopped, if it did not finish; and what any run waits for."""
    error = site.player.error(place.branch, place.head.id)
    return render(
        "history/stopped_run.html", place=place, error=error, waiting=site.repository.branch(place.branch).waiting()
    )


@router.post("/history/run")
def run(site: Here, given: Running) -> dict[str, str]:
    site.player.start(site.branch(given.branch), given.ticks)
    return {}


@router.post("/history/pause")
def pause(site: Here, given: OnBranch) -> dict[str, str]:
    site.player.pause(site.branch(given.branch))
    return {}


@router.post("/history/fork")
def fork(site: Here, given: Forking) -> dict[str, str]:
    start = locate(site, given.branch, given.at).commit.id
    with site.writing() as repository:
        made = repository.branch(given.branch).fork(given.name.strip(), start, seed=given.seed)
    return {"location": url("/history", branch=made.name)}
