"""Compares raw predictions with recorded truth, on the host. The worker is given only observations and actions."""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from ..engine.programs import Loaded
from ..protocol.requests.learning import Prediction, PredictRollouts, PredictSteps
from .trajectories import Episode, Transition

HORIZONS, _STRIDE = (1, 2, 5, 10), 5
_BATCH = 5_000  # transitions in one request


class Mark(NamedTuple):
    """One prediction against the truth. One that failed has a `problem`, and scores zero throughout."""

    truth: Transition
    prediction: Any  # [observation, reward, done], or a problem as a dict
    observation: bool = False
    reward: bool = False
    done: bool = False
    f1: float = 0
    set_f1: float = 0

    @property
    def problem(self) -> dict[str, Any] | None:
        return self.prediction if isinstance(self.prediction, dict) else None

    @property
    def right(self) -> int:
        return self.observation + self.reward + self.done

    @property
    def wrong(self) -> list[str]:
        return [part for part in ("observation", "reward", "done") if not getattr(self, part)]


def is_same(one: Any, other: Any) -> bool:
    """As JSON values: 1 is 1.0, but is not true."""
    if one != other:
        return False
    if isinstance(one, dict):
        return all(is_same(item, other[key]) for key, item in one.items())
    if isinstance(one, list):
        return all(map(is_same, one, other))
    return isinstance(one, bool) == isinstance(other, bool)


def _tokens(value: Any) -> list[str]:
    """Lowercased words. Of JSON they are its keys and values, so that brackets and commas earn nothing."""
    if isinstance(value, str):
        return value.lower().split()
    if isinstance(value, dict | list):
        parts = [*value, *value.values()] if isinstance(value, dict) else value
        return [token for part in parts for token in _tokens(part)]
    if type(value) is int or (type(value) is float and value.is_integer()):
        return [str(int(value))]
    return [json.dumps(value)]


def token_f1(guess: Any, truth: Any) -> tuple[float, float]:
    """Over multisets of tokens, and over sets as PatchWorld has it."""
    ours, theirs = _tokens(guess), _tokens(truth)
    shared = set(ours).intersection(theirs)
    if not shared:
        return 0, 0
    common = (Counter(ours) & Counter(theirs)).total()
    return 2 * common / (len(ours) + len(theirs)), 2 * len(shared) / (len(set(ours)) + len(set(theirs)))


def mark(truth: Transition, prediction: Any) -> Mark:
    if isinstance(prediction, dict):
        return Mark(truth, prediction)
    observation, reward, done = prediction
    exact = is_same(observation, truth.next_observation)
    paid = math.isclose(reward, truth.reward, rel_tol=1e-6, abs_tol=1e-9)
    f1, set_f1 = (1.0, 1.0) if exact else token_f1(observation, truth.next_observation)
    return Mark(truth, prediction, exact, paid, done == truth.done, f1, set_f1)


def _batches(episodes: Sequence[Episode]) -> Iterator[list[list[Any]]]:
    batch: list[list[Any]] = []
    size = 0
    for at, episode in enumerate(episodes, 1):
        batch.append([step[:2] for step in episode.steps])
        size += len(episode.steps)
        if size >= _BATCH or at == len(episodes):
            yield batch
            batch, size = [], 0


def one_step(loaded: Loaded, episodes: Sequence[Episode], patience: int | None = None) -> list[Mark]:
    """Raises Stopped if more than `patience` predictions of a batch run out of fuel."""
    truths, marks = (step for episode in episodes for step in episode.steps), list[Mark]()

    def take(predictions: list[list[Prediction]]) -> None:
        marks.extend(mark(next(truths), one) for episode in predictions for one in episode)

    with ThreadPoolExecutor(1) as marking:  # one batch is marked while the worker predicts the next
        jobs = [marking.submit(take, loaded.send(PredictSteps(batch, patience))) for batch in _batches(episodes)]
    for job in jobs:
        job.result()
    if len(marks) != sum(len(episode.steps) for episode in episodes):
        raise ValueError("there must be one prediction for each transition")
    return marks


def copying(episodes: Sequence[Episode]) -> list[Mark]:
    """The baseline: nothing changes, nothing is earned, and nothing ends."""
    return [mark(step, [step.observation, 0, False]) for episode in episodes for step in episode.steps]


def summary(marks: Sequence[Mark]) -> dict[str, Any]:
    """Each figure is a mean over all the transitions, or None if there are none."""
    totals = {
        "exact": sum(found.observation for found in marks),
        "token_f1": math.fsum(found.f1 for found in marks),
        "token_f1_set": math.fsum(found.set_f1 for found in marks),
        "reward": sum(found.reward for found in marks),
        "done": sum(found.done for found in marks),
        "all_right": sum(found.right == 3 for found in marks),
        "failed": sum(isinstance(found.prediction, dict) for found in marks),
    }
    return {"transitions": len(marks)} | {key: total / len(marks) if marks else None for key, total in totals.items()}


def rollouts(loaded: Loaded, episodes: Sequence[Episode]) -> list[dict[str, Any]]:
    """From every fifth step, the program gets the recorded actions and no more observations."""
    runs = (one for batch in _batches(episodes) for one in loaded.send(PredictRollouts(batch, HORIZONS[-1], _STRIDE)))
    marks: dict[int, list[tuple[Mark, Mark]]] = {horizon: [] for horizon in HORIZONS}
    for episode, windows in zip(episodes, runs, strict=True):
        for start, predictions in zip(range(0, len(episode.steps), _STRIDE), windows, strict=True):
            copied = [episode.steps[start].observation, 0, False]
            for horizon in HORIZONS:
                if horizon <= len(predictions):
                    truth = episode.steps[start + horizon - 1]
                    marks[horizon].append((mark(truth, predictions[horizon - 1]), mark(truth, copied)))
    return [
        {"steps": horizon, "model": summary([a for a, _ in pairs]), "baseline": summary([b for _, b in pairs])}
        for horizon, pairs in marks.items()
        if pairs
    ]
