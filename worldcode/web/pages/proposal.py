"""One proposal: its diff and the gate's report, then its counterexample or its impact, which take longer."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response

from ...api.proposal import Proposal
from ...protocol.inbox import Summary
from ...protocol.uncounted import Uncounted
from ...text import metric_tables
from .. import charts as series
from ..renderer import render
from ..site import Here, Site
from ..source_lines import diff_lines, listing
from ..value_tree import Folding, tree

router = APIRouter(prefix="/proposal")

_ATTEMPTS = 8
_MOST_ROWS = 48  # of metrics


def _find(site: Here, id: str, branch: str | None = None) -> Proposal:
    return site.repository.branch(site.branch(branch)).proposal(id)


Found = Annotated[Proposal, Depends(_find)]


class Stepping(Folding):
    step: int = 0


def _neighbours(site: Site, proposal: Proposal) -> dict[str, list[Summary]]:
    """The author's earlier attempts on this branch, newest first; and this proposal on the other branches."""
    everywhere, branch = site.explorer.proposals(), proposal.branch.name
    rows = [row for row in everywhere if row.branch == branch]
    at = next(index for index, row in enumerate(rows) if row.id == proposal.id)
    earlier = [row for row in rows[:at] if (row.author, row.is_agent) == (rows[at].author, rows[at].is_agent)]
    return {
        "earlier": earlier[::-1][:_ATTEMPTS],
        "elsewhere": [row for row in everywhere if row.id == proposal.id and row.branch != branch],
    }


@router.get("")
def show(site: Here, proposal: Found) -> Response:
    record = proposal.to_json()
    never_ran = {line["code"] for stage in proposal.stages for line in stage.get("lines", ())}
    before = site.repository.source(record["gated_at"])
    return render(
        "review/proposal.html",
        frame=site.frame(),
        proposal=record,
        revision=proposal.revision,
        stale=proposal.stale,
        tick=site.explorer.commit(record["gated_at"]).tick,
        diff=diff_lines(proposal.diff, before, record["source"], never_ran),
        text=[] if proposal.diff or record["migration"] else listing(record["text"][:200_000]),
        migration=listing(record["migration"].partition("\n")[2]) if record["migration"] else [],
        may_approve=proposal.may_approve,
        **_neighbours(site, proposal),
    )


@router.get("/counterexample")
def counterexample(site: Here, proposal: Found, stepping: Annotated[Stepping, Query()]) -> Response:
    played = site.explorer.reenact(proposal)
    step = max(0, min(stepping.step, len(played.scenes) - 1))
    folding = stepping if step else stepping.model_copy(update={"changed": False})
    rows = tree(played.state(step), played.state(max(0, step - 1)), folding)
    return render("review/counterexample.html", played=played, step=step, rows=rows, found=proposal.counterexample)


@router.get("/impact")
def impact(site: Here, proposal: Found) -> Response:
    found = site.explorer.impact(proposal)
    arms = {
        name: dict(enumerate(map(series.point, found["series"][name]), found["tick"] + 1))
        for name in ("with", "without")
    }
    adds_action = any((row["change"], row["role"]) == ("added", "action") for row in proposal.to_json()["definitions"])
    charts = series.charts(arms, {"with": 0, "without": 1})
    names, more = metric_tables.shortlist(found["metrics"], _MOST_ROWS)
    rows = [(row, metric_tables.note(row, "without", "with")) for row in found["metrics"] if row["metric"] in names]
    uncounted = {arm: Uncounted(**counts).describe() for arm, counts in found["uncounted"].items()}
    shown = {"charts": charts, "rows": rows, "more": more, "uncounted": uncounted, "adds_action": adds_action}
    return render("review/impact.html", impact=found, **shown)
