"""Puts a question to whoever has a role: a model, with a bounded repair; or a pair, whose critic picks the answer."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic

from ..protocol.descriptions import DefinitionDescription
from .agent import Agent
from .models import answers
from .models.client import Reply
from .models.requests import Sampling
from .prompt_builder import Layout, Part, Prompt, lay_out, template
from .replies import schemas
from .replies.forms import Draft, Form, Instruction, Pick, Unusable, parse
from .replies.repair import Verdict, repair
from .replies.schemas import NamedSchema
from .settings import PERSON, Pair, Role
from .templates.turn_prompt import from_template

_TRIES = 2
TURN = "plan"  # the purpose of the question in which an agent chooses its acts, in any loop


@dataclass(frozen=True)
class Question(Generic[Form]):
    """What an agent asks of a model or a person, and the form that the answer must take."""

    purpose: str  # such as "plan"; it is stored with the exchange
    task: str  # the end of the prompt, which is never cut
    parts: list[Part]
    form: type[Form]
    schema: NamedSchema
    standing: str = ""  # text for the system message, such as the list of actions
    check: Callable[[Form, Prompt], None] = lambda reply, prompt: None  # raises Unusable
    sampling: Sampling = field(default_factory=Sampling)
    typed: Callable[[str], Any] | None = None  # reads a person's line as a reply; raises Unusable
    instructions: str = ""  # the part of the task that is the same for all agents, and so comes before `standing`
    reference: str = ""  # of the world language, if the answer is code
    offered: Sequence[DefinitionDescription] | None = None  # set for a turn's question, which a template may word
    prompt: Prompt | None = None  # for a model, if it was rendered ahead of the asking

    @property
    def whole_task(self) -> Part:
        """The task, as a pair's guide and critic are told of it."""
        return Part("task", "The task:", text=f"{self.instructions}\n\n{self.task}".strip())

    def with_parts(self, *parts: Part) -> "Question[Form]":
        return replace(self, parts=[*self.parts, *parts], prompt=None)


def layout_for(agent: Agent, question: Question[Form], to_person: bool = False) -> Layout:
    """Lay out the built-in prompt in which the agent asks this question."""
    budget = agent.settings.prompt_chars
    return lay_out(
        agent.name,
        agent.tick,
        agent.capsule,
        "\n\n".join(filter(None, [question.instructions, question.standing])),
        question.parts,
        question.task,
        budget,
        to_person,
        agent.introduction,
        question.reference,
    )


def prompt_for(agent: Agent, question: Question[Form], to_person: bool = False) -> Prompt:
    """Render the prompt in which the agent asks this question: by its mind's template, if that words it."""
    if question.prompt and not to_person:
        return question.prompt
    layout = layout_for(agent, question, to_person)
    if agent.settings.prompt_source and question.offered is not None and not to_person:
        return from_template(agent, layout, question.offered)
    return layout.prompt()


def rendered_ahead(agent: Agent, question: Question[Form]) -> Question[Form]:
    """A turn's question with its prompt. A pair or a person is given other prompts, so for them it stays as it is."""
    speaker = agent.resources.name_for("plan")
    if speaker == PERSON or speaker in agent.resources.pairs:
        return question
    return replace(question, prompt=prompt_for(agent, question))


def _get_reply(agent: Agent, speaker: str, question: Question[Form], prompt: Prompt) -> Reply:
    """Send the prompt to a model, or show it to the person until they type a usable line."""
    client = agent.resources.client
    occasion = agent.occasion(question.purpose)
    if speaker != PERSON:
        return client.complete(speaker, prompt.messages, question.schema, occasion, **question.sampling)

    def read(line: str) -> str:
        assert question.typed is not None
        text = json.dumps(question.typed(line))
        question.check(parse(text, question.form), prompt)
        return text

    return client.consult(prompt.messages, lambda: agent.resources.person.ask(agent.name, prompt, read), occasion)


def trace_call(agent: Agent, purpose: str, prompt: Prompt, reply: Reply) -> None:
    """Note a request in the turn's trace, by which its exchange is found."""
    agent.trace.setdefault("calls", []).append(
        {"purpose": purpose, "request": reply.request, "memories": prompt.memories, "cut": prompt.cut}
    )


def ask_once(agent: Agent, question: Question[Form]) -> Form:
    """Send one request to the model that chooses the agent's acts. Raises Unusable, with no repair."""
    prompt = prompt_for(agent, question)
    model, occasion = agent.resources.name_for("plan"), agent.occasion(question.purpose)
    reply = agent.resources.client.complete(model, prompt.messages, question.schema, occasion, once=True)
    trace_call(agent, question.purpose, prompt, reply)
    if reply.flaw:
        raise Unusable(reply.flaw)
    return parse(reply.text, question.form)


def ask_one(agent: Agent, speaker: str, question: Question[Form]) -> tuple[Form, Prompt]:
    """Ask one model or the person, and once more if the reply is of no use. Raises Unusable if that is no better."""
    usable: list[tuple[Form, Prompt]] = []
    replies: list[Reply] = []

    def judge(attempt: Question[Form]) -> Verdict:
        prompt = prompt_for(agent, attempt, speaker == PERSON)
        reply = _get_reply(agent, speaker, attempt, prompt)
        trace_call(agent, attempt.purpose, prompt, reply)
        replies.append(reply)
        try:
            if reply.flaw:
                raise Unusable(reply.flaw)
            attempt.check(answer := parse(reply.text, attempt.form), prompt)
        except Unusable as unusable:
            return Verdict(False, str(unusable))
        usable.append((answer, prompt))
        return Verdict(True, "")

    def with_objection(_: object, reason: str) -> Question[Form] | None:
        if answers.kind_of(replies[-1].flaw) == answers.PROMPT_REFUSED:  # a repair holds the same prompt
            return None
        objection = {"your reply": replies[-1].text[:4_000], "what is wrong": reason}
        return question.with_parts(Part("objection", template("invalid"), objection))

    verdict = repair(question, judge, with_objection, _TRIES)[-1][1]
    if not verdict.ok:
        raise Unusable(verdict.text)
    return usable[-1]


def _instruction(agent: Agent, guide: str, question: Question[Form]) -> Part:
    """Ask a pair's guide what its author should do."""
    parts = [*question.parts, question.whole_task]
    for_guide = Question("guide", template("guide"), parts, Instruction, schemas.INSTRUCTION, question.standing)
    return Part("instruction", "Your guide's instruction:", ask_one(agent, guide, for_guide)[0].instruction)


def _write_candidates(agent: Agent, pair: Pair, question: Question[Form]) -> list[tuple[Form, Prompt]]:
    """Have a pair's author write its candidates. It is shown the earlier ones each time, so that they differ."""
    if pair.guide:
        question = question.with_parts(_instruction(agent, pair.guide, question))
    candidates: list[tuple[Form, Prompt]] = []
    for number in range(1, pair.candidates + 1):
        earlier = [reply.model_dump(exclude_defaults=True) for reply, _ in candidates]
        title = template("candidate", number=number, count=pair.candidates)
        try:
            candidates.append(ask_one(agent, pair.author, question.with_parts(Part("candidates", title, earlier))))
        except Unusable as unusable:
            if not candidates:
                raise
            agent.trace.setdefault("invalid", []).append(f"candidate {number}: {unusable}")
    return candidates


def _typed_pick(line: str) -> dict[str, int | str]:
    """Read a person's line, a candidate's number and then a reason, as a Pick."""
    number, _, why = line.strip().partition(" ")
    if not (number.isascii() and number.isdecimal() and len(number) < 3):
        raise Unusable("begin with a number")
    return {"choice": int(number), "why": why.strip()}


def _candidate_parts(number: int, reply: Form) -> list[Part]:
    name, title = f"candidate {number}", f"Candidate {number}:"
    if isinstance(reply, Draft):
        return [Part(name, title, {"why": reply.why}), Part(f"patch {number}", "Its patch:", text=reply.patch)]
    return [Part(name, title, reply.model_dump(exclude_defaults=True))]


def _ask_critic(agent: Agent, critic: str, question: Question[Form], candidates: list[Form]) -> Pick:
    def check(pick: Pick, _: Prompt) -> None:
        if not 0 <= pick.choice <= len(candidates):
            raise Unusable(f"the choice must be from 0 to {len(candidates)}")

    parts = [*question.parts, question.whole_task]
    parts += [part for number, reply in enumerate(candidates, 1) for part in _candidate_parts(number, reply)]
    task = template("critic_person" if critic == PERSON else "critic", count=len(candidates))
    for_critic = Question("critic", task, parts, Pick, schemas.pick(len(candidates)), question.standing, check)
    return ask_one(agent, critic, replace(for_critic, typed=_typed_pick, reference=question.reference))[0]


def _ask_pair(agent: Agent, pair: Pair, question: Question[Form]) -> tuple[Form, Prompt]:
    """Give the candidate that the critic picks. If it takes none in any round, none is picked at random."""
    picked: list[tuple[Form, Prompt]] = []

    def judge(attempt: Question[Form]) -> Verdict:
        candidates = _write_candidates(agent, pair, attempt)
        pick = _ask_critic(agent, pair.critic, attempt, [reply for reply, _ in candidates])
        agent.trace.setdefault("picks", []).append(
            {"purpose": question.purpose, "of": len(candidates), "why": pick.why, "choice": pick.choice}
        )
        if pick.choice:
            picked.append(candidates[pick.choice - 1])
        return Verdict(bool(picked), pick.why)

    def send_back(attempt: Question[Form], why: str) -> Question[Form]:
        return attempt.with_parts(Part("criticism", "Your critic took none of the last candidates:", {"why": why}))

    verdict = repair(question, judge, send_back, pair.rounds)[-1][1]
    if not verdict.ok:
        raise Unusable(f"the critic took no candidate: {verdict.text[:500]}")
    return picked[0]


def ask(agent: Agent, role: Role, question: Question[Form]) -> tuple[Form, Prompt]:
    """Ask whoever has the role. Gives the answer and the prompt that drew it, or raises Unusable."""
    name = agent.resources.name_for(role)
    pair = agent.resources.pairs.get(name)
    return ask_one(agent, name, question) if pair is None else _ask_pair(agent, pair, question)
