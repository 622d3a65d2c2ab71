"""Puts a question to whoever has a role: a model, with a bounded repair; or a pair, whose critic picks the answer."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Generic

from .agent import Agent
from .models import answers
from .models.client import Reply
from .prompt_builder import Part, Prompt, render, template
from .replies import schemas
from .replies.forms import Draft, Form, Instruction, Pick, Unusable, parse
from .replies.repair import Verdict, repair
from .settings import PERSON, Pair, Role

_TRIES = 2


@dataclass(frozen=True)
class Question(Generic[Form]):
    purpose: str
    task: str
    parts: list[Part]
    form: type[Form]
    schema: dict[str, Any]
    standing: str = ""
    check: Callable[[Form, Prompt], None] = lambda reply, prompt: None  # raises Unusable
    sampling: dict[str, Any] = field(default_factory=dict)
    typed: Callable[[str], Any] | None = None  # reads a person's line as a reply; raises Unusable

    def with_parts(self, *more: Part) -> "Question[Form]":
        return replace(self, parts=[*self.parts, *more])


def prompt_for(agent: Agent, question: Question[Form], to_person: bool = False) -> Prompt:
    parts, budget = question.parts, agent.settings.prompt_chars
    return render(agent.name, agent.tick, agent.capsule, question.standing, parts, question.task, budget, to_person)


def _hear(agent: Agent, speaker: str, question: Question[Form], prompt: Prompt) -> Reply:
    client, occasion = agent.resources.client, agent.occasion(question.purpose)
    if speaker != PERSON:
        return client.complete(speaker, prompt.messages, question.schema, occasion, **question.sampling)

    def read(line: str) -> str:
        assert question.typed is not None
        text = json.dumps(question.typed(line))
        question.check(parse(text, question.form), prompt)
        return text

    return client.consult(prompt.messages, lambda: agent.resources.person.ask(agent.name, prompt, read), occasion)


def ask_one(agent: Agent, speaker: str, question: Question[Form]) -> tuple[Form, Prompt]:
    """Raises Unusable if a second try is no better."""
    usable: list[tuple[Form, Prompt]] = []
    heard: list[Reply] = []

    def judge(asked: Question[Form]) -> Verdict:
        prompt = prompt_for(agent, asked, speaker == PERSON)
        reply = _hear(agent, speaker, asked, prompt)
        shown = {"memories": prompt.memories, "cut": prompt.cut}
        agent.note_in_trace("calls", {"purpose": asked.purpose, "request": reply.request, **shown})
        heard.append(reply)
        try:
            if reply.flaw:
                raise Unusable(reply.flaw)
            asked.check(answer := parse(reply.text, asked.form), prompt)
        except Unusable as unusable:
            return Verdict(False, str(unusable))
        usable.append((answer, prompt))
        return Verdict(True, "")

    def object_to(_: object, reason: str) -> Question[Form] | None:
        if answers.kind_of(heard[-1].flaw) == answers.PROMPT_REFUSED:  # a repair holds the same prompt
            return None
        objection = {"your reply": heard[-1].text[:4_000], "what is wrong": reason}
        return question.with_parts(Part("objection", template("invalid"), objection))

    verdict = repair(question, judge, object_to, _TRIES)[-1][1]
    if not verdict.ok:
        raise Unusable(verdict.text)
    return usable[-1]


def _instruct(agent: Agent, guide: str, question: Question[Form]) -> Part:
    parts = [*question.parts, Part("task", "The task:", text=question.task)]
    asked = Question("guide", template("guide"), parts, Instruction, schemas.INSTRUCTION, question.standing)
    return Part("instruction", "Your guide's instruction:", ask_one(agent, guide, asked)[0].instruction)


def _write(agent: Agent, pair: Pair, question: Question[Form]) -> list[tuple[Form, Prompt]]:
    """Each candidate is written in sight of the earlier ones, so that they differ."""
    if pair.guide:
        question = question.with_parts(_instruct(agent, pair.guide, question))
    written: list[tuple[Form, Prompt]] = []
    for number in range(1, pair.candidates + 1):
        earlier = [reply.model_dump(exclude_defaults=True) for reply, _ in written]
        title = template("candidate", number=number, count=pair.candidates)
        try:
            written.append(ask_one(agent, pair.author, question.with_parts(Part("candidates", title, earlier))))
        except Unusable as unusable:
            if not written:
                raise
            agent.note_in_trace("invalid", f"candidate {number}: {unusable}")
    return written


def _typed_pick(line: str) -> dict[str, Any]:
    number, _, why = line.strip().partition(" ")
    if not (number.isascii() and number.isdecimal() and len(number) < 3):
        raise Unusable("begin with a number")
    return {"choice": int(number), "why": why.strip()}


def _candidate(number: int, reply: Form) -> list[Part]:
    name, title = f"candidate {number}", f"Candidate {number}:"
    if isinstance(reply, Draft):
        return [Part(name, title, {"why": reply.why}), Part(f"patch {number}", "Its patch:", text=reply.patch)]
    return [Part(name, title, reply.model_dump(exclude_defaults=True))]


def _criticise(agent: Agent, critic: str, question: Question[Form], written: list[Form]) -> Pick:
    def check(pick: Pick, _: Prompt) -> None:
        if not 0 <= pick.choice <= len(written):
            raise Unusable(f"the choice must be from 0 to {len(written)}")

    parts = [*question.parts, Part("task", "The task:", text=question.task)]
    parts += [part for number, reply in enumerate(written, 1) for part in _candidate(number, reply)]
    task = template("critic_person" if critic == PERSON else "critic", count=len(written))
    asked = Question("critic", task, parts, Pick, schemas.pick(len(written)), question.standing, check)
    return ask_one(agent, critic, replace(asked, typed=_typed_pick))[0]


def _ask_pair(agent: Agent, pair: Pair, question: Question[Form]) -> tuple[Form, Prompt]:
    """If the critic takes none in any round, there is no answer: none is ever picked at random."""
    picked: list[tuple[Form, Prompt]] = []

    def judge(asked: Question[Form]) -> Verdict:
        written = _write(agent, pair, asked)
        pick = _criticise(agent, pair.critic, asked, [reply for reply, _ in written])
        agent.note_in_trace("picks", {"purpose": question.purpose, "of": len(written), **pick.model_dump()})
        picked.extend(written[pick.choice - 1 : pick.choice] if pick.choice else ())
        return Verdict(bool(picked), pick.why)

    def send_back(asked: Question[Form], why: str) -> Question[Form]:
        return asked.with_parts(Part("criticism", "Your critic took none of the last candidates:", {"why": why}))

    verdict = repair(question, judge, send_back, pair.rounds)[-1][1]
    if not verdict.ok:
        raise Unusable(f"the critic took no candidate: {verdict.text[:500]}")
    return picked[0]


def ask(agent: Agent, role: Role, question: Question[Form]) -> tuple[Form, Prompt]:
    """The answer, and the prompt that drew it. Raises Unusable."""
    name = agent.resources.name_for(role)
    pair = agent.resources.pairs.get(name)
    return ask_one(agent, name, question) if pair is None else _ask_pair(agent, pair, question)
