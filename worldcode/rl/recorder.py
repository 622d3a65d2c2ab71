"""Trajectories as JSON Lines, one episode a line, in PatchWorld's format."""

import json
import os
import secrets
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from worldcode_library.store import Store

from ..engine.worker import Worker
from ..history import reader
from ..history.replay import revisit
from ..protocol.errors import UsageError
from ..protocol.inputs import is_tick
from ..protocol.requests.rl import ObserveWithRewards

_SPLITS = ("train", "train", "train", "val", "test")
_SQLITE = b"SQLite format 3\0"


class Episode(NamedTuple):
    transitions: list[dict[str, Any]]
    success: bool

    @property
    def total_reward(self) -> float:
        return float(sum(found["reward"] for found in self.transitions))


def transition(observation: Any, action: Any, following: Any, reward: float, done: bool) -> dict[str, Any]:
    return {"observation": observation, "action": action, "next_observation": following, "reward": reward, "done": done}


def _steps_of(store: Store, worker: Worker, name: str, agent: str, as_text: bool) -> Iterator[dict[str, Any] | None]:
    """None stands for a break: the view or the program changed, and no action of a tick did it."""
    before: list[Any] = []  # its last view, while the agent exists
    existed = False
    for commit, engine in revisit(store, worker, name):
        is_present = agent in engine.agents()
        if not (is_present or before):
            continue
        now = engine.send(ObserveWithRewards([agent]))[agent]
        view = now.get("view")
        after = [json.dumps(view) if as_text and not isinstance(view, str) else view] if is_present else []
        inputs = reader.section(store, commit, "inputs", [])
        if before and is_tick(inputs):
            action = [{"action": found["action"], "args": found["args"]} for found in now["outcomes"]]
            yield transition(before[0], action, (after or before)[0], now["reward"], bool(commit.done) or not after)
        elif before != after or inputs[0]["kind"] == "patch":
            yield None
        before, existed = after, True
    if not existed:
        engine.require_agent(agent)


def of_agent(store: Store, worker: Worker, name: str, agent: str, steps: int, as_text: bool) -> Iterator[Episode]:
    """The history up to `name` as one agent saw it. An action is the list of its calls in a tick."""
    taken: list[dict[str, Any]] = []
    for found in _steps_of(store, worker, name, agent, as_text):
        taken += filter(None, [found])
        if taken and (found is None or found["done"] or len(taken) == steps):
            yield Episode(taken, taken[-1]["done"])
            taken = []
    if taken:
        yield Episode(taken, False)


def _check_target(out: Path) -> None:
    if out.exists() and not out.is_file():
        raise UsageError(f"cannot write {out}: it is not a plain file")
    for suffix in ("", "-wal", "-shm", "-journal"):
        owner = Path(str(out).removesuffix(suffix))
        if owner.is_file():
            with owner.open("rb") as file:
                if file.read(len(_SQLITE)) == _SQLITE:
                    raise UsageError(f"{out} is a repository, or a part of one", "name another file")


def save(out: Path, env: str, episodes: Iterable[Episode]) -> dict[str, Any]:
    """The file is replaced only once every episode is written."""
    target = Path(os.path.realpath(out))
    draft, count, transitions = target.parent / f".{secrets.token_hex(8)}.part", 0, 0
    try:
        _check_target(target)
        with draft.open("x", encoding="utf-8", newline="") as file:
            for index, episode in enumerate(episodes):
                metadata = {"env": env, "item_id": f"{env}_{index}", "task_idx": index, "rollout_index": 0}
                metadata |= {"split": _SPLITS[index % len(_SPLITS)], "success": episode.success}
                metadata |= {"total_reward": episode.total_reward}
                print(json.dumps({"metadata": metadata, "transitions": episode.transitions}), file=file)
                count, transitions = count + 1, transitions + len(episode.transitions)
        if not count:
            raise UsageError(
                "there is nothing to record, as the agent has lived through no tick", "run the world first"
            )
        draft.replace(target)
    except OSError as error:
        raise UsageError(f"cannot write {out}: {error.strerror}") from None
    finally:
        if os.path.exists(draft):
            draft.unlink()
    return {"file": str(out), "episodes": count, "transitions": transitions}
