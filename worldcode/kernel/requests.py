"""Answers the host's requests about programs and sessions. Each feature answers its own, in its folder."""

import json
from collections.abc import Callable
from typing import Any

from worldcode_vm.compiler.syntax import parse
from worldcode_vm.errors import Failed, Mismatch
from worldcode_vm.limits import Limits
from worldcode_vm.probes import Probing

from ..protocol.descriptions import Description
from ..protocol.errors import Problem
from ..protocol.inputs import WORLD_FILE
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
    Observe,
    ObserveHosted,
    OpenSession,
    SelectAgents,
    StepReply,
    TakeStep,
)
from ..protocol.steps import MetricValue
from . import belief_simulation, features, migration, policies, selections
from .failures import Stopped, problems_of
from .metrics import as_metric
from .news import News
from .session import MOST_PRINTED, Session
from .steps import TriedStep
from .tracers import PathTracer
from .worker_state import WorkerState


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


@TakeStep.handler
def take_step(worker: WorkerState, request: TakeStep) -> StepReply:
    if request.trace is None:
        return TriedStep(worker, request).keep()
    tracer = PathTracer(worker.session, request.trace)
    return TriedStep(worker, request, tracer).keep()._replace(writes=tracer.writes)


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
