"""Simulate: try a new plan on what the agent believes, never on the true state."""

from collections.abc import Sequence

from ...protocol import inputs
from ...protocol.errors import WorldError
from ...protocol.requests.programs import SimulatedTick
from ...protocol.traces import TracedSimulation
from ..agent import Agent
from ..memory.capsule import Step
from ..prompt_builder import Part, template
from ..questions import Question, ask_one
from ..replies import schemas
from ..replies.forms import Simulation, Unusable
from . import learned_belief, plans


def on_own_belief(agent: Agent, steps: Sequence[Step]) -> list[SimulatedTick]:
    """Try steps on the program that the agent has learned, or else on the state that the world's @belief builds."""
    ticks = [[call for call in step.calls if call.action not in schemas.BUILT_IN] for step in steps]
    if agent.settings.simulate == "learned":
        return learned_belief.simulate(agent, [[call.as_data() for call in calls] for calls in ticks])
    acts = [[inputs.act(agent.name, call.action, call.args) for call in calls] for calls in ticks]
    return agent.surroundings.simulate(agent.seen, acts)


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


def reason_to_skip(agent: Agent) -> str | None:
    """Why the agent tries nothing before it acts, or None if it does."""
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
        ticks = _by_model(agent, recalled) if method == "model" else on_own_belief(agent, agent.capsule.plan)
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
    if skipped := reason_to_skip(agent):
        agent.trace.setdefault("simulations", []).append({"skipped": skipped})
    elif refusal := _trial(agent, recalled):
        parts = [*recalled, Part("trial", "In the trial of your last plan:", refusal)]
        plans.plan(agent, "simulation", plans.question(agent, "simulation", parts))
        if agent.capsule.plan:
            _trial(agent, recalled)
