"""Asks agents questions at any commit. Nothing is stored, so the agents never know."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from worldcode_library import commits
from worldcode_library.store import Store

from ..engine.worker import Worker
from ..history.writer import check_out
from ..minds.agent import Agent
from ..minds.concurrency import run_concurrently
from ..minds.memory.storage import MindStore
from ..minds.models.budgets import BudgetTracker
from ..minds.models.client import Client
from ..minds.models.failures import RESUME
from ..minds.prompt_builder import Prompt, template
from ..minds.questions import Question, ask
from ..minds.replies import schemas
from ..minds.replies.forms import Answer, Unusable
from ..minds.steps import observation, plans, recall
from ..minds.user_modules import UserModules
from ..protocol.errors import Paused, UsageError
from ..protocol.requests.sessions import Observe
from ..runs.surroundings import CommitSurroundings
from ..scenario import mind_factory
from ..scenario.scenario_file import Scenario
from ..text.quotes import quoted

_CHOICES = re.compile(r"\[([^\[\]]*\|[^\[\]]*)\]\s*$")


def _question(agent: Agent, text: str) -> Question[Answer]:
    listed = _CHOICES.search(text)
    choices = [choice.strip() for choice in listed[1].split("|") if choice.strip()] if listed else []
    asked = text[: listed.start()].strip() if listed else text
    by_spelling = {choice.casefold(): choice for choice in choices}

    def check(reply: Answer, _: Prompt) -> None:
        answer = str(reply.answer).strip()
        if choices and answer.casefold() not in by_spelling:
            raise Unusable(f"the answer must be one of {quoted(choices)}")
        reply.answer = by_spelling.get(answer.casefold(), answer)

    task = template(
        "interview", question=quoted(asked), choices=f"\nAnswer with one of: {quoted(choices)}" * bool(choices)
    )
    parts = [*recall.retrieve(agent, asked), plans.view_part(agent)]
    return Question("interview", task, parts, Answer, schemas.answer(choices), check=check)


def _answer(agent: Agent, text: str, row: dict[str, Any]) -> None:
    try:
        reply, prompt = ask(agent, "interview", _question(agent, text))
        row |= {"answer": reply.answer, "invalid": None, "memories": prompt.memories}
    except Unusable as unusable:
        row |= {"answer": None, "invalid": str(unusable), "memories": []}


def _sitting(agent: Agent, questions: Sequence[str], rows: list[dict[str, Any]]) -> None:
    """Each question is put on its own, so that no answer colours the next."""
    observation.observe(agent, agent.seen)
    for text, row in zip(questions, rows, strict=True):
        _answer(agent, text, row)


def interview(
    store: Store, worker: Worker, name: str, scenario: Scenario, folder: str, agents: str, questions: Sequence[str]
) -> list[dict[str, Any]]:
    """`agents` is a name, or a pattern for all that match and are played by a model."""
    if not (questions and all(isinstance(text, str) and text.strip() for text in questions)):
        raise UsageError("there is no question to ask", "give each question as text")
    engine, head = check_out(store, worker, name), commits.read(store, name)
    present = engine.agents()
    wanted = [agents] if agents in present else [agent for agent in present if fnmatchcase(agent, agents)]
    if not wanted:
        engine.require_agent(agents)
    played = {agent: scenario.mind_of(agent) for agent in wanted if scenario.mind_of(agent).model}
    if not played:
        raise UsageError(f"no model plays {agents}, so there is nobody to answer", "add --model NAME --base-url URL")
    client, stage = (
        Client(scenario.models, None, BudgetTracker()),
        CommitSurroundings(MindStore(store), engine, head, scenario, None),
    )
    tables = {id(table): table for table in played.values()}
    modules = UserModules(folder, scenario.classes)
    made = {key: mind_factory.resources_for(scenario, table, modules, client) for key, table in tables.items()}
    rows = {agent: [{"tick": head.tick, "agent": agent, "question": text} for text in questions] for agent in played}
    speakers = {
        name
        for found in made.values()
        for name in [*found.speakers("interview"), found.settings.memory.embeddings]
        if name
    }
    try:
        mind_factory.connect(client, speakers)
        jobs = []
        for agent, table in played.items():
            seen = engine.send(Observe(agent))
            jobs.append(partial(_sitting, Agent(made[id(table)], seen, stage), questions, rows[agent]))
        run_concurrently(
            jobs, 1 if any(found.asks_a_person for found in made.values()) else scenario.concurrency, client.halt
        )
    except Paused as paused:
        paused.hint = paused.hint.replace(RESUME, "an interview stores nothing, so the answers so far come with this")
        paused.details["answers"] = [row for sitting in rows.values() for row in sitting if "answer" in row]
        raise
    finally:
        client.close()
    return [row for sitting in rows.values() for row in sitting]
