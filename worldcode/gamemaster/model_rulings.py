"""A model as game master: it rules on one attempt, from the true state and its own memory."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from worldcode_vm.characters import with_stand_ins

from ..minds.agent import Agent
from ..minds.prompt_builder import Part, Prompt, fill_template
from ..minds.questions import Question, ask
from ..minds.replies import schemas
from ..minds.replies.forms import Intent, ReplyForm, Unusable
from ..minds.replies.schemas import list_of, object_of, text_of
from ..minds.steps import recall
from ..protocol.descriptions import DefinitionDescription, Records
from ..protocol.requests.gamemaster import Attempt, Briefing
from ..protocol.rulings import EVERYONE, flaw_in, verdict_of

_REVIVABLE, _MOST_EVENTS, _LATEST = 5, 20, 5
Rehearse = Callable[[dict[str, Any]], str | None]  # gives what is wrong with a ruling
template = partial(fill_template, __package__)


class NewFact(ReplyForm):
    name: str
    value: bool | int | float | str
    description: str = ""
    audience: list[str] | None = None


class Judgement(ReplyForm):
    topic: str = ""
    verdict: Literal["actions", "facts", "deny", "patch"]
    reads: list[str] = []
    actions: list[Intent] = []
    facts: list[NewFact] = []
    text: str
    perceived_by: list[str] = []


def _schema(actions: list[DefinitionDescription], records: Records, verdicts: list[str]) -> dict[str, Any]:
    names = list_of(text_of(100), 20)
    value = {"anyOf": [{"type": "boolean"}, {"type": "number"}, text_of(300)]}
    fact = object_of({"name": text_of(40), "value": value, "description": text_of(300), "audience": names})
    calls = [object_of(schemas.call(action, records)) for action in actions]
    return schemas.named(
        "ruling",
        {
            "topic": text_of(40),
            "reads": list_of(text_of(40), 8),
            "verdict": {"type": "string", "enum": verdicts},
            **({"actions": list_of({"anyOf": calls}, 4)} if calls else {}),
            **({"facts": list_of(fact, 4)} if "facts" in verdicts else {}),
            "text": text_of(500),
            "perceived_by": names,
        },
    )


def words_in(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]{3,}", with_stand_ins(text.casefold())))


def _fact_parts(facts: dict[str, Any] | None, attempt: str) -> list[Part]:
    """All the live facts, whose number is capped, and the few pruned ones that bear most on the attempt."""
    if facts is None:
        return []

    def line(name: str, fact: dict[str, Any]) -> dict[str, Any]:
        audience = {} if fact["audience"] is None else {"audience": fact["audience"]}
        return {"name": name, "value": fact["value"], "description": fact["description"], **audience}

    def ranked(found: dict[str, Any], least: int) -> list[dict[str, Any]]:
        """The most needed first, as a prompt that is too long loses the end of a list."""
        ranks = {name: (len(asked & words_in(f"{name} {f['description']}")), f["used"]) for name, f in found.items()}
        names = [name for name in found if ranks[name][0] >= least and not found[name]["is_field"]]
        return [line(name, found[name]) for name in sorted(names, key=ranks.__getitem__, reverse=True)]

    asked = words_in(attempt)
    return [
        Part("facts", f"The facts ({len(facts['live'])} of at most {facts['most']}):", ranked(facts["live"], 0)),
        Part("pruned", "Pruned facts, which a read revives:", ranked(facts["pruned"], 1)[:_REVIVABLE]),
    ]


def _as_input(agent: str, reply: Judgement) -> dict[str, Any]:
    applies = reply.verdict in ("actions", "facts")
    acts = [{"action": found.action, "args": found.args} for found in reply.actions if applies]
    facts = [found.model_dump() for found in reply.facts if applies]
    if applies and not (acts or facts):
        raise Unusable(f"the verdict is {reply.verdict}, and there are none")
    verdict = verdict_of(acts, facts, reply.verdict == "patch")
    details = {"topic": reply.topic.strip().casefold()[:40], "acts": acts, "facts": facts, "reads": reply.reads[:20]}
    ruling: dict[str, Any] = {"kind": "ruling", "agent": agent, "by": "model", "verdict": verdict, "text": reply.text}
    ruling["to"] = None if EVERYONE in reply.perceived_by else list(dict.fromkeys(reply.perceived_by))
    ruling |= {key: value for key, value in details.items() if value}
    if flaw := flaw_in(ruling):
        raise Unusable(flaw)
    return ruling


def question(master: Agent, attempt: Attempt, briefing: Briefing) -> Question[Judgement]:
    actor, description = briefing["actors"][attempt["agent"]], master.surroundings.description
    actions = [d for d in description["definitions"] if d["role"] == "action" and d["name"] in actor["actions"]]
    open_to_it = {"actions": actions, "facts": briefing["facts"], "deny": True, "patch": master.resources.patch_tries}
    verdicts = [verdict for verdict, is_open in open_to_it.items() if is_open]
    listing = "\n".join(schemas.describe(action, description["records"]) for action in actions) or "(none)"
    parts = [
        *recall.retrieve(master, attempt["text"], max(len(master.memories.ever) - _LATEST, 0)),
        Part("state", "The true state, with its secrets:", briefing["state"]),
        *_fact_parts(briefing["facts"], attempt["text"]),
        Part("agents", "The agents:", briefing["agents"][:100]),
        Part("events", "The last tick's events:", briefing["events"][-_MOST_EVENTS:]),
        Part("topics", "The topics of your recent rulings:", list(master.state.streaks)),
        Part("brief", "What the one who attempts it was told to do:", actor["brief"]),
        Part("view", "What the one who attempts it sees:", actor["view"]),
        Part("attempt", "The attempt:", attempt),  # not in the task, which is never cut, and so could pause the run
    ]
    ways = "\n".join(template(f"verdict_{verdict}") for verdict in verdicts)
    task = template("rule", ways=ways)
    schema = _schema(actions, description["records"], verdicts)
    return Question("rule", task, parts, Judgement, schema, template("game_master", actions=listing))


def judge(master: Agent, attempt: Attempt, briefing: Briefing, rehearse: Rehearse) -> dict[str, Any] | None:
    """A ruling that would fail is sent back once. If the second is no better, that is recorded and there is none."""
    asked = question(master, attempt, briefing)
    verdicts = asked.schema["schema"]["properties"]["verdict"]["enum"]

    def check(reply: Judgement, _: Prompt) -> None:
        if reply.verdict not in verdicts:
            raise Unusable(f"the verdict must be one of {', '.join(verdicts)}")
        if flaw := rehearse(_as_input(attempt["agent"], reply)):
            raise Unusable(f"it cannot be applied: {flaw}")

    try:
        return _as_input(attempt["agent"], ask(master, "rule", replace(asked, check=check))[0])
    except Unusable as unusable:
        master.record_invalid(str(unusable))
        return None
