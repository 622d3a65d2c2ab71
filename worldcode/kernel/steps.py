"""Answers a request for a step in two parts: trying it, and then keeping it or taking it back."""

import json
from collections.abc import Sequence
from contextlib import nullcontext

from worldcode_vm.state import journal

from ..protocol.errors import Problem
from ..protocol.frames import encode
from ..protocol.inputs import Act, Input, is_tick
from ..protocol.requests.sessions import Minds, StepReply, TakeStep
from ..protocol.steps import OutcomeCounts, join_news
from . import policies, transition
from .blame import trace_to_cause
from .failures import Stopped
from .news import News
from .tracers import Tracer, written_fields
from .worker_state import WorkerState

_MOST_FAULTS = 20  # described in full in one step; all are recorded as outcomes
_FINITE = ("inputs", "outcomes", "events")  # their numbers came as JSON, or through an Exporter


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


class TriedStep:
    """A step that the addressed session has taken. Nothing else may use the worker until `keep` or `take_back`."""

    def __init__(self, worker: WorkerState, request: TakeStep, tracer: Tracer | None = None) -> None:
        """Take the step while `tracer` watches. If that raises Stopped, the session is as it was."""
        self._worker = worker
        self._session = session = worker.session
        self._saved, self._size_before = session.save(), session.size
        old_standing, old_news = session.standing, session.news
        inputs: list[Input] = json.loads(request.inputs) if isinstance(request.inputs, bytes) else list(request.inputs)
        remembered: dict[str, str] = {}
        try:
            if request.minds is not None:
                acts, remembered = choose_by_policies(worker, request.minds, request.chosen)
                inputs += acts
            with tracer.watching() if tracer else nullcontext():
                result = transition.step(session, inputs)
            _check_protected(request.fixed)
            sections = {"state": session.dump()} if request.whole else {"change": session.change()}
            session.check_size()
        except Stopped as stopped:
            self.take_back()
            failure = trace_to_cause(session, inputs, stopped) if is_tick(inputs) else stopped
            failure.inputs = inputs
            raise failure from None
        self._objects_made = len(journal.entries) + 2 * (len(inputs) + len(result.events))
        if inputs and inputs[0]["kind"] == "setup":  # parameters give the same history, whether given or defaulted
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
        self._reply = StepReply(session.tick, sections, result.done, remembered, _count_outcomes(result), faults, [])

    def keep(self) -> StepReply:
        self._worker.keep_step(self._objects_made)
        self._session.memory.update(self._reply.remembered)
        self._session.carried_from = None
        return self._reply

    def take_back(self) -> None:
        self._session.restore(self._saved)
        self._session.size = self._size_before


def _check_protected(fixed: Sequence[str]) -> None:
    """Raise Stopped if the step in hand has written one of these fields, each "Record.field"."""
    if fixed and (overwritten := written_fields({tuple(name.split(".")) for name in fixed}, 0)):
        raise Stopped(Problem("protected", f"the migration writes {next(iter(overwritten))}, which is protected"))
