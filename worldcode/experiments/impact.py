"""What a proposal would do: to the next ticks, and to the ticks that have already run."""

from typing import Any

from worldcode_library import commits
from worldcode_library.store import Store

from ..engine.programs import assemble
from ..engine.worker import Worker
from ..gate.reports import patch_input
from ..history import reader, refs
from ..history.writer import check_out, position
from ..proposals import proposal_log
from ..proposals.workflow import PatchRules
from ..protocol.errors import HistoryError
from ..protocol.gate_reports import Report
from ..protocol.side_records import Draft
from .side_by_side import Arm, compare

_AGENT_STEPS = 60_000  # for each arm by default, so that a review of a large world still opens in seconds
_TICKS, _SEEDS = 30, 5


def patch_arm(store: Store, start: str, draft: Draft, report: Report) -> Arm:
    patch = patch_input(draft["id"], draft["author"], draft["why"], "", report["migration"], draft["amend"])
    return Arm([patch], assemble(report["source"], base=reader.program_at(store, start)))


def require_fit(store: Store, start: str, proposal: proposal_log.Proposal, arm: str) -> None:
    """A proposal holds a whole program, so on any other than its own base it would undo or redo other patches."""
    lead = f"the proposal {proposal['id']} of the arm {arm}"
    if not proposal["ok"]:
        raise HistoryError(f"{lead} was refused by the gate")
    if commits.read(store, proposal["gated_at"]).program != commits.read(store, start).program:
        raise HistoryError(
            f"{lead} was gated on another program", f"start there, with at={proposal['gated_at'][:12]!r}"
        )


def impact(
    store: Store,
    branch: str,
    rules: PatchRules,
    proposal: proposal_log.Proposal,
    ticks: int | None,
    seeds: int | None,
    series: bool = False,
) -> dict[str, Any]:
    head, gated = refs.head(store, branch), commits.read(store, proposal["gated_at"])
    is_current = proposal["status"] in proposal_log.OPEN and commits.read(store, head).program == gated.program
    start = head if is_current else gated.id
    arms = {"without": Arm(), "with": patch_arm(store, start, proposal, proposal)}
    with Worker(rules.allowance) as worker:
        engine = check_out(store, worker, start)
        affordable = max(1, _AGENT_STEPS // max(1, len(engine.agents()), len(engine.dump()) // 200))
        longest = max([found.get("every", 1) for found in engine.loaded.definitions("rule")], default=1)
        engine.close()
        ticks = ticks or max(min(_TICKS, affordable), min(longest, 2 * affordable))
        seeds = seeds or max(1, min(_SEEDS, affordable // ticks))
        own = position(store, start)["standing"]["seed"]
        others = [seed for seed in range(1, seeds + 1) if seed != own][: seeds - 1]
        ahead = compare(store, worker, start, arms, [None, *others], ticks, rules.minds, series=series)
        return {**ahead.pop("arms")["with"], **ahead, "past": _past(store, worker, start, arms, max(affordable, ticks))}


def _past(store: Store, worker: Worker, end: str, arms: dict[str, Arm], most: int) -> dict[str, Any]:
    """Plays the recorded inputs again with the patch in place, from as far back as the present program goes."""
    last = commits.read(store, end)
    recent = list(reader.walk(store, end, max(0, last.tick - most)))
    first = max((at + 1 for at, commit in enumerate(recent) if commit.program != last.program), default=0)
    start, recorded, early = recent[first], {}, []  # a tick's steps are those between ticks before it, then its own
    for commit in recent[first + 1 :]:
        early.append(reader.section(store, commit, "inputs", []))
        if commit.tick > start.tick and commit.tick not in recorded:
            recorded[commit.tick], early = early, []
    result = compare(store, worker, start.id, arms, [None], len(recorded), [], recorded, until_divergence=True)
    return {"from": start.tick, "to": last.tick, "divergence": result["arms"]["with"]["divergence"]}
