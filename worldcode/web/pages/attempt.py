"""An attempt that waits, and a person's ruling on it."""

import json
from contextlib import suppress
from itertools import zip_longest
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from ...protocol.errors import UsageError
from ...protocol.inputs import Fact
from ...text.files import tidy
from ..renderer import go_to
from ..site import CurrentSite

router = APIRouter(prefix="/attempt")


class RulingForm(BaseModel):
    """A person's ruling. Only the fields of its verdict count."""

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


def _fact_value(text: str, is_text_fact: bool) -> bool | float | str:
    """True, false, a number or quoted text; or else the text as it stands. A fact that holds text stays text."""
    with suppress(ValueError, RecursionError):
        value = json.loads(text.lower() if text.lower() in ("true", "false") else text)
        if isinstance(value, str) or (isinstance(value, int | float) and not is_text_fact):
            return value
    return text


def _facts(form: RulingForm, text_facts: set[str]) -> list[Fact]:
    """The facts to set, one for each row of the form that is not empty."""
    facts = []
    for row in zip_longest(form.names, form.values, form.descriptions, form.audiences, fillvalue=""):
        name, text, description, audience = (cell.strip() for cell in row)
        if name and text:
            value = _fact_value(text, name in text_facts)
            facts.append(Fact(name=name, value=value, description=description, audience=_lines(audience) or None))
        elif name or text or description or audience:
            raise UsageError("each fact needs a name and a value", "leave a whole row empty to skip it")
    return facts


@router.get("")
def show(site: CurrentSite, id: str, branch: str | None = None) -> Response:
    moment = site.moment(branch)
    queue = site.branch(moment.branch).waiting()
    attempt = next((attempt for attempt in queue if attempt["id"] == id), None)
    if attempt is None:
        raise UsageError(
            f"no attempt {id[:40]!r} waits on the branch {moment.branch}", "it may have its ruling already"
        )
    return site.render(
        "rulings/attempt.html",
        moment=moment,
        attempt=attempt,
        queue=queue,
        actions=moment.action_signatures(),
        has_facts=moment.has_part("facts"),
        facts=[fact for fact in moment.facts() if fact["status"] != "pruned"],
    )


@router.post("/rule")
def rule(site: CurrentSite, form: RulingForm) -> Response:
    """Give the ruling, and go on to the next attempt that waits."""
    if form.perceived == "some" and not _lines(form.to):
        raise UsageError("nobody else is named to perceive it", "name agents, one a line")
    text_facts = {fact["name"] for fact in site.moment(form.branch).facts() if fact["type"] == "text"}
    facts = _facts(form, text_facts) if form.verdict in ("actions", "facts") else []
    acts = _lines(form.acts) if form.verdict == "actions" else []
    patch = tidy(form.patch) if form.verdict == "patch" and form.patch.strip() else None
    if form.verdict != "deny" and not {"actions": acts, "facts": facts, "patch": patch}[form.verdict]:
        needed = {"actions": "an action", "facts": "a fact", "patch": "a patch"}[form.verdict]
        raise UsageError(f"this verdict needs {needed}", "give one, or deny the attempt")
    to = {"actor": [], "some": _lines(form.to), "everyone": None}[form.perceived]
    text, topic = form.text.strip(), form.topic.strip()
    with site.writing_to(form.branch) as branch:
        branch.rule(form.id, text, acts=acts, facts=facts, patch=patch, to=to, reads=form.reads, topic=topic)
        queue = branch.waiting()
    if queue:
        return go_to("/attempt", branch=form.branch, id=queue[0]["id"])
    return go_to("/history", branch=form.branch)
