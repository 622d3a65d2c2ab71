"""Answers the gate's requests."""

from ...protocol.errors import Problem
from ...protocol.inputs import WORLD_FILE
from ...protocol.requests.gate import (
    GetOutline,
    ListUnrunLines,
    PlayPlan,
    PlayScript,
    ProgramOutline,
    RunExamples,
    Script,
    TrialReport,
)
from ..program import describe_shape
from ..secrets.ownership import Ownership
from ..worker_state import WorkerState
from .examples import run_example
from .trials import Trial

_UNLIMITED = 1 << 62


@GetOutline.handler
def get_outline(worker: WorkerState, request: GetOutline) -> ProgramOutline:
    program = worker.program
    tunables = {name: describe_shape(shape) for name, shape in program.tunables.items()}
    owners = program.attached(Ownership).owners()
    return ProgramOutline(program.outline.pieces, program.protected, tunables, owners)


@ListUnrunLines.handler
def list_unrun_lines(worker: WorkerState, request: ListUnrunLines) -> list[int]:
    program = worker.program
    lines = set(request.lines)
    ran = program.machine.ran[WORLD_FILE]
    missed = [span for start, span in program.outline.statement_spans().items() if start not in ran]
    return sorted({span.start for span in missed if not lines.isdisjoint(span)})


@RunExamples.handler
def run_examples(worker: WorkerState, request: RunExamples) -> dict[str, list[Problem]]:
    program = worker.program
    return {example.name: run_example(program, example, worker.printed) for example in program.roles["example"]}


@PlayPlan.handler
def play_plan(worker: WorkerState, request: PlayPlan) -> TrialReport:
    script: Script = {"seed": request.seed, "crowd": request.plan["crowd"], "cast": [], "ticks": []}
    with Trial(worker.session, request.setting, script, request.allowance) as trial:
        trial.play_plan(request.plan)
    return trial.report()


@PlayScript.handler
def play_script(worker: WorkerState, request: PlayScript) -> TrialReport:
    with Trial(worker.session, request.setting, request.script, _UNLIMITED) as trial:
        trial.play_script(request.script["ticks"], request.explain)
    return trial.report()
