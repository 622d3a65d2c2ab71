"""Answers the host's requests about artifacts' programs."""

from contextlib import suppress

from ...protocol.requests.artifacts import FindFailingCase, ListArtifactPrograms
from ..actions import Turns
from ..failures import Stopped
from ..worker_state import WorkerState
from . import workshops


@ListArtifactPrograms.handler
def list_artifact_programs(worker: WorkerState, request: ListArtifactPrograms) -> list[list[tuple[str, str]]]:
    session, accepted = worker.session, []
    for step_input in request.inputs:
        session.examined = []
        with session.undone(), suppress(Stopped):
            if step_input["kind"] == "act" and "args" in step_input:
                Turns(session, session.tick + 1).take(step_input)
            elif step_input["kind"] == "skill":
                workshops.adopt(session, step_input)
        accepted.append(session.examined)
    session.examined = None
    return accepted


@FindFailingCase.handler
def find_failing_case(worker: WorkerState, request: FindFailingCase) -> int | None:
    return workshops.first_failing(worker.session, request.kind, request.source, request.cases)
