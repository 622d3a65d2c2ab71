"""Answers the host's requests about artifacts' programs."""

from contextlib import suppress

from ...protocol.requests.artifacts import FindFailingCase, ListArtifactPrograms
from ..actions import Turns
from ..failures import Stopped
from ..worker_state import WorkerState
from . import workshops
from .state import artifacts_of


@ListArtifactPrograms.handler
def list_artifact_programs(worker: WorkerState, request: ListArtifactPrograms) -> list[list[tuple[str, str]]]:
    session = worker.session
    state = artifacts_of(session.program)
    accepted = []
    for step_input in request.inputs:
        state.accepted = []
        with session.undone(), suppress(Stopped):
            if step_input["kind"] == "act" and "args" in step_input:
                Turns(session, session.tick + 1).take(step_input)
            elif step_input["kind"] == "skill":
                workshops.adopt_skill(session, step_input)
        accepted.append(state.accepted)
    state.accepted = None
    return accepted


@FindFailingCase.handler
def find_failing_case(worker: WorkerState, request: FindFailingCase) -> int | None:
    return workshops.first_failing_case(worker.session, request.kind, request.source, request.cases)
