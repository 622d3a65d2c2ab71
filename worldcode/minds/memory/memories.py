"""An agent's private memories. They are stored as a list of changes, so that a tick writes only what it adds."""

import json
from array import array
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

LONGEST = 2_000  # characters in one memory


class Memory(NamedTuple):
    id: str  # "m1", "m2" and so on, for each agent
    tick: int
    kind: str  # observation, note, divergence, reflection or conclusion
    text: str
    importance: int  # 1 to 10
    place: str | None = None
    evidence: tuple[str, ...] = ()


def index_of(name: str) -> int:
    return int(name[1:]) - 1


def holds(text: str, words: str) -> bool:
    """In any case, and also where they were put down as JSON."""
    return any(form.casefold() in text.casefold() for form in (words, json.dumps(words, ensure_ascii=False)[1:-1]))


class Memories:
    def __init__(self, changes: Iterable[list[Any]] = ()) -> None:
        self.ever: list[Memory] = []  # with those since forgotten, so that an id gives its place
        self.kept = bytearray()
        self.retrieved, self.helped = array("q"), array("q")  # for how many plans, and for how many that worked
        self.vectors: dict[tuple[str, str], str] = {}  # by the embedding model's name and the memory's id
        self.unsaved: list[list[Any]] = []
        self.index: Any = None  # the retriever's
        for change in changes:
            self._apply(*change)

    def _apply(self, verb: str, *rest: Any) -> None:
        if verb == "add":
            tick, kind, text, importance, place, evidence = rest
            self.ever.append(Memory(f"m{len(self.ever) + 1}", tick, kind, text, importance, place, tuple(evidence)))
            self.kept.append(1)
            self.retrieved.append(0)
            self.helped.append(0)
        elif verb == "embed":
            self.vectors[rest[0], rest[1]] = rest[2]
        elif verb == "forget":
            self._forget(set(rest))
        else:
            counts = {"retrieved": self.retrieved, "helped": self.helped}[verb]
            for name in rest:
                counts[index_of(name)] += 1

    def _forget(self, names: set[str]) -> None:
        for name in names:
            self.kept[index_of(name)] = 0
        for at, memory in enumerate(self.ever):
            if not names.isdisjoint(memory.evidence):
                self.ever[at] = memory._replace(evidence=tuple(name for name in memory.evidence if name not in names))

    def change(self, verb: str, *rest: Any) -> None:
        if rest:
            self._apply(verb, *rest)
            self.unsaved.append([verb, *rest])

    def add(
        self, tick: int, kind: str, text: str, importance: int, place: str | None = None, evidence: Iterable[str] = ()
    ) -> Memory:
        text = text if len(text) <= LONGEST else text[: LONGEST - 3] + "..."
        self.change("add", tick, kind, text, importance, place, list(evidence))
        return self.ever[-1]

    def __iter__(self) -> Iterator[Memory]:
        return (memory for memory, kept in zip(self.ever, self.kept, strict=True) if kept)

    def named(self, names: Iterable[str]) -> list[Memory]:
        """Those that are not forgotten."""
        return [self.ever[index_of(name)] for name in names if self.kept[index_of(name)]]

    def since(self, count: int) -> list[Memory]:
        """Those added after the first `count`."""
        return self.named(memory.id for memory in self.ever[count:])

    def matching(self, words: str) -> list[Memory]:
        """The one with this id, or else all that hold these words."""
        by_id = [memory for memory in self if memory.id == words]
        return by_id or [memory for memory in self if holds(memory.text, words)]
