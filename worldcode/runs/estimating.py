"""What a run would cost, from the prompts that it would begin with. No model is called."""

import math
from statistics import fmean
from typing import Any, NamedTuple

from worldcode_library import commits
from worldcode_library.store import Store

from ..engine.worker import Worker
from ..history import refs
from ..history.annals import EXCHANGE
from ..history.writing import check_out
from ..minds import observing, planning, recalling
from ..minds.agent import Agent
from ..minds.asking import prompt_for
from ..minds.client import Client
from ..minds.keeping import Shelf
from ..minds.settings import PERSON
from ..minds.spending import CHARS_PER_TOKEN, USUAL_REPLY, Purse, cost_of
from . import staffing
from .hosting import Stage
from .scenario import Scenario

_MEMORY_CHARS = 90  # of a usual memory's line in a prompt


class Estimate(NamedTuple):
    """Each pair is for plans that all last their macroturn, and for plans that never last past one tick."""

    ticks: int
    agents: int  # played by models
    calls: tuple[int, int]
    tokens: tuple[int, int]
    cost: tuple[float, float] | None  # if every model has a price
    reply_tokens: int
    replies_measured: int  # the branch's own replies that `reply_tokens` is the mean of; with none, it is assumed


def _measures(store: Store, branch: str) -> tuple[int, int, float]:
    """From the branch's latest plans: the tokens in a reply, how many plans there were, and characters to a token."""
    recent = [record.body for record in store.newest(branch, EXCHANGE, 200)]
    plans = [found for found in recent if found["purpose"] == "plan" and found["tokens"]["prompt"]]
    if not plans:
        return USUAL_REPLY, 0, CHARS_PER_TOKEN
    chars = sum(len(message["content"]) for found in plans for message in found["request"]["messages"])
    reply = round(fmean(found["tokens"]["completion"] for found in plans))
    return reply, len(plans), chars / sum(found["tokens"]["prompt"] for found in plans)


def _prompt_chars(agent: Agent, ticks: int) -> int:
    """The first prompt, with room for the memories that it gathers as the run goes on."""
    observing.observe(agent, agent.seen)
    older = list(agent.memories)[: agent.state.known][-agent.casting.memory.top :]
    parts = recalling.as_parts(older, recalling.news(agent, agent.state.known))
    prompt = prompt_for(agent, planning.question(agent, "macroturn", parts))
    to_come = min(max(agent.casting.memory.top + agent.casting.macroturn - len(prompt.memories), 0), ticks // 2)
    return min(prompt.size + to_come * _MEMORY_CHARS, agent.casting.prompt_chars)


def _calls(agent: Agent, ticks: int) -> list[tuple[str, int, int]]:
    """Each model that the agent calls, with the fewest and the most times."""
    faculties, casting = agent.faculties, agent.casting
    planners = faculties.speakers("plan")
    planners += planners[-2:][:1] if casting.simulate == "model" else []
    plans = [(name, math.ceil(ticks / casting.macroturn), ticks) for name in planners]
    return plans + [(name, 0, math.ceil(ticks / casting.macroturn)) for name in faculties.speakers("reflect")]


def estimate(store: Store, worker: Worker, branch: str, scenario: Scenario, ticks: int) -> Estimate:
    """It imports none of the scenario's classes and opens no connection, so a stranger's scenario is safe here."""
    reply, measured, chars_per_token = _measures(store, branch)
    head = commits.read(store, refs.head(store, branch))
    engine, client = check_out(store, worker, head.id), Client(scenario.models, None, Purse())
    stage = Stage(Shelf(store), engine, head, scenario, None)
    made = {
        at: staffing.faculties(scenario, casting, None, client)
        for at, casting in enumerate(scenario.minds)
        if casting.model
    }
    observed = [
        (at, seen) for at, seen in engine.ask("observe", minds=scenario.policies())["observations"] if at in made
    ]
    rows: list[tuple[int, int, float, Any]] = []
    for at, seen in observed:
        agent = Agent(made[at], seen, stage)
        prompt = _prompt_chars(agent, ticks) / chars_per_token
        for name, fewest, most in _calls(agent, ticks):
            if name != PERSON:
                completion = min(reply, scenario.models[name].max_tokens or reply)
                rows.append((fewest, most, prompt + completion, cost_of(scenario.models[name], prompt, completion)))

    def total(each: Any) -> Any:
        return tuple(sum(row[side] * each(row) for row in rows) for side in (0, 1))

    tokens = total(lambda row: round(row[2]))
    cost = None if any(row[3] is None for row in rows) else total(lambda row: row[3])
    return Estimate(ticks, len(observed), total(lambda _: 1), tokens, cost, reply, measured)
