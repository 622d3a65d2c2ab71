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
_SPLIT_NAMES = {"train": TRAIN, "training": TRAIN, "test": TEST, "testing": TEST}
_SPLIT_NAMES |= dict.fromkeys(("validation", "valid", "val", "dev"), VALIDATION)
_MOST_BYTES = 100_000_000
_FORM = (
    'a line is like {"observation": 4, "action": 1, "next_observation": 5, "reward": -1, "done": false}, '
    'or holds an episode of those as {"transitions": [...]}'
)
_NESTING = frozenset({dict, list})
_sorted_json = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


class Transition(NamedTuple):
    """One step in an environment: what was seen and done, and what came of it."""

    observation: Any
    action: Any
    next_observation: Any
    reward: float
    done: bool

    @property
    def pair(self) -> str:
        """The observation and the action as text, which is the same for every repeat of this case."""
        return canonical([self.observation, self.action])


class Episode(NamedTuple):
    """The steps of one episode, and where they were read from. `split` is None if the file names none."""

    steps: list[Transition]
    file: str
    lines: list[int]  # of each step
    split: str | None = None

    @property
    def id(self) -> str:
        """A hash of the steps alone, so that it is the same in any file and any format."""
        return encoding.name("episode", canonical(self.steps).encode())[:20]


def _int_if_whole(number: float) -> float:
    return int(number) if float(number).is_integer() and abs(number) < 1e15 else number


def canonical(value: Any) -> str:
    """`value` as JSON in one fixed form. Tools that rewrite JSON reorder keys, and may turn 2.0 into 2."""
    text = _sorted_json(value)
    return _sorted_json(json.loads(text, parse_float=lambda n: _int_if_whole(float(n)))) if ".0" in text else text


def _flag(row: dict[str, Any], key: str, place: str) -> bool:
    if row.get(key, False) not in (True, False):
        raise UsageError(f"{place}: {key} must be true or false", _FORM)
    return bool(row.get(key))


def _transition(row: Any, place: str) -> Transition:
    if not isinstance(row, dict):
        raise UsageError(f"{place}: this must be an object", _FORM)
    ending = "terminated" if "terminated" in row and "done" not in row else "done"
    try:
        values = row["observation"], row["action"], row["next_observation"]
        reward, _ = row["reward"], row[ending]
    except KeyError as missing:
        raise UsageError(f"{place}: {missing.args[0]} is missing", _FORM) from None
    if type(reward) not in (int, float) or not abs(reward) < 1e300:
        raise UsageError(f"{place}: reward must be a number", _FORM)
    if not _NESTING.isdisjoint(map(type, values)) and inputs.is_too_deep(list(values)):
        raise UsageError(f"{place}: this nests more than {inputs.DEEPEST} levels deep")
    return Transition(*values, _int_if_whole(reward), _flag(row, ending, place))


def _split(row: dict[str, Any], place: str) -> str | None:
    """The split that a row names, at its top or in its metadata."""
    metadata = row.get("metadata")
    split = row.get("split", metadata.get("split") if isinstance(metadata, dict) else None)
    if split not in (None, "") and str(split).strip().lower() not in _SPLIT_NAMES:
        raise UsageError(f"{place}: there is no split {str(split)[:40]!r}", "write train, validation or test")
    return _SPLIT_NAMES.get(str(split).strip().lower())


def _whole_episode(row: dict[str, Any], name: str, line: int) -> Episode:
    """The episode of a line that holds all of its transitions."""
    if not isinstance(row["transitions"], list):
        raise UsageError(f"{name}:{line}: transitions must be a list", _FORM)
    steps = [_transition(step, f"{name}:{line}: step {number}") for number, step in enumerate(row["transitions"], 1)]
    return Episode(steps, Path(name).name, [line] * len(steps), _split(row, f"{name}:{line}"))


def _episodes(rows: Iterable[tuple[int, int, Any]], name: str) -> list[Episode]:
    """Group plain rows by `episode`. Without that, one begins wherever a row does not follow on from the last."""
    episodes: list[Episode] = []
    unfinished: dict[str, Episode] = {}
    for line, _, row in rows:
        if isinstance(row, dict) and "transitions" in row:
            episodes.append(_whole_episode(row, name, line))
            continue
        place = f"{name}:{line}"
        step = _transition(row, place)
        split = _split(row, place)
        episode_name = row.get("episode", row.get("episode_id"))
        key = canonical(episode_name)
        current = unfinished.get(key)
        if current and episode_name is not None and current.split != split:
            raise UsageError(f"{place}: the episode {key[:40]} has another split on line {current.lines[0]}")
        follows = current and current.split == split and current.steps[-1].next_observation == step.observation
        if current is None or not (follows or episode_name is not None):
            current = unfinished[key] = Episode([], Path(name).name, [], split)
            episodes.append(current)
        current.steps.append(step)
        current.lines.append(line)
        if _flag(row, "truncated", place) or step.done:
            del unfinished[key]
    return [episode for episode in episodes if episode.steps]


def read(path: Path) -> list[Episode]:
    """The episodes of a file, in their order there."""
    episodes = _episodes(jsonlines.values(read_text(path, _MOST_BYTES), str(path), _FORM), str(path))
    if not episodes:
        raise UsageError(f"{path} has no transitions", _FORM)
    return episodes
