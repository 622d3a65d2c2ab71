"""Runs a program as a model of an environment. Its World is a belief: corrected by observations, moved on by actions.

Nothing here compares a prediction with the truth. That is the host's work, where no candidate can reach it.
"""

import json
from collections.abc import Sequence
from contextlib import closing
from typing import Any

from worldcode_vm.errors import Failed, Misuse
from worldcode_vm.plain_data import Exporter
from worldcode_vm.state import journal
from worldcode_vm.state.shapes import kind_of

from ...protocol.errors import Problem
from ...protocol.frames import encode
from ...protocol.requests.learning import EpisodeSteps, Prediction
from ..context import Context
from ..failures import Stopped, blamed
from ..program import Program
from ..session import Session

_NEEDED = ("correct", "predict", "view")


def _own_copy(value: Any) -> Any:
    return json.loads(encode(value)) if type(value) in (dict, list) else value


class Belief:
    """It starts as `World()`. A call that fails leaves it as it was."""

    def __init__(self, program: Program) -> None:
        for role in _NEEDED:
            if program.one(role) is None:
                hint = "a model of an environment has a @correct, a @predict and a @view"
                raise Stopped(Problem("definition", f"the program has no @{role}", hint=hint))
        self.session, self._call = Session(program), program.machine.call
        self._correct, self._predict, self._view = (program.roles[role][0] for role in _NEEDED)
        self._reward, self._dones, self._running = program.one("reward"), program.roles["done"], self._predict
        self._export = Exporter("view_bytes", lambda record, field: True, strict=True)
        self.session.standing = {"seed": 0, "params": {}}
        self.session.plant({})

    def correct(self, observation: Any) -> Problem | None:
        try:
            self._call(self._correct.function, (self.session.world, _own_copy(observation)), "action_fuel", True)
        except Failed as failure:
            return blamed(failure, self._correct, None)
        return None

    def _step(self, action: Any) -> list[Any]:
        world, self._running = self.session.world, self._predict
        self._predict.function(world, action)
        ctx, self._running = Context(self.session, self._view, 0, "agent"), self._view
        observation, reward, done = self._export(self._view.function(world, ctx)), 0.0, False
        if self._reward is not None:
            self._running = self._reward
            reward = as_reward(self._reward.function(world, ctx))
        for ending in self._dones:
            self._running = ending
            done = done or bool(ending.function(world))
        return [observation, reward, done]

    def predict(self, action: Any) -> list[Any] | Problem:
        """The next observation, the reward, and whether the episode is done."""
        try:
            prediction: list[Any] = self._call(self._step, (_own_copy(action),), "action_fuel", True)
        except Failed as failure:
            return blamed(failure, self._running, None)
        return prediction

    def close(self) -> None:
        self.session.close()


def as_reward(value: Any) -> float:
    if type(value) not in (int, float, bool) or not abs(value) < 1e300:
        raise Misuse(f"a reward must be a finite number, not {value if type(value) is float else kind_of(value)}")
    return float(value)


def _plain(prediction: list[Any] | Problem) -> Prediction:
    return prediction.to_json() if isinstance(prediction, Problem) else prediction


def one_step(program: Program, episodes: Sequence[EpisodeSteps], patience: int | None = None) -> list[list[Prediction]]:
    """An episode is [observation, action] pairs. Each gives [observation, reward, done], or a problem as a dict.

    It stops once more than `patience` of them have run out of fuel.
    """
    dry = 0
    with closing(Belief(program)) as belief:
        results: list[list[Prediction]] = []
        for episode in episodes:
            results.append([])
            for seen, action in episode:
                prediction = belief.correct(seen) or belief.predict(action)
                if isinstance(prediction, Problem) and prediction.kind == "fuel":
                    dry += 1
                    if patience is not None and dry > patience:
                        raise Stopped(prediction)
                results[-1].append(_plain(prediction))
            journal.rollback(0)
        return results


def _unaided(belief: Belief, steps: EpisodeSteps) -> list[Prediction]:
    """Only the first observation is given. What follows a failure fails too. The belief is left as it was."""
    mark = journal.savepoint()
    failure, predictions = belief.correct(steps[0][0]), []
    for _, action in steps:
        prediction = failure or belief.predict(action)
        failure = prediction if isinstance(prediction, Problem) else None
        predictions.append(_plain(prediction))
    journal.rollback(mark)
    return predictions


def rollouts(
    program: Program, episodes: Sequence[EpisodeSteps], length: int, stride: int
) -> list[list[list[Prediction]]]:
    """For every `stride`th step of each episode, up to `length` predictions from the belief that the past gave."""
    with closing(Belief(program)) as belief:
        results: list[list[list[Prediction]]] = []
        for episode in episodes:
            results.append([])
            for at, (seen, action) in enumerate(episode):
                if at % stride == 0:
                    results[-1].append(_unaided(belief, episode[at : at + length]))
                if belief.correct(seen) is None:
                    belief.predict(action)
            journal.rollback(0)
        return results
