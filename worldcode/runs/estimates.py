"""What a run would cost, from the prompts that it would begin with. No model is called."""

import math
from fnmatch import fnmatchcase
from statistics import fmean
from typing import Any, NamedTuple

from worldcode_library import commits
from worldcode_library.store import Store

from ..engine.engine import Engine
from ..engine.worker import Worker
from ..gamemaster import hosted_game_master, model_rulings
from ..history import records, refs
from ..history.tick_records import EXCHANGE
from ..history.writer import check_out
from ..minds.agent import Agent
from ..minds.memory.storage import MindStore
from ..minds.models.budgets import CHARS_PER_TOKEN, USUAL_REPLY, BudgetTracker, cost_of
from ..minds.models.client import Client
from ..minds.questions import prompt_for
from ..minds.settings import PERSON, GameMaster
from ..minds.steps import observation, recall
from ..minds.steps import plans as planning
from ..protocol.requests.gamemaster import GetBriefing
from ..protocol.requests.sessions import ObserveHosted
from ..scenario import mind_factory
from ..scenario.scenario_file import Scenario
from .hosted_minds import Stage

_MEMORY_CHARS = 90  # of a usual memory's line in a prompt
_PRECEDENT_CHARS = 300


class Estimate(NamedTuple):
    """Each pair is for plans that all last their macroturn, and for plans that never last past one tick.

    A model as game master adds nothing to the first, and to the second a ruling in each tick for all who may attempt.
    """

    ticks: int
    agents: int  # played by models, the game master among them
    calls: tuple[int, int]
    tokens: tuple[int, int]
    cost: tuple[float, float] | None  # if every model has a price
    reply_tokens: int
    replies_measured: int  # the branch's own replies that `reply_tokens` is the mean of; with none, it is assumed
    rulings: int  # the most that a model could be asked for


class _Measures(NamedTuple):
    """What the branch's latest plans took. With none, these are assumed."""

    plans: int = 0
    reply: int = USUAL_REPLY  # tokens, with the model's thinking
    chars_per_token: float = CHARS_PER_TOKEN
    cached: float = 0  # the share of a prompt that the server read from its cache
    cache_write: float = 0
    is_capped: bool = True  # some servers do not hold thinking to max_tokens


def _measures(store: Store, branch: str) -> _Measures:
    recent = [record.body for record in records.checked(store.newest(branch, EXCHANGE, 200))]
    plans = [call for call in recent if call["purpose"] == "plan" and call["tokens"]["prompt"]]
    plans = [call for call in plans if call.get("prompt_whole", True)]
    if not plans:
        return _Measures()
    chars = sum(len(message["content"]) for call in plans for message in call["request"].get("messages", ()))
    prompt, cached, written = (
        sum(call["tokens"].get(kind, 0) for call in plans) for kind in ("prompt", "cached", "cache_write")
    )
    reply = round(fmean(call["tokens"]["completion"] for call in plans))
    is_capped = all(call["tokens"]["completion"] <= call["request"].get("max_tokens", math.inf) for call in plans)
    return _Measures(len(plans), reply, max(chars, 1) / prompt, cached / prompt, written / prompt, is_capped)


def _prompt_chars(agent: Agent, ticks: int) -> int:
    """The first prompt, with room for the memories that it gathers as the run goes on."""
    observation.observe(agent, agent.seen)
    older = list(agent.memories)[: agent.state.known][-agent.settings.memory.top :]
    parts = recall.as_parts(older, recall.news(agent, agent.state.known))
    prompt = prompt_for(agent, planning.question(agent, "macroturn", parts))
    to_come = min(max(agent.settings.memory.top + agent.settings.macroturn - len(prompt.memories), 0), ticks // 2)
    return min(prompt.size + to_come * _MEMORY_CHARS, agent.settings.prompt_chars)


def _calls(agent: Agent, ticks: int) -> list[tuple[str, int, int]]:
    """Each model that the agent calls, with the fewest and the most times."""
    resources, table = agent.resources, agent.settings
    planners = resources.speakers("plan")
    planners += planners[-2:][:1] if table.simulate == "model" else []
    plans = [(name, math.ceil(ticks / table.macroturn), ticks) for name in planners]
    return plans + [(name, 0, math.ceil(ticks / table.macroturn)) for name in resources.speakers("reflect")]


def _game_master(
    scenario: Scenario, client: Client, engine: Engine, stage: Stage, tick: int, ticks: int
) -> tuple[int, int, list[str]]:
    """The most rulings that a model could give, the characters in a prompt for one, and the models that each takes."""
    table = scenario.game_master
    if table is None or not table.model:
        return 0, 0, []
    able = [agent for agent in engine.agents() if fnmatchcase(agent, table.agents)]
    if not able:
        return 0, 0, []
    briefing = engine.send(GetBriefing(able[:1]))
    master = hosted_game_master.seat(
        mind_factory.resources_for(scenario, _offline(table), None, client), stage, tick, briefing
    )
    prompt = prompt_for(master, model_rulings.question(master, {"agent": able[0], "text": ""}, briefing))
    chars = min(prompt.size + min(table.memory.top, ticks) * _PRECEDENT_CHARS, table.prompt_chars)
    return len(able) * ticks, chars, master.resources.speakers("rule")


def _offline(table: GameMaster) -> GameMaster:
    """It retrieves nothing, since that could call for embeddings."""
    return table.model_copy(update={"memory": table.memory.model_copy(update={"top": 0})})


def estimate(store: Store, worker: Worker, branch: str, scenario: Scenario, ticks: int) -> Estimate:
    """It imports none of the scenario's classes and opens no connection, so a stranger's scenario is safe here."""
    measures = _measures(store, branch)
    reply = measures.reply
    head = commits.read(store, refs.head(store, branch))
    engine, client = check_out(store, worker, head.id), Client(scenario.models, None, BudgetTracker())
    stage = Stage(MindStore(store), engine, head, scenario, None)
    made = {
        at: mind_factory.resources_for(scenario, table, None, client)
        for at, table in enumerate(scenario.minds)
        if table.model
    }
    observed = [(at, seen) for at, seen in engine.send(ObserveHosted(scenario.policies())) if at in made]
    callers = []
    for at, seen in observed:
        agent = Agent(made[at], seen, stage)
        callers.append((_prompt_chars(agent, ticks), _calls(agent, ticks)))
    rulings, chars, judges = _game_master(scenario, client, engine, stage, head.tick + 1, ticks)
    callers += [(chars, [(name, 0, rulings) for name in judges])] if judges else []
    rows: list[tuple[int, int, float, Any]] = []
    for chars, calls in callers:
        prompt = chars / measures.chars_per_token
        for name, fewest, most in calls:
            if name != PERSON:
                model = scenario.models[name]
                completion = min(reply, model.max_tokens or reply) if measures.is_capped else reply
                cost = cost_of(model, prompt, completion, measures.cached * prompt, measures.cache_write * prompt)
                rows.append((fewest, most, prompt + completion, cost))

    def total(each: Any) -> Any:
        return tuple(sum(row[side] * each(row) for row in rows) for side in (0, 1))

    tokens = total(lambda row: round(row[2]))
    cost = None if any(row[3] is None for row in rows) else total(lambda row: row[3])
    return Estimate(ticks, len(callers), total(lambda _: 1), tokens, cost, reply, measures.plans, rulings)
