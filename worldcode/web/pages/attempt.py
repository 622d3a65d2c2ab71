"""An attempt that waits, and a person's ruling on it."""

import json
from contextlib import suppress
from itertools import zip_longest
from typing import Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from ...protocol.errors import UsageError
from ...text.files import tidy
from ..place import locate
from ..renderer import render, url
from ..site import Here

router = APIRouter(prefix="/attempt")


class Ruling(BaseModel):
    """The whole form. Only the fields of its verdict count."""

    branch: str
    id: str
    verdict: Literal["actions", "facts", "deny", "patch"]
    text: str
    acts: str = ""
    patch: str = ""
    names: list[str] = []  # these four are the columns of the facts to set
    values: list[str] = []
    descriptions: list[str] = []
    audiences: list[str] = []
    reads: list[str] = []
    perceived: Literal["actor", "some", "everyone"] = "actor"
    to: str = ""
    topic: str = ""


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _fact(name: str, text: str, description: str, audience: str, types: dict[str, str]) -> dict[str, Any]:
    """A value is true, false, a number or quoted text; or else it is text as it stands."""
    value: Any = text
    with suppress(ValueError, RecursionError):
        read = json.loads(text.lower() if text.lower() in ("true", "false") else text)
        value = read if type(read) in ((str,) if types.get(name) == "text" else (bool, int, float, str)) else text
    if not (name and text):
        raise UsageError("each fact needs a name and a value", "leave a whole row empty to skip it")
    return {"name": name, "value": value, "description": description, "audience": _lines(audience) or None}


def _substance(given: Ruling, types: dict[str, str]) -> dict[str, Any]:
    columns = given.names, given.values, given.descriptions, given.audiences
    rows = [[cell.strip() for cell in row] for row in zip_longest(*columns, fillvalue="")]
    found: dict[str, Any] = {}
    if given.verdict in ("actions", "facts"):
        found["facts"] = [_fact(a, b, c, d, types) for a, b, c, d in rows if a or b or c or d]
    if given.verdict == "actions":
        found["acts"] = _lines(given.acts)
    if given.verdict == "patch":
        found["patch"] = tidy(given.patch) if given.patch.strip() else ""
    needed = {"actions": ("acts", "an action"), "facts": ("facts", "a fact"), "patch": ("patch", "a patch")}
    if given.verdict != "deny" and not found[needed[given.verdict][0]]:
        raise UsageError(f"this verdict needs {needed[given.verdict][1]}", "give one, or deny the attempt")
    return found


@router.get("")
def show(site: Here, id: str, branch: str | None = None) -> Response:
    place = locate(site, branch)
    queue = site.repository.branch(place.branch).waiting()
    found = next((attempt for attempt in queue if attempt["id"] == id), None)
    if found is None:
        raise UsageError(f"no attempt {id[:40]!r} waits on the branch {place.branch}", "it may have its ruling already")
    shown = {
        "attempt": found,
        "queue": queue,
        "actions": place.action_signatures(),
        "has_facts": place.has_part("facts"),
    }
    live = [fact for fact in place.facts() if fact["status"] != "pruned"]
    return render("rulings/attempt.html", frame=site.frame(), place=place, facts=live, **shown)


@router.post("/rule")
def rule(site: Here, given: Ruling) -> dict[str, str]:
    if given.perceived == "some" and not _lines(given.to):
        raise UsageError("nobody else is named to perceive it", "name agents, one a line")
    known = locate(site, given.branch).facts()
    substance = _substance(given, {fact["name"]: fact["type"] for fact in known})
    to = {"actor": [], "some": _lines(given.to), "everyone": None}[given.perceived]
    with site.writing() as repository:
        branch = repository.branch(given.branch)
        branch.rule(given.id, given.text.strip(), to=to, reads=given.reads, topic=given.topic.strip(), **substance)
        left = branch.waiting()
    onward = url("/attempt", branch=given.branch, id=left[0]["id"]) if left else url("/history", branch=given.branch)
    return {"location": onward}
