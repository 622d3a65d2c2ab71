"""Runs and patches agents' learned programs, in a worker that holds nothing of the true state."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..engine.programs import Loaded, assemble, in_world
from ..engine.worker import Allowance, Stopped, Worker
from ..protocol.errors import Problem, WorkerDied, WorldError
from ..protocol.inputs import WORLD_FILE
from ..protocol.messages import ProgramRequest, Reply
from ..protocol.requests.learning import PredictSteps
from ..protocol.requests.rl import PredictPlan
from ..text.files import tidy

_one_at_a_time = threading.Lock()  # or each agent that thinks at once would start a process


class Beliefs:
    """Each method raises WorldError if the program is refused."""

    def __init__(self, limits: dict[str, int], allowance: Allowance, file: str = "belief.py") -> None:
        self._limits, self._allowance, self._file = limits, allowance, file

    @contextmanager
    def _worker(self, source: str) -> Iterator[Worker]:
        try:
            with _one_at_a_time, Worker(self._allowance) as worker:
                yield worker
        except Stopped as stopped:
            place = in_world(assemble(source), self._file)
            raise WorldError("the belief is refused", problems=tuple(map(place, stopped.problems))) from None
        except WorkerDied as died:
            if died.from_outside:
                raise
            problem = Problem("worker", "the program takes more time or memory than a worker has", self._file)
            raise WorldError("the belief is refused", problems=(problem,)) from None

    def _send(self, source: str, request: ProgramRequest[Reply]) -> Reply:
        with self._worker(source) as worker:
            return Loaded(worker, assemble(source, self._limits)).send(request)

    def _placed(self, prediction: Any) -> Any:
        is_placed = isinstance(prediction, dict) and prediction.get("file") == WORLD_FILE
        return prediction | {"file": self._file} if is_placed else prediction

    def predict(self, source: str, episodes: list[Any]) -> list[Any]:
        found = self._send(source, PredictSteps(episodes))
        return [self._placed(prediction) for episode in found for prediction in episode]

    def foresee(self, source: str, past: list[Any], observation: Any, plan: list[Any]) -> list[Any]:
        steps = self._send(source, PredictPlan(past, observation, plan))
        return list(map(self._placed, steps))

    def patched(self, source: str, patch: str) -> str:
        from ..patches.forms import Unappliable  # libcst is slow to import
        from ..patches.revisions import revise

        with self._worker(source) as worker:
            try:
                return revise(worker, assemble(source, self._limits), tidy(patch), whole=False).source
            except Unappliable as refused:
                raise WorldError("the patch does not apply", problems=refused.problems) from None
