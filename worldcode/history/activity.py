"""What was done and said in a commit. A tick may have many thousands of each, so only a page of them is ever shaped."""

from typing import Any, NamedTuple

from worldcode_library.commits import Commit
from worldcode_library.store import Store

from ..protocol.inputs import Act
from ..protocol.steps import Event
from .cache import Memo


class Happened(NamedTuple):
    acts: list[tuple[Act, Any]]  # each with its outcome
    events: list[Event]


class Happenings:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._read: Memo[Happened] = Memo(4)

    def of(self, commit: Commit) -> Happened:
        def read() -> Happened:
            names = commit.inputs, commit.outcomes, commit.events
            sections: list[Any] = [self._store.get_json(name) if name else [] for name in names]
            inputs, outcomes, events = sections
            acts = [given for given in inputs if given["kind"] == "act"]
            return Happened(list(zip(acts, outcomes, strict=False)), events)

        return self._read.get(commit, read)
