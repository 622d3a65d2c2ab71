"""Compares raw predictions with recorded truth, on the host. The worker is given only observations and actions."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, TypedDict

from ..engine.programs import Loaded
from ..protocol.errors import ProblemJson
from ..protocol.requests.learning import EpisodeSteps, Prediction, PredictRollouts, PredictSteps
from .trajectories import Episode, Transition

_HORIZONS = (1, 2, 5, 10)  # the steps of a rollout that are scored
_STRIDE = 5  # steps between the starts of two rollouts
_BATCH = 5_000  # transitions in one request


class Score(NamedTuple):
    """One prediction against the truth, and which of its parts are right. One that failed scores zero throughout."""

    truth: Transition
    prediction: list[Any]  # [observation, reward, done]; empty if it failed
    problem: ProblemJson | None = None  # why it failed
    observation: bool = False
    reward: bool = False
    done: bool = False
    f1: float = 0
    set_f1: float = 0

    @property
    def right_parts(self) -> int:
        return self.observation + self.reward + self.done

    @property
    def wrong_parts(self) -> list[str]:
        return [part for part in ("observation", "reward", "done") if not getattr(self, part)]

    @property
    def is_right(self) -> bool:
        return self.observation and self.reward and self.done


class Summary(TypedDict):
    """The figures of many predictions. Each is a mean over all the transitions, or None if there are none."""

    transitions: int
    exact: float | None
    token_f1: float | None
    token_f1_set: float | None
    reward: float | None
    done: float | None
    all_right: float | None
    failed: float | None


class BesideBaseline(TypedDict):
    """A program's figures, and those of copying the last observation, on the same transitions."""

    model: Summary
    baseline: Summary


class RolloutRow(BesideBaseline):
    """The figures of predictions that look `steps` ahead."""

    steps: int


def is_same(left: Any, right: Any) -> bool:
    """Whether two values are equal as JSON: 1 is 1.0, but is not true."""
    if left != right:
        return False
    if isinstance(left, dict):
        return all(is_same(value, right[key]) for key, value in left.items())
    if isinstance(left, list):
        return all(map(is_same, left, right))
    return isinstance(left, bool) == isinstance(right, bool)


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
    """How far the words of two observations overlap: F1 over multisets, and over sets as PatchWorld has it."""
    guessed, actual = _tokens(guess), _tokens(truth)
    shared = set(guessed).intersection(actual)
    if not shared:
        return 0, 0
    common = (Counter(guessed) & Counter(actual)).total()
    return 2 * common / (len(guessed) + len(actual)), 2 * len(shared) / (len(set(guessed)) + len(set(actual)))


def _score(truth: Transition, prediction: Prediction) -> Score:
    if isinstance(prediction, dict):
        return Score(truth, [], prediction)
    observation, reward, done = prediction
    is_exact = is_same(observation, truth.next_observation)
    is_reward_right = math.isclose(reward, truth.reward, rel_tol=1e-6, abs_tol=1e-9)
    f1, set_f1 = (1.0, 1.0) if is_exact else token_f1(observation, truth.next_observation)
    return Score(truth, prediction, None, is_exact, is_reward_right, done == truth.done, f1, set_f1)


def _batches(episodes: Sequence[Episode]) -> Iterator[list[EpisodeSteps]]:
    """The episodes' observations and actions, a few thousand steps at a time."""
    batch: list[EpisodeSteps] = []
    size = 0
    for episode in episodes:
        batch.append([step[:2] for step in episode.steps])
        size += len(episode.steps)
        if size >= _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def one_step(loaded: Loaded, episodes: Sequence[Episode], patience: int | None = None) -> list[Score]:
    """Score the program's prediction of each transition, in order.

    Raises Stopped if more than `patience` predictions of a batch run out of fuel.
    """
    truths = (step for episode in episodes for step in episode.steps)

    def score_batch(predictions: list[list[Prediction]]) -> list[Score]:
        return [_score(next(truths), prediction) for episode in predictions for prediction in episode]

    with ThreadPoolExecutor(1) as scorer:  # one batch is scored while the worker predicts the next
        jobs = [scorer.submit(score_batch, loaded.send(PredictSteps(batch, patience))) for batch in _batches(episodes)]
    scores = [score for job in jobs for score in job.result()]
    if len(scores) != sum(len(episode.steps) for episode in episodes):
        raise ValueError("there must be one prediction for each transition")
    return scores


def _baseline(truth: Transition, last_observation: Any) -> Score:
    """Score the prediction that nothing changes, nothing is earned, and nothing ends."""
    return _score(truth, [last_observation, 0, False])


def summary(scores: Sequence[Score]) -> Summary:
    def mean(values: Iterable[float]) -> float | None:
        return math.fsum(values) / len(scores) if scores else None

    return {
        "transitions": len(scores),
        "exact": mean(score.observation for score in scores),
        "token_f1": mean(score.f1 for score in scores),
        "token_f1_set": mean(score.set_f1 for score in scores),
        "reward": mean(score.reward for score in scores),
        "done": mean(score.done for score in scores),
        "all_right": mean(score.is_right for score in scores),
        "failed": mean(score.problem is not None for score in scores),
    }


def beside_baseline(scores: Sequence[Score]) -> BesideBaseline:
    """Summarise the scores of `one_step`, and the baseline's on the same transitions."""
    copied = [_baseline(score.truth, score.truth.observation) for score in scores]
    return {"model": summary(scores), "baseline": summary(copied)}


def rollouts(loaded: Loaded, episodes: Sequence[Episode]) -> list[RolloutRow]:
    """Score predictions of several steps. From every fifth step, the program gets actions and no more observations."""
    requests = (PredictRollouts(batch, _HORIZONS[-1], _STRIDE) for batch in _batches(episodes))
    by_episode = (windows for request in requests for windows in loaded.send(request))
    model: dict[int, list[Score]] = {horizon: [] for horizon in _HORIZONS}
    copied: dict[int, list[Score]] = {horizon: [] for horizon in _HORIZONS}
    for episode, windows in zip(episodes, by_episode, strict=True):
        for start, predictions in zip(range(0, len(episode.steps), _STRIDE), windows, strict=True):
            for horizon in _HORIZONS:
                if horizon <= len(predictions):
                    truth = episode.steps[start + horizon - 1]
                    model[horizon].append(_score(truth, predictions[horizon - 1]))
                    copied[horizon].append(_baseline(truth, episode.steps[start].observation))
    return [
        {"steps": horizon, "model": summary(model[horizon]), "baseline": summary(copied[horizon])}
        for horizon in _HORIZONS
        if model[horizon]
    ]
