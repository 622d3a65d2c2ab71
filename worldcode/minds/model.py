"""An agent played by a model. It picks typed actions from its view, and may propose patches."""

import json
from collections.abc import Callable
from functools import cache, partial
from importlib.resources import files
from string import Template
from typing import Any, NamedTuple, TypeVar

from pydantic import BaseModel, ValidationError, model_validator

from ..wire import inputs
from . import schemas
from .client import Client
from .mind import Choice, Situation
from .repair import Verdict, repair

_RECENT_TICKS, _MOST_EVENTS = 6, 30
_REPLY_TRIES = 2

Form = TypeVar("Form", bound=BaseModel)


class Call(BaseModel):
    action: str
    args: dict[str, Any] | None = None


class Decision(BaseModel):
    choice: Call
    also: list[Call] | None = None

    @model_validator(mode="before")
    @classmethod
    def _unwrapped(cls, reply: Any) -> Any:
        """A server that ignores the schema often gives the call alone."""
        return {"choice": reply} if isinstance(reply, dict) and "action" in reply else reply


class Draft(BaseModel):
    why: str
    patch: str


class Proposing(NamedTuple):
    """What an agent that may propose is given."""

    source: Callable[[], str]
    # (agent, patch, why) gives the verdict and the proposal's id.
    submit: Callable[[str, str, str], tuple[Verdict, str]]
    tries: int
    may_change: list[str] | None


class Unusable(Exception):
    pass


@cache
def _template(name: str) -> Template:
    return Template(files(__package__).joinpath("prompts", f"{name}.txt").read_text(encoding="utf-8").rstrip())


def _say(role: str, prompt: str, **values: Any) -> dict[str, str]:
    return {"role": role, "content": _template(prompt).substitute(values)}


def _quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "backslashreplace").decode()


def _parse(text: str, form: type[Form]) -> Form:
    try:
        value = json.JSONDecoder().raw_decode(text, text.index("{", text.find("</think>") + 1))[0]
        if inputs.is_too_deep(value):
            raise Unusable("it is nested too deeply")
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()  # no NaN, and no half of a surrogate pair
        return form.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        raise Unusable(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (ValueError, RecursionError):
        raise Unusable("it is not valid JSON") from None


def _recent(memory: Any, seen: dict[str, Any]) -> list[Any]:
    """The last few ticks in which the agent did or heard something."""
    events = seen["events"]
    news = {"did": seen["outcomes"], "heard": events[-_MOST_EVENTS:], "events_left_out": len(events[:-_MOST_EVENTS])}
    news = {key: value for key, value in news.items() if value}
    earlier = memory if isinstance(memory, list) else []  # another kind of mind may have played it until now
    latest = [{"tick": seen["tick"] - 1, **news}] if news else []
    return (earlier + latest)[-_RECENT_TICKS:]


class ModelMind:
    def __init__(self, client: Client, proposing: Proposing | None) -> None:
        self.client, self.proposing = client, proposing

    def _ask(self, situation: Situation, messages: list[Any], schema: Any, form: type[Form], names: Any = None) -> Form:
        """Adds the reply to `messages`. Raises Unusable if a second try is no better."""
        seen = situation.observation
        occasion = {"commit": situation.commit, "tick": seen["tick"], "agent": seen["agent"]}
        parsed: list[Form] = []

        def judge(_: object) -> Verdict:
            reply = self.client.ask(list(messages), schema, occasion)
            messages.append({"role": "assistant", "content": reply.text[:20_000]})
            try:
                if reply.flaw:
                    raise Unusable(reply.flaw)
                parsed.append(found := _parse(reply.text, form))
                if isinstance(found, Decision) and found.choice.action not in names:
                    raise Unusable(f"the action must be one of {', '.join(names)}")
            except Unusable as unusable:
                return Verdict(False, str(unusable))
            return Verdict(True, "")

        def object_to(_: object, reason: str) -> bool:
            messages.append(_say("user", "invalid", reason=reason))
            return True

        verdict = repair(True, judge, object_to, _REPLY_TRIES)[-1][1]
        if not verdict.ok:
            raise Unusable(verdict.text)
        return parsed[-1]

    def choose(self, situation: Situation) -> Choice:
        seen, program = situation.observation, situation.description
        agent, records = seen["agent"], program["records"]
        recent = _recent(situation.memory, seen)
        offered = [
            found for found in program["definitions"] if found["role"] == "action" and found["name"] in seen["actions"]
        ]
        if not offered:
            return Choice([], recent)
        offered += schemas.built_in(self.proposing is not None)
        listing = "\n".join(schemas.describe(action, records) for action in offered)
        free = ', "also": [<free actions, in the same form>]' * any(action.get("free") for action in offered)
        messages = [
            _say("system", "system", agent=agent, brief=seen["brief"], actions=listing, free=free),
            _say("user", "turn", tick=seen["tick"], recent=_quoted(recent), view=_quoted(seen["view"])),
        ]
        try:
            names = [action["name"] for action in offered]
            decision = self._ask(situation, messages, schemas.choice_schema(offered, records), Decision, names)
        except Unusable as unusable:
            return Choice([_invalid(agent, unusable)], recent)
        calls, built_in = [*(decision.also or ()), decision.choice], (schemas.IDLE, schemas.PROPOSE)
        acts = [inputs.act(agent, call.action, call.args) for call in calls if call.action not in built_in]
        choice = Choice(acts, recent)
        if decision.choice.action == schemas.PROPOSE:
            return choice._replace(then=partial(self._propose, situation, messages, choice))
        return choice

    def _propose(self, situation: Situation, messages: list[Any], choice: Choice) -> Choice:
        assert self.proposing is not None
        proposing, agent = self.proposing, situation.observation["agent"]
        told: list[Any] = []

        def write(message: dict[str, str]) -> Draft | None:
            messages.append(message)
            try:
                draft = self._ask(situation, messages, schemas.PATCH_SCHEMA, Draft)
            except Unusable as unusable:
                told.append(_invalid(agent, unusable))
                return None
            return draft if draft.patch.strip() else None

        def judge(draft: Draft) -> Verdict:
            verdict, proposal = proposing.submit(agent, draft.patch, draft.why)
            status = "pending" if verdict.ok else "refused"
            told.append(
                {"kind": "feedback", "agent": agent, "status": status, "text": verdict.text, **draft.model_dump()}
            )
            told[-1] |= {"proposal": proposal} if verdict.ok else {}
            return verdict

        limits = "" if proposing.may_change is None else f"\nYou may change only: {', '.join(proposing.may_change)}."
        first = write(_say("user", "patch", source=proposing.source(), limits=limits))
        if first is not None:
            repair(first, judge, lambda _, feedback: write(_say("user", "mend", feedback=feedback)), proposing.tries)
        notes = [
            {"tick": situation.observation["tick"], "proposed": last.get("why"), "gate": last["status"]}
            for last in told[-1:]
        ]
        return Choice(choice.inputs + told, choice.memory + notes)


def _invalid(agent: str, unusable: Unusable) -> inputs.Feedback:
    return {"kind": "feedback", "agent": agent, "status": "invalid", "text": str(unusable)}
