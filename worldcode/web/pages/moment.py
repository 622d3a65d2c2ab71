"""One commit of the history page: the true state or an agent's view, what happened, and why a value is so."""

import json
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from pydantic import Field

from worldcode_library import commits
from worldcode_library.skills import workshop_in

from ...history import reader, refs, tables
from ...history.metrics import flat
from ...protocol.errors import WorldcodeError
from ...text.differences import source_diff
from ..maps import drawing
from ..pagination import page
from ..place import At, Place
from ..renderer import render
from ..site import Here, Site
from ..syntax import diff_lines
from ..terrain import terrains
from ..trees import Folding, tree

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


def _beside(site: Site, place: Place, branch: str) -> Place:
    """The other branch at the same tick, or at its head if it has not got so far."""
    head = commits.read(site.store, refs.head(site.store, branch))
    is_later = head.tick > place.commit.tick or (head.tick == place.commit.tick and place.commit != place.head)
    name = refs.at_tick(site.store, head.id, place.commit.tick) if is_later else head.id
    return Place(branch, commits.read(site.store, name), head)


def _program_diff(site: Site, old: str, new: str) -> list[Any]:
    before, after = site.repository.source(old), site.repository.source(new)
    return diff_lines(source_diff(before, after), before, after)


def _happened(site: Site, place: Place, looking: Looking) -> dict[str, Any]:
    store, commit, wanted = site.store, place.commit, looking.find.casefold()
    acts, events = site.happenings.of(commit)
    if wanted:
        acts = [pair for pair in acts if wanted in f"{pair[0]['agent']} {pair[0]['action']}".casefold()] or acts
    ruled = [event for event in events if "ruling" in event]
    events = [event for event in events if "ruling" not in event] if ruled else events
    return {
        "rulings": page(ruled, looking.rulings, 5).shaped(
            lambda told: {"agent": told["actor"], **told, **told["ruling"]}
        ),
        "entry": tables.entry(store, commit),
        "actions": page(acts, looking.actions, _PAGE).shaped(lambda pair: tables.action_row(*pair)),
        "events": page(events, looking.events, _PAGE),
    }


def _maps(site: Site, place: Place, looking: Looking, state: Any = None) -> list[dict[str, Any]]:
    if not site.has_part(place.commit, "grid", "tiles"):
        return []
    state = state or site.states.at(place.commit.id)
    workshop = workshop_in(state) if site.has_part(place.commit, "workshop") else None
    artifacts = list(workshop["artifacts"].values()) if workshop else []
    return [drawing(found, artifacts, looking.layer, looking.agent, looking.close) for found in terrains(state)]


def _true_state(site: Site, place: Place, other: Place | None, looking: Looking) -> dict[str, Any]:
    name = place.commit.id
    # The older one is read first, as the newer is then one change away.
    against = site.states.at(other.commit.id if other else place.commit.parent or name)
    state = site.states.at(name)
    maps = _maps(site, place, looking, state)
    drawn = [f"shut:{json.dumps([one['terrain'].name])}" for one in maps if not looking.changed]
    rows = tree(state, against, looking.model_copy(update={"node": drawn + looking.node}), bool(other))
    found = {"rows": rows, "maps": maps, **_happened(site, place, looking)}
    if found["entry"]["kind"] == "patch" and place.commit.parent:
        found["patch"] = _program_diff(site, place.commit.parent, name)
    return found


def _seen(site: Site, place: Place, other: Place | None, looking: Looking, agent: str) -> dict[str, Any]:
    try:
        seen = site.eyes.seen(place.branch, place.commit.id, agent)
        against = site.eyes.seen(other.branch, other.commit.id, agent) if other else seen
    except WorldcodeError as error:  # the agent may not exist yet, and the way back must stay on the page
        return {"error": error}
    folding = looking if other else looking.model_copy(update={"changed": False})
    return {
        "seen": seen,
        "maps": _maps(site, place, looking),
        "rows": tree(seen["view"], against["view"], folding, bool(other)),
        "actions": page([row | {"agent": agent} for row in seen["outcomes"]], looking.actions, _PAGE),
        "events": page(seen["events"], looking.events, _PAGE),
    }


def _metrics(site: Site, place: Place, other: Place) -> list[tuple[str, Any, Any]]:
    """Each metric and key with its value on both sides, or "absent". Those that differ come first."""
    mine, theirs = (flat(reader.section(site.store, at.commit, "metrics", {})) for at in (place, other))
    rows = [(name, mine.get(name, "absent"), theirs.get(name, "absent")) for name in mine | theirs]
    return sorted(rows, key=lambda row: row[1] == row[2])


def moment_of(site: Site, place: Place, looking: Looking) -> dict[str, Any]:
    if looking.agent is not None and looking.mind:
        mind = site.minds.of(place.branch, place.commit, looking.agent, looking.find, looking.memories)
        return {"mind": mind | {"shown": page(mind["shown"], looking.memories, _PAGE)}}
    other = _beside(site, place, looking.beside) if looking.beside else None
    if looking.agent is not None:
        return {"other": other, **_seen(site, place, other, looking, looking.agent)}
    found = {"other": other, **_true_state(site, place, other, looking)}
    if other is not None:
        found["programs"] = _program_diff(site, other.commit.id, place.commit.id)
        found["metrics"] = _metrics(site, place, other)
    return found


@router.get("/moment")
def moment(site: Here, place: At, looking: Annotated[Looking, Query()]) -> Response:
    found = moment_of(site, place, looking)
    return render(f"history/{'mind' if 'mind' in found else 'moment'}.html", place=place, looking=looking, moment=found)


@router.get("/agents")
def agents(site: Here, place: At, named: str = "") -> Response:
    everyone = site.eyes.agents(place.branch, place.commit.id)
    found = [agent for agent in everyone if named.casefold() in agent.casefold()]
    return render("history/agents.html", agents=page(found, 0, 50), has_any=bool(everyone))
