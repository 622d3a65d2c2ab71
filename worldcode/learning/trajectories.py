"""Reads recorded episodes: PatchWorld's JSON Lines, one episode a line, or plain rows, one transition a line."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from worldcode_library import encoding

from ..protocol import inputs
from ..protocol.errors import UsageError
from ..text import jsonlines
from ..text.files import read_text

TRAIN, VALIDATION, TEST = SPLITS = ("train", "validation", "test")
_LABELS = {"train": TRAIN, "training": TRAIN, "test": TEST, "testing": TEST}
_LABELS |= dict.fromkeys(("validation", "valid", "val", "dev"), VALIDATION)
_LARGEST = 100_000_000
_FORM = (
    'a line is like {"observation": 4, "action": 1, "next_observation": 5, "reward": -1, "done": false}, '
    'or holds an episode of those as {"transitions": [...]}'
)
_NESTING = frozenset({dict, list})
_sorted_json = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


class Transition(NamedTuple):
    observation: Any
    action: Any
    next_observation: Any
    reward: float
    done: bool

    @property
    def pair(self) -> str:
        return canonical([self.observation, self.action])


class Episode(NamedTuple):
    steps: list[Transition]
    file: str
    lines: list[int]  # of each step
    split: str | None = None

    @property
    def id(self) -> str:
        """Follows from what happened alone, so that it is the same in any file and any format."""
        return encoding.name("episode", canonical(self.steps).encode())[:20]


def _whole_if_it_can(number: float) -> float:
    return int(number) if float(number).is_integer() and abs(number) < 1e15 else number


def canonical(value: Any) -> str:
    """Tools that rewrite JSON reorder keys, and do not keep 2.0 apart from 2."""
    text = _sorted_json(value)
    return _sorted_json(json.loads(text, parse_float=lambda n: _whole_if_it_can(float(n)))) if ".0" in text else text


def _flag(row: dict[str, Any], key: str, place: str) -> bool:
    if row.get(key, False) not in (True, False):
        raise UsageError(f"{place}: {key} must be true or false", _FORM)
    return bool(row.get(key))


def _transition(row: Any, place: str) -> Transition:
    if not isinstance(row, dict):
        raise UsageError(f"{place}: this must be an object", _FORM)
    ending = "terminated" if "terminated" in row and "done" not in row else "done"
    try:
        *seen, reward, _ = row["observation"], row["action"], row["next_observation"], row["reward"], row[ending]
    except KeyError as missing:
        raise UsageError(f"{place}: {missing.args[0]} is missing", _FORM) from None
    if type(reward) not in (int, float) or not abs(reward) < 1e300:
        raise UsageError(f"{place}: reward must be a number", _FORM)
    if not _NESTING.isdisjoint(map(type, seen)) and inputs.is_too_deep(seen):
        raise UsageError(f"{place}: this nests more than {inputs.DEEPEST} levels deep")
    return Transition(seen[0], seen[1], seen[2], _whole_if_it_can(reward), _flag(row, ending, place))


def _label(row: dict[str, Any], place: str) -> str | None:
    metadata = row.get("metadata")
    label = row.get("split", metadata.get("split") if isinstance(metadata, dict) else None)
    if label not in (None, "") and str(label).strip().lower() not in _LABELS:
        raise UsageError(f"{place}: there is no split {str(label)[:40]!r}", "write train, validation or test")
    return _LABELS.get(str(label).strip().lower())


def _whole(row: dict[str, Any], name: str, line: int) -> Episode:
    if not isinstance(row["transitions"], list):
        raise UsageError(f"{name}:{line}: transitions must be a list", _FORM)
    steps = [_transition(step, f"{name}:{line}: step {at}") for at, step in enumerate(row["transitions"], 1)]
    return Episode(steps, Path(name).name, [line] * len(steps), _label(row, f"{name}:{line}"))


def _episodes(rows: Iterable[tuple[int, int, Any]], name: str) -> list[Episode]:
    """Plain rows are grouped by `episode`. Without that, one begins wherever a row does not follow on from the last."""
    episodes: list[Episode] = []
    going: dict[str, Episode] = {}
    for line, _, row in rows:
        if isinstance(row, dict) and "transitions" in row:
            episodes.append(_whole(row, name, line))
            continue
        place = f"{name}:{line}"
        step, label = _transition(row, place), _label(row, place)
        named = row.get("episode", row.get("episode_id"))
        key = canonical(named)
        current = going.get(key)
        if current and named is not None and current.split != label:
            raise UsageError(f"{place}: the episode {key[:40]} has another split on line {current.lines[0]}")
        follows = current and current.split == label and current.steps[-1].next_observation == step.observation
        if current is None or not (follows or named is not None):
            current = going[key] = Episode([], Path(name).name, [], label)
            episodes.append(current)
        current.steps.append(step)
        current.lines.append(line)
        if _flag(row, "truncated", place) or step.done:
            del going[key]
    return [episode for episode in episodes if episode.steps]


def read(path: Path) -> list[Episode]:
    episodes = _episodes(jsonlines.values(read_text(path, _LARGEST), str(path), _FORM), str(path))
    if not episodes:
        raise UsageError(f"{path} has no transitions", _FORM)
    return episodes
