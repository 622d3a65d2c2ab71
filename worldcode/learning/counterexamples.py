"""Chooses the training transitions that a prompt shows: a few of each kind, so that rare kinds are seen too."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

from ..text.predictions import clipped
from .scores import Mark, is_same
from .trajectories import Episode, Transition

_ROOM, _LONGEST = 9_000, 1_500  # characters for all of them, and for one value
_FOR_A_DRAFT, _CLUSTERS, _EACH, _HISTORY = 30, 6, 3, 2
_DIGITS = re.compile(r"\d+")


class Shown(NamedTuple):
    text: str
    pairs: list[str]  # each (observation, action) whose outcome the text gives away


class _Case(NamedTuple):
    mark: Mark
    earlier: list[Transition]


def _sort_of(value: Any) -> str:
    """Of an action: its verb, or a small number itself."""
    if isinstance(value, dict):
        value = value.get("action", value.get("name", " ".join(sorted(value))))
    if isinstance(value, str):
        return _DIGITS.sub("0", "".join(value.lower().split()[:1]))
    return str(value) if isinstance(value, int) else ""


def _difference(one: Any, other: Any) -> str:
    if is_same(one, other):
        return "same"
    if isinstance(one, dict) and isinstance(other, dict):
        return " ".join(key for key in sorted(one | other) if one.get(key) != other.get(key))
    return _DIGITS.sub("0", " ".join(other.split()[:2])) if isinstance(other, str) else "other"


def _outcome(step: Transition) -> tuple[Any, ...]:
    reward = step.reward if isinstance(step.reward, int) else step.reward > 0
    return _sort_of(step.action), _difference(step.observation, step.next_observation), reward, step.done


def _mistake(mark: Mark) -> tuple[Any, ...]:
    if mark.problem:
        return mark.problem["kind"], mark.problem.get("line")
    return *mark.wrong, *_outcome(mark.truth)


def _clusters(episodes: Sequence[Episode], marks: list[Mark], only_wrong: bool) -> list[tuple[int, list[_Case]]]:
    """The largest first, each with its size and its distinct cases."""
    found: dict[tuple[Any, ...], list[_Case]] = {}
    places = ((episode, at) for episode in episodes for at in range(len(episode.steps)))
    for (episode, at), mark in zip(places, marks, strict=True):
        if mark.right < 3 or not only_wrong:
            key = _mistake(mark) if only_wrong else _outcome(mark.truth)
            found.setdefault(key, []).append(_Case(mark, episode.steps[max(0, at - _HISTORY) : at]))
    largest = sorted(found.values(), key=len, reverse=True)
    return [(len(cases), list({case.mark.truth.pair: case for case in cases}.values())) for cases in largest]


def _turned(items: list[Any], by: int) -> list[Any]:
    return items[by % len(items) :] + items[: by % len(items)]


def _result(observation: Any, reward: float, done: bool) -> str:
    return f"{clipped(observation, _LONGEST)}, reward {reward:.10g}, done {str(done).lower()}"


def _line(step: Transition) -> str:
    given = f"observation {clipped(step.observation, _LONGEST)}, action {clipped(step.action, _LONGEST)}"
    return f"{given} -> {_result(*step[2:])}"


def _fitted(entries: Iterator[tuple[str, list[Transition]]]) -> Shown:
    lines: list[str] = []
    pairs, room = [], _ROOM
    for text, steps in entries:
        if len(text) <= room or not lines:
            lines.append(text)
            pairs += [step.pair for step in steps]
            room -= len(text)
    return Shown("\n".join(lines), list(dict.fromkeys(pairs)))


def samples(episodes: Sequence[Episode], marks: list[Mark], turn: int) -> Shown:
    """For a first draft: one of each kind of action and outcome, then a second of each, and so on."""
    rows = zip_longest(*(_turned(cases, turn) for _, cases in _clusters(episodes, marks, False)[:_FOR_A_DRAFT]))
    steps = [case.mark.truth for row in rows for case in row if case][:_FOR_A_DRAFT]
    return _fitted((f"- {_line(step)}", [step]) for step in steps)


def _told(case: _Case, heading: str) -> tuple[str, list[Transition]]:
    """The first of a cluster comes with the steps before it, in which a hidden cause may lie."""
    problem, earlier = case.mark.problem, case.earlier if heading else []
    if problem:
        said = f"failed at line {problem.get('line', 0)}: {clipped(problem['message'], 300)}"
    else:
        said = f"said {_result(*case.mark.prediction)}"
    lines = [f"- {_line(case.mark.truth)}", f"  the program {said}"]
    lines += [f"  {back} before: {_line(step)}" for back, step in enumerate(reversed(earlier), 1)]
    return heading + "\n".join(lines), [case.mark.truth, *earlier]


def counterexamples(episodes: Sequence[Episode], marks: list[Mark], turn: int) -> Shown:
    """Each `turn` has other cases, and other clusters if there are many."""
    clusters = _clusters(episodes, marks, True)
    clusters = _turned(clusters, turn * _CLUSTERS)[:_CLUSTERS] if len(clusters) > _CLUSTERS else clusters

    def entries() -> Iterator[tuple[str, list[Transition]]]:
        for size, cases in clusters:
            first = cases[0].mark
            heading = (
                f"\n{size:,} like these, {'failing' if first.problem else 'wrong in ' + ', '.join(first.wrong)}:\n"
            )
            for at, case in enumerate(_turned(cases, turn * _EACH)[:_EACH]):
                yield _told(case, "" if at else heading)

    return _fitted(entries())
