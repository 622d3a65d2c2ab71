"""An agent's mind at one commit: its capsule and plan, its turn with each prompt, and its memories."""

from typing import Any

from worldcode_library import commits, trees
from worldcode_library.store import Store

from ..history.cache import Memo
from ..protocol.errors import UsageError
from . import traces
from .storage import Shelf

_PAGE = 20


class _Rereading(Store):
    """Memories are a chain with a link for each tick, and every tick's chain has the links of the one before."""

    def __init__(self, store: Store) -> None:
        vars(self).update(vars(store))
        self._links: Memo[Any] = Memo(50_000)

    def get_json(self, name: str) -> Any:
        value = self._links.peek(name) or super().get_json(name)
        is_link = isinstance(value, dict) and value.keys() == {"previous", "entries"}
        return self._links.get(name, lambda: value) if is_link else value


def _recall(store: Store, branch: str, commit: commits.Commit, agent: str) -> dict[str, Any]:
    name, shelf = commit.id, Shelf(store).open(commit.minds)
    try:
        memories = traces.memories(store, name, agent)[::-1]
    except UsageError:  # no model or person has played it
        return {"policy": trees.get(store, commit.minds, f"policy/{agent}"), "own": shelf.own(agent)}
    state, turn = shelf.state(agent), None
    if (tick := state.trace.get("tick")) is not None:  # its latest turn may be long past
        own = commits.earliest(store, name, lambda link: link.tick >= tick).id
        turn = next(iter(traces.trace(store, branch, own, agent, tick)), None)
    return {"state": state, "turn": turn, "memories": memories}


class Minds:
    def __init__(self, store: Store) -> None:
        self._store = _Rereading(store)
        self._recalled: Memo[dict[str, Any]] = Memo(8)

    def of(self, branch: str, commit: commits.Commit, agent: str, words: str, first: int) -> dict[str, Any]:
        """`shown` is a page of the memories that have these words."""
        found = self._recalled.get((branch, commit.id, agent), lambda: _recall(self._store, branch, commit, agent))
        wanted, rows = words.casefold(), found.get("memories", ())
        rows = [row for row in rows if wanted in (row["id"], row["kind"]) or wanted in row["text"].casefold()]
        return {**found, "shown": rows}
