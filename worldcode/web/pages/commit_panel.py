"""One commit of the history page: the true state or an agent's view, what happened, and why a value is so."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import Field

from ...api.moment import Moment
from ...protocol.errors import WorldcodeError
from ...text.differences import source_diff
from ..maps import drawing
from ..pagination import page
from ..place import At
from ..renderer import render
from ..site import Here, Site
from ..source_lines import diff_lines
from ..terrain import terrains
from ..value_tree import Folding, tree

router = APIRouter(prefix="/history")

_PAGE = 20


class Looking(Folding):
    agent: str | None = None
    beside: str | None = None  # a branch to compare with
    actions: int = 0  # the first row of each list
    events: int = 0
    rulings: int = 0
    memories: int = 0
    mind: bool = False  # the agent's, in place of its view
    call: Annotated[int, Field(ge=0)] = 0  # which of its prompts
    layer: str | None = None
    close: str | None = None  # only the part of the map around this site, or around the agent


def _beside(site: Site, place: Moment, branch: str) -> Moment:
    """The other branch at the same tick, or at its head if it has not got so far."""
    other = site.explorer.moment(branch)
    is_later = other.head.tick > place.commit.tick or (
        other.head.tick == place.commit.tick and place.commit != place.head
    )
    return site.explorer.moment(branch, place.commit.tick) if is_later else other


def _program_diff(site: Site, old: str, new: str) -> list[Any]:
    before, after = site.repository.source(old), site.repository.source(new)
    return diff_lines(source_diff(before, after), before, after)


def _happened(place: Moment, looking: Looking) -> dict[str, Any]:
    events = place.events()
    ruled = [event for event in events if "ruling" in event]
    events = [event for event in events if "ruling" not in event] if ruled else events
    return {
        "rulings": page(ruled, looking.rulings, 5).shaped(
            lambda told: {"agent": told["actor"], **told, **told["ruling"]}
        ),
        "entry": place.log_entry(),
        "actions": page(place.actions(looking.find) or place.actions(), looking.actions, _PAGE),
        "events": page(events, looking.events, _PAGE),
    }


def _maps(place: Moment, looking: Looking) -> list[dict[str, Any]]:
    if not place.has_part("grid", "tiles"):
        return []
    artifacts = list(place.artifacts().values())
    return [
        drawing(terrain, artifacts, looking.layer, looking.agent, looking.close) for terrain in terrains(place.state())
    ]


def _true_state(site: Site, place: Moment, other: Moment | None, looking: Looking) -> dict[str, Any]:
    name = place.commit.id
    # The older one is read first, as the newer is then one change away.
    against = (other or place.previous()).state()
    state = place.state()
    maps = _maps(place, looking)
    drawn = [f"shut:{json.dumps([one['terrain'].name])}" for one in maps if not looking.changed]
    rows = tree(state, against, looking.model_copy(update={"node": drawn + looking.node}), bool(other))
    found = {"rows": rows, "maps": maps, **_happened(place, looking)}
    if found["entry"]["kind"] == "patch" and place.commit.parent:
        found["patch"] = _program_diff(site, place.commit.parent, name)
    return found


def _seen(place: Moment, other: Moment | None, looking: Looking, agent: str) -> dict[str, Any]:
    try:
        seen = place.observation(agent)
        against = other.observation(agent) if other else seen
    except WorldcodeError as error:  # the agent may not exist yet, and the way back must stay on the page
        return {"error": error}
    folding = looking if other else looking.model_copy(update={"changed": False})
    return {
        "seen": seen,
        "maps": _maps(place, looking),
        "rows": tree(seen["view"], against["view"], folding, bool(other)),
        "actions": page([row | {"agent": agent} for row in seen["outcomes"]], looking.actions, _PAGE),
        "events": page(seen["events"], looking.events, _PAGE),
    }


def _metrics(place: Moment, other: Moment) -> list[tuple[str, Any, Any]]:
    """Each metric and key with its value on both sides, or "absent". Those that differ come first."""
    mine, theirs = place.metrics(), other.metrics()
    rows = [(name, mine.get(name, "absent"), theirs.get(name, "absent")) for name in mine | theirs]
    return sorted(rows, key=lambda row: row[1] == row[2])


def _mind(place: Moment, looking: Looking, agent: str) -> dict[str, Any]:
    """The agent's mind, with a page of the memories that have the words looked for as `shown`."""
    mind = place.mind(agent)
    words = looking.find.casefold()
    rows = [
        row for row in mind.get("memories", ()) if words in (row["id"], row["kind"]) or words in row["text"].casefold()
    ]
    return {**mind, "shown": page(rows, looking.memories, _PAGE)}


def moment_of(site: Site, place: Moment, looking: Looking) -> dict[str, Any]:
    if looking.agent is not None and looking.mind:
        return {"mind": _mind(place, looking, looking.agent)}
    other = _beside(site, place, looking.beside) if looking.beside else None
    if looking.agent is not None:
        return {"other": other, **_seen(place, other, looking, looking.agent)}
    found = {"other": other, **_true_state(site, place, other, looking)}
    if other is not None:
        found["programs"] = _program_diff(site, other.commit.id, place.commit.id)
        found["metrics"] = _metrics(place, other)
    return found


@router.get("/moment")
def moment(site: Here, place: At, looking: Annotated[Looking, Query()]) -> Response:
    found = moment_of(site, place, looking)
    return render(f"history/{'mind' if 'mind' in found else 'commit_panel'}.html", place=place, looking=looking, moment=found)


@router.get("/agents")
def agents(place: At, named: str = "") -> Response:
    everyone = place.agents()
    found = [agent for agent in everyone if named.casefold() in agent.casefold()]
    return render("history/agents.html", agents=page(found, 0, 50), has_any=bool(everyone))
