"""Chooses actions by searching on a model of an environment. No language model is asked."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

from ..engine.programs import Loaded, in_world
from ..engine.worker import Allowance, Stopped, Worker
from ..protocol.errors import UsageError, WorldError
from ..protocol.inputs import Program, is_too_deep
from ..protocol.requests.learning import PredictSteps
from ..protocol.requests.rl import SearchPlan, UpdateBelief

DEPTH, NODES = 50, 5_000
_MOST_DEPTH, _MOST_NODES, MOST_ACTIONS = 10_000, 10_000_000, 10_000
_UNSAID: Any = object()


class Model(NamedTuple):
    program: Program
    file: str  # for messages
    allowance: Allowance


class Foreseen(NamedTuple):
    action: Any
    observation: Any
    reward: float
    done: bool


def _listed(value: Any) -> Any:
    if not hasattr(value, "tolist"):
        raise TypeError(f"it holds a {type(value).__name__}")
    return value.tolist()


def plain(value: Any, what: str) -> Any:
    """As JSON data, with NumPy's arrays and numbers as lists and numbers."""
    try:
        found = json.loads(json.dumps(value, allow_nan=False, default=_listed))
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError(f"{what} is not plain data: {error}", "use finite numbers, text, lists and dicts") from None
    if is_too_deep(found):
        raise UsageError(f"{what} is nested too deeply")
    return found


def whole(name: str, value: Any, most: int) -> int:
    if type(value) is not int or not 1 <= value <= most:
        raise UsageError(f"{name} must be a whole number from 1 to {most:,}")
    return value


class Planner:
    """Call `observe` and `choose` in turn, and `reset` between episodes."""

    def __init__(self, model: Model, actions: Iterable[Any], depth: int = DEPTH, nodes: int = NODES) -> None:
        self._depth, self._nodes = whole("depth", depth, _MOST_DEPTH), whole("nodes", nodes, _MOST_NODES)
        listed = [action for action, _ in zip(actions, range(MOST_ACTIONS + 1), strict=False)]
        whole("the number of actions", len(listed), MOST_ACTIONS)
        self.actions: list[Any] = plain(listed, "an action")
        self.searches = self.surprises = self.failures = 0
        self._place, self._worker = in_world(model.program, model.file), Worker(model.allowance)
        try:
            self._loaded = Loaded(self._worker, model.program)
            self._loaded.send(PredictSteps([]))  # it says what a model lacks
        except Stopped as stopped:
            self.close()
            raise self._failure("this is not a model of an environment", stopped) from None
        self.reset()

    def _failure(self, message: str, stopped: Stopped) -> WorldError:
        return WorldError(message, problems=tuple(map(self._place, stopped.problems)))

    def reset(self) -> None:
        self.plan: list[Foreseen] = []  # its first step is the one chosen, until `observe` hears the outcome
        self._belief: bytes | None = None
        self._has_chosen = False

    def observe(self, observation: Any, action: Any = _UNSAID) -> None:
        """Give `action` if what was done is not what `choose` gave."""
        seen, chosen = plain(observation, "the observation"), [step.action for step in self.plan[: self._has_chosen]]
        taken = chosen if action is _UNSAID else [plain(action, "the action")]
        try:
            self._belief = self._loaded.send(UpdateBelief(self._belief or b"{}", taken, seen))
        except Stopped as stopped:
            raise self._failure("the model cannot take in the observation", stopped) from None
        was_followed = bool(chosen) and taken == chosen
        came_true = was_followed and self.plan[0].observation == seen
        self.surprises += was_followed and not came_true
        self.plan, self._has_chosen = self.plan[1:] if came_true else [], False

    def choose(self) -> Any:
        """The plan's next action. It searches only when the plan has run out or a prediction has failed."""
        if self._belief is None:
            raise UsageError("the planner has observed nothing yet", "call observe(observation) first")
        if not self.plan:
            try:
                best = self._loaded.send(SearchPlan(self._belief, self.actions, self._depth, self._nodes))
            except Stopped as stopped:
                raise self._failure("the model fails on every action", stopped) from None
            self.plan = [Foreseen(self.actions[index], seen, reward, done) for index, seen, reward, done in best.steps]
            self.searches, self.failures = self.searches + 1, self.failures + best.failures
        self._has_chosen = True
        return self.plan[0].action

    def close(self) -> None:
        self._worker.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
