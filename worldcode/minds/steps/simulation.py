"""Simulate: try a new plan on what the agent believes, never on the true state."""

from ...protocol import inputs
from ...protocol.errors import WorldError
from ...protocol.requests.programs import SimulatedTick
from ...protocol.traces import TracedSimulation
from ..agent import Agent
from ..prompt_builder import Part, template
from ..questions import Question, ask_one
from ..replies import schemas
from ..replies.forms import Simulation, Unusable
from . import learned_belief, plans


def _on_belief(agent: Agent) -> list[SimulatedTick]:
    """Try the plan on the state that the world's @belief builds."""
    acts = [
        [inputs.act(agent.name, call.action, call.args) for call in step.calls if call.action not in schemas.BUILT_IN]
        for step in agent.capsule.plan
    ]
    return agent.surroundings.simulate(agent.seen, acts)


def _on_learned(agent: Agent) -> list[SimulatedTick]:
    """Try the plan on the program that the agent has learned."""
    ticks = [
        [call.as_data() for call in step.calls if call.action not in schemas.BUILT_IN] for step in agent.capsule.plan
    ]
    return learned_belief.simulate(agent, ticks)


def _by_model(agent: Agent, recalled: list[Part]) -> list[SimulatedTick]:
    """Have the model that planned predict each step, at temperature 0. Nothing that it says here is remembered."""
    ticks = [[call.as_data() for call in step.calls] for step in agent.capsule.plan]
    plan = Part("plan", "The plan to try, as the actions of each tick:", ticks)
    parts = [*recalled, plans.view_part(agent), plan]
    listing = plans.action_listing(agent)
    question = Question(
        "simulate", template("simulate"), parts, Simulation, schemas.SIMULATION, listing, sampling={"temperature": 0}
    )
    pair = agent.resources.pairs.get(planner := agent.resources.name_for("plan"))
    steps = ask_one(agent, pair.author if pair else planner, question)[0].steps[: len(agent.capsule.plan)]
    return [
        {
            "refused": step.refused or None,
            "effects": {forecast.path: forecast.change for forecast in plans.testable(agent, step.expect)},
        }
        for step in steps
    ]


def _reason_to_skip(agent: Agent) -> str | None:
    if agent.settings.person:
        return "a person plays"
    if agent.settings.simulate == "never":
        return 'the scenario has simulate = "never"'
    has_belief = any(definition["role"] == "belief" for definition in agent.surroundings.description["definitions"])
    return "the world has no @belief" if agent.settings.simulate == "belief" and not has_belief else None


def _trial(agent: Agent, recalled: list[Part]) -> TracedSimulation | None:
    """Try the plan, and give each step the effects that it should have. Returns the first refusal, if any."""
    method = agent.settings.simulate
    try:
        if method == "model":
            ticks = _by_model(agent, recalled)
        else:
            ticks = _on_learned(agent) if method == "learned" else _on_belief(agent)
    except (WorldError, Unusable) as error:
        cause = learned_belief.cause(error.problems[0]) if isinstance(error, WorldError) else str(error)
        agent.trace.setdefault("simulations", []).append({"by": method, "failed": cause})
        return None
    queue = agent.capsule.plan
    tried = [
        step.model_copy(update={"effects": tuple(tick["effects"].items())})
        for step, tick in zip(queue, ticks, strict=False)
    ]
    agent.capsule.plan = (*tried, *queue[len(tried) :])
    for number, tick in enumerate(ticks, 1):
        if tick["refused"]:
            agent.trace.setdefault("simulations", []).append({"by": method, "step": number, "refused": tick["refused"]})
            return {"step": number, "refused": tick["refused"]}
    agent.trace.setdefault("simulations", []).append({"by": method})
    return None


def simulate(agent: Agent, recalled: list[Part]) -> None:
    """Simulate the agent's new plan, and ask for another if the simulation refuses one of its steps.

    The second plan is kept even if it is refused too, as the agent's belief can be wrong.
    """
    if not agent.capsule.plan:
        return
    if skipped := _reason_to_skip(agent):
        agent.trace.setdefault("simulations", []).append({"skipped": skipped})
    elif refusal := _trial(agent, recalled):
        plans.plan(agent, "simulation", [*recalled, Part("trial", "In the trial of your last plan:", refusal)])
        if agent.capsule.plan:
            _trial(agent, recalled)
