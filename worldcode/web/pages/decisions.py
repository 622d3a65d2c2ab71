"""Approving, rejecting and gating again. Each answers with the address to go on to."""

from fastapi import APIRouter
from pydantic import BaseModel

from ...protocol.errors import UsageError
from ..renderer import url
from ..site import Here

router = APIRouter(prefix="/proposal")


class Named(BaseModel):
    branch: str
    id: str

    def onward(self) -> dict[str, str]:
        return {"location": url("/proposal", branch=self.branch, id=self.id)}


class Decision(Named):
    why: str = ""


class Approval(Decision):
    revision: str


@router.post("/approve")
def approve(site: Here, given: Approval) -> dict[str, str]:
    with site.writing() as repository:
        repository.branch(given.branch).proposal(given.id).approve(given.why, revision=given.revision)
    return given.onward()


@router.post("/reject")
def reject(site: Here, given: Decision) -> dict[str, str]:
    if not given.why.strip():
        raise UsageError("a rejection needs a reason", "say in the comment what should change")
    with site.writing() as repository:
        repository.branch(given.branch).proposal(given.id).reject(given.why)
    return given.onward()


@router.post("/regate")
def regate(site: Here, given: Named) -> dict[str, str]:
    with site.writing() as repository:
        repository.branch(given.branch).proposal(given.id).regate()
    return given.onward()
