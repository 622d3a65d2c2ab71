"""The forms that approve a proposal, reject it or gate it again. Each leads back to its page."""

from fastapi import APIRouter, Response
from pydantic import BaseModel

from ...protocol.errors import UsageError
from ..renderer import go_to
from ..site import CurrentSite

router = APIRouter(prefix="/proposal")


class ProposalForm(BaseModel):
    branch: str
    id: str

    def go_back(self) -> Response:
        return go_to("/proposal", branch=self.branch, id=self.id)


class DecisionForm(ProposalForm):
    why: str = ""


class ApprovalForm(DecisionForm):
    revision: str


@router.post("/approve")
def approve(site: CurrentSite, form: ApprovalForm) -> Response:
    with site.writing_to(form.branch) as branch:
        branch.proposal(form.id).approve(form.why, revision=form.revision)
    return form.go_back()


@router.post("/reject")
def reject(site: CurrentSite, form: DecisionForm) -> Response:
    if not form.why.strip():
        raise UsageError("a rejection needs a reason", "say in the comment what should change")
    with site.writing_to(form.branch) as branch:
        branch.proposal(form.id).reject(form.why)
    return form.go_back()


@router.post("/regate")
def regate(site: CurrentSite, form: ProposalForm) -> Response:
    with site.writing_to(form.branch) as branch:
        branch.proposal(form.id).regate()
    return form.go_back()
