"""Answers the host's requests about programs and sessions. Each feature answers its own, in its folder."""

import json
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

from worldcode_vm.compiler.syntax import parse
from worldcode_vm.errors import Failed, Mismatch
from worldcode_vm.limits import Limits
from worldcode_vm.probes import Probing
from worldcode_vm.state import journal

from ..protocol.descriptions import Description
from ..protocol.errors import Problem
from ..protocol.frames import encode
from ..protocol.inputs import WORLD_FILE, Act, Input, is_tick
from ..protocol.observations import Observation
from ..protocol.requests.programs import (
    CheckSyntax,
    CheckTest,
    CloseProgram,
    LoadProgram,
    ResetWorker,
    SimulatedTick,
    SimulatePlan,
)
from ..protocol.requests.sessions import (
    CloneSession,
    CloseSession,
    DumpState,
    EvaluateQuery,
    GetView,
    ListAgents,
    MigrateSession,
    Minds,
    Observe,
    ObserveHosted,
    OpenSession,
    SelectAgents,
    StepReply,
    TakeStep,
)
from ..protocol.steps import MetricValue, OutcomeCounts, join_news
from . import belief_simulation, features, migration, policies, selections, transition
from .blame import trace_to_cause
from .failures import Stopped, problems_of
from .metrics import as_metric
from .news import News
from .session import MOST_PRINTED, Session
from .tracers import PathTracer, Tracer, written_fields
from .worker_state import WorkerState

_MOST_FAULTS = 20  # described in full in one step; all are recorded as outcomes
_FINITE = ("inputs", "outcomes", "events")  # their numbers came as JSON, or through an Exporter


@ResetWorker.handler
def reset_worker(worker: WorkerState, request: ResetWorker) -> bool:
    return worker.reset()


@CheckSyntax.handler
def check_syntax(worker: WorkerState, request: CheckSyntax) -> None:
    try:
        parse(request.source, request.file, Limits(**request.limits))
    except Failed as failure:
        raise Stopped(*problems_of(failure)) from None


@LoadProgram.handler
def load_program(worker: WorkerState, request: LoadProgram) -> Description:
    def on_print(line: str) -> None:
        if request.printing and len(worker.printed) < MOST_PRINTED:
            worker.printed.append(f"[loading] {line[:10_000]}")

    probing = None
    if request.watched or request.feedback:
        probing = Probing(WORLD_FILE, frozenset(request.watched), request.feedback)
    program = features.load_program(request.program, worker.feature_types, on_print, probing, request.revision)
    worker.programs[request.number] = program
    description = program.describe()
    for feature in features.features_of(program):
        feature.describe(description)
    return description


@CheckTest.handler
def check_test(worker: WorkerState, request: CheckTest) -> None:
    selections.compiled_test(worker.program, request.source)


@CloseProgram.handler
def close_program(worker: WorkerState, request: CloseProgram) -> None:
    worker.close_program(worker.addressee)


@SimulatePlan.handler
def simulate_plan(worker: WorkerState, request: SimulatePlan) -> list[SimulatedTick]:
    return belief_simulation.simulate_plan(worker.program, request.agent, request.tick, request.view, request.plan)


@OpenSession.handler
def open_session(worker: WorkerState, request: OpenSession) -> None:
    session = Session(worker.program, worker.printed if request.printing else None)
    try:
        session.load_state(json.loads(request.state))
    except (Mismatch, ValueError) as error:
        raise Stopped(Problem("state", f"the stored state does not fit its program: {error}")) from None
    worker.sessions[request.number] = session
    session.tick = request.tick
    session.size = len(request.state)
    session.memory = request.memory or {}
    session.news = News.from_json(request.news)
    if request.standing is not None:
        session.standing = request.standing
        session.refresh_roster()


@MigrateSession.handler
def migrate_session(worker: WorkerState, request: MigrateSession) -> None:
    old = worker.sessions[request.old_session]
    worker.sessions[request.number] = migration.carry_over(old, worker.program, request.has_migration)


@CloneSession.handler
def clone_session(worker: WorkerState, request: CloneSession) -> None:
    session = worker.session
    clone = Session(session.program, session.printed)
    clone.load_state(json.loads(session.dump()))
    clone.continue_from(session)
    worker.sessions[request.number] = clone


@CloseSession.handler
def close_session(worker: WorkerState, request: CloseSession) -> None:
    worker.close_session(worker.addressee)


def choose_by_policies(worker: WorkerState, minds: Minds, chosen: Sequence[str]) -> tuple[list[Act], dict[str, str]]:
    """The acts of all but the `chosen` agents for the next tick, and each policy's memory that changed."""
    session = worker.session
    excluded = set(chosen)
    agents = [agent for agent in session.roster if agent not in excluded] if excluded else session.roster
    return policies.choose_acts(session, worker.assignment(minds), agents)


def _count_outcomes(result: transition.Result) -> OutcomeCounts:
    ok = result.outcomes.count("ok")
    faults = sum(outcome[0] == "fault" for outcome in result.outcomes) if result.faults else 0
    return {"ok": ok, "refused": len(result.outcomes) - ok - faults, "faults": faults}


def step_and_keep(worker: WorkerState, request: TakeStep, tracer: Tracer | None) -> StepReply:
    """Take one step while `tracer` watches, and keep its writes. If it stops, the session is as it was."""
    session = worker.session
    inputs: list[Input] = json.loads(request.inputs) if isinstance(request.inputs, bytes) else list(request.inputs)
    remembered: dict[str, str] = {}
    saved = session.save()
    old_standing, old_news = session.standing, session.news
    try:
        if request.minds is not None:
            acts, remembered = choose_by_policies(worker, request.minds, request.chosen)
            inputs += acts
        with tracer.watching() if tracer else nullcontext():
            result = transition.step(session, inputs)
        if request.fixed and (overwritten := written_fields({tuple(name.split(".")) for name in request.fixed}, 0)):
            raise Stopped(Problem("protected", f"the migration writes {next(iter(overwritten))}, which is protected"))
        sections = {"state": session.dump()} if request.whole else {"change": session.change()}
        session.check_size()
    except Stopped as stopped:
        session.restore(saved)
        failure = trace_to_cause(session, inputs, stopped) if is_tick(inputs) else stopped
        failure.inputs = inputs
        raise failure from None
    objects_made = len(journal.entries) + 2 * (len(inputs) + len(result.events))
    worker.keep_step(objects_made, leftovers=(old_news, inputs, result))
    session.memory.update(remembered)
    session.carried_from = None
    if inputs and inputs[0]["kind"] == "setup":  # whether parameters were given or defaulted, the history is the same
        inputs = [{**inputs[0], "params": session.standing["params"]}]
    values = {
        "inputs": inputs,
        "outcomes": result.outcomes,
        "events": result.events,
        "metrics": result.metrics,
        "standing": None if session.standing is old_standing else session.standing,
    }
    sections = {name: body for name, body in sections.items() if body}
    sections |= {name: encode(value, name in _FINITE) for name, value in values.items() if value}
    if is_tick(inputs) and session.news.is_worth_packing(old_news):
        session.news = News.from_json(join_news(*map(sections.get, ("inputs", "outcomes", "events"))))
    faults = result.faults[:_MOST_FAULTS]
    return StepReply(session.tick, sections, result.done, remembered, _count_outcomes(result), faults, writes=[])


@TakeStep.handler
def take_step(worker: WorkerState, request: TakeStep) -> StepReply:
    if request.trace is None:
        return step_and_keep(worker, request, None)
    tracer = PathTracer(worker.session, request.trace)
    return step_and_keep(worker, request, tracer)._replace(writes=tracer.writes)


@DumpState.handler
def dump_state(worker: WorkerState, request: DumpState) -> bytes:
    return worker.session.dump()


@ListAgents.handler
def list_agents(worker: WorkerState, request: ListAgents) -> list[str]:
    return list(worker.session.roster)


@SelectAgents.handler
def select_agents(worker: WorkerState, request: SelectAgents) -> list[str]:
    session = worker.session
    present = session.roster if request.among is None else [agent for agent in request.among if agent in session.roster]
    return [agent for agent in present if selections.selects(session, request.selection, agent)]


@GetView.handler
def get_view(worker: WorkerState, request: GetView) -> Any:
    return worker.session.view(request.agent)


@Observe.handler
def observe(worker: WorkerState, request: Observe) -> Observation:
    return policies.observe(worker.session, request.agent)


@ObserveHosted.handler
def observe_hosted(worker: WorkerState, request: ObserveHosted) -> list[tuple[int, Observation]]:
    session = worker.session
    assignment = worker.assignment(request.minds)
    return [
        (mind, policies.observe(session, agent))
        for agent in list(session.roster)
        if (mind := assignment.mind_of(agent)) is not None and request.minds[mind][1] is None
    ]


@EvaluateQuery.handler
def evaluate_query(worker: WorkerState, request: EvaluateQuery) -> dict[str, MetricValue]:
    session = worker.session
    key = session.program, request.source
    if key not in worker.queries:
        if request.is_condition:
            worker.queries[key] = [session.program.compile_snippet("condition", request.source)]
        else:
            _, definitions = session.program.extend("<metrics>", request.source)
            worker.queries[key] = [definition for definition in definitions if definition.role == "metric"]
    convert: Callable[[Any], MetricValue] = bool if request.is_condition else as_metric
    return {query.name: session.read(query, convert) for query in worker.queries[key]}
