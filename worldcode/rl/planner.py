"""Chooses actions by searching on a model of an environment. No language model is asked."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple, Self

from ..engine.programs import Loaded, in_world
from ..engine.worker import Allowance, Stopped, Worker
from ..protocol.errors import UsageError, WorldError
from ..protocol.inputs import Program
from ..protocol.requests.learning import PredictSteps
from ..protocol.requests.rl import SearchPlan, UpdateBelief
from .checks import MOST_ACTIONS, check_count, plain_data

DEPTH, NODES = 50, 5_000
_MOST_DEPTH, _MOST_NODES = 10_000, 10_000_000
_AS_CHOSEN: Any = object()  # None could be an action


class EnvironmentModel(NamedTuple):
    """A program that predicts an environment, and what is needed to run it."""

    program: Program
    file: str  # for messages
    allowance: Allowance


class PlannedStep(NamedTuple):
    """An action of a plan, and what the model predicts that it brings."""

    action: Any
    observation: Any
    reward: float
    done: bool


class Planner:
    """Plays an environment by planning on a model of it. Call `observe` and `choose` in turn, and `reset` between
    episodes."""

    def __init__(self, model: EnvironmentModel, actions: Iterable[Any], depth: int = DEPTH, nodes: int = NODES) -> None:
        self._depth = check_count("depth", depth, _MOST_DEPTH)
        self._nodes = check_count("nodes", nodes, _MOST_NODES)
        first_actions = list(islice(actions, MOST_ACTIONS + 1))  # there may be no end to them
        check_count("the number of actions", len(first_actions), MOST_ACTIONS)
        self.actions: list[Any] = plain_data(first_actions, "an action")
        self.searches = self.surprises = self.failures = 0
        self._relabel = in_world(model.program, model.file)
        self._worker = Worker(model.allowance)
        try:
            self._loaded = Loaded(self._worker, model.program)
            self._loaded.send(PredictSteps([]))  # it says what a model lacks
        except Stopped as stopped:
            self.close()
            raise self._failure("this is not a model of an environment", stopped) from None
        self.reset()

    def _failure(self, message: str, stopped: Stopped) -> WorldError:
        return WorldError(message, problems=tuple(map(self._relabel, stopped.problems)))

    def reset(self) -> None:
        """Forget the episode so far."""
        self.plan: list[PlannedStep] = []  # its first step is the one chosen, until `observe` hears the outcome
        self._belief: bytes | None = None
        self._has_chosen = False

    def observe(self, observation: Any, action: Any = _AS_CHOSEN) -> None:
        """Take in what the environment shows. Give `action` if what was done is not what `choose` gave."""
        observation = plain_data(observation, "the observation")
        chosen = [self.plan[0].action] if self._has_chosen and self.plan else []
        taken = chosen if action is _AS_CHOSEN else [plain_data(action, "the action")]
        try:
            self._belief = self._loaded.send(UpdateBelief(self._belief or b"{}", taken, observation))
        except Stopped as stopped:
            raise self._failure("the model cannot take in the observation", stopped) from None
        was_followed = bool(chosen) and taken == chosen
        came_true = was_followed and self.plan[0].observation == observation
        if was_followed and not came_true:
            self.surprises += 1
        self.plan = self.plan[1:] if came_true else []
        self._has_chosen = False

    def choose(self) -> Any:
        """The plan's next action. It searches only when the plan has run out or a prediction has failed."""
        if self._belief is None:
            raise UsageError("the planner has observed nothing yet", "call observe(observation) first")
        if not self.plan:
            try:
                best = self._loaded.send(SearchPlan(self._belief, self.actions, self._depth, self._nodes))
            except Stopped as stopped:
                raise self._failure("the model fails on every action", stopped) from None
            self.plan = [
                PlannedStep(self.actions[index], seen, reward, done) for index, seen, reward, done in best.steps
            ]
            self.searches += 1
            self.failures += best.failures
        self._has_chosen = True
        return self.plan[0].action

    def close(self) -> None:
        self._worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
