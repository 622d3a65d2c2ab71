"""Simulate: try a new plan on what the agent believes, never on the true state."""

from typing import Any

from ...protocol import inputs
from ...protocol.errors import WorldError
from ...protocol.requests.programs import SimulatedTick
from ..agent import Agent
from ..prompt_builder import Part, template
from ..questions import Question, ask_one
from ..replies import schemas
from ..replies.forms import Simulation, Unusable
from . import learned_belief, plans


def _on_belief(agent: Agent) -> list[SimulatedTick]:
    acts = [
        [inputs.act(agent.name, call.action, call.args) for call in step.calls if call.action not in schemas.BUILT_IN]
        for step in agent.capsule.plan
    ]
    return agent.surroundings.simulate(agent.seen, acts)


def _on_learned(agent: Agent) -> list[SimulatedTick]:
    ticks = [
        [call.as_data() for call in step.calls if call.action not in schemas.BUILT_IN] for step in agent.capsule.plan
    ]
    return learned_belief.foresee(agent, ticks)


_WAYS = {"belief": _on_belief, "learned": _on_learned}


def _by_model(agent: Agent, recalled: list[Part]) -> list[SimulatedTick]:
    """The model that planned, at temperature 0. Nothing that it says here is remembered."""
    ticks = [[call.as_data() for call in step.calls] for step in agent.capsule.plan]
    plan = Part("plan", "The plan to try, as the actions of each tick:", ticks)
    parts, listing = [*recalled, plans.view_part(agent), plan], plans.listing(agent)
    asked = Question(
        "simulate", template("simulate"), parts, Simulation, schemas.SIMULATION, listing, sampling={"temperature": 0}
    )
    pair = agent.resources.pairs.get(planner := agent.resources.name_for("plan"))
    steps = ask_one(agent, pair.author if pair else planner, asked)[0].steps[: len(agent.capsule.plan)]
    return [
        {"refused": step.refused or None, "effects": {f.path: f.change for f in plans.forecasts(agent, step.expect)}}
        for step in steps
    ]


def _why_not(agent: Agent) -> str | None:
    definitions, mode = agent.surroundings.description["definitions"], agent.settings.simulate
    if agent.settings.person or mode == "never":
        return "a person plays" if agent.settings.person else 'the scenario has simulate = "never"'
    has_belief = any(found["role"] == "belief" for found in definitions)
    return "the world has no @belief" if mode == "belief" and not has_belief else None


def _trial(agent: Agent, recalled: list[Part]) -> dict[str, Any] | None:
    """Give each step the effects that it should have. Returns the first step that is refused."""
    way, queue = agent.settings.simulate, agent.capsule.plan
    try:
        foreseen = _by_model(agent, recalled) if way == "model" else _WAYS[way](agent)
    except (WorldError, Unusable) as error:
        cause = learned_belief.cause(error.problems[0]) if isinstance(error, WorldError) else str(error)
        agent.note_in_trace("simulations", {"by": way, "failed": cause})
        return None
    tried = [
        step.model_copy(update={"effects": tuple(found["effects"].items())})
        for step, found in zip(queue, foreseen, strict=False)
    ]
    agent.revise(plan=(*tried, *queue[len(tried) :]))
    refusals = [{"step": at + 1, "refused": found["refused"]} for at, found in enumerate(foreseen) if found["refused"]]
    agent.note_in_trace("simulations", {"by": way, **next(iter(refusals), {})})
    return next(iter(refusals), None)


def simulate(agent: Agent, recalled: list[Part]) -> None:
    """A plan that fails its trial is made once more. The second stands whatever happens, as a belief can be wrong."""
    if not agent.capsule.plan:
        return
    if skipped := _why_not(agent):
        agent.note_in_trace("simulations", {"skipped": skipped})
    elif refusal := _trial(agent, recalled):
        plans.plan(agent, "simulation", [*recalled, Part("trial", "In the trial of your last plan:", refusal)])
        if agent.capsule.plan:
            _trial(agent, recalled)
