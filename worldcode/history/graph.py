"""The shape of all branches together, found without reading the plain ticks between its turning points."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from worldcode_library import commits
from worldcode_library.commits import Link
from worldcode_library.errors import Damaged
from worldcode_library.store import Store

from . import tables


class _Walker(NamedTuple):
    """On its way from a branch's head to the root."""

    at: Link
    rank: int  # that of the oldest branch that passes here
    below: Link | None  # the last commit on the way that has a row
    after_input: bool = False  # the commit just left was not a tick


def _above(store: Store, link: Link, name: str) -> Link:
    above = commits.link(store, name)
    if above.height >= link.height:  # a forged index must not send a walk round in circles
        raise Damaged("the index of commits is damaged")
    return above


def _only_ticks(newer: Link, older: Link) -> bool:
    return newer.height - older.height == newer.tick - older.tick


def _edges(store: Store, heads: list[str]) -> Iterator[tuple[int, Link, Link | None]]:
    """Each commit that has a row, with its rank and the nearest such commit before it.

    The walkers keep to one height, so their jump pointers span the same heights. They take them together whenever
    that passes no head, no meeting and nothing but ticks.
    """
    waiting = [_Walker(commits.link(store, head), rank, None) for rank, head in enumerate(heads)]
    waiting.sort(key=lambda walker: walker.at.height)
    walkers: list[_Walker] = []
    while walkers or waiting:
        height = (walkers[0] if walkers else waiting[-1]).at.height
        while waiting and waiting[-1].at.height >= height:
            walkers.append(waiting.pop())
        met: dict[str, list[_Walker]] = {}
        for walker in walkers:
            met.setdefault(walker.at.id, []).append(walker)
        near, far = [], []
        for group in met.values():
            (at, _, below, after_input), rank = group[0], min(walker.rank for walker in group)
            parent = None if at.parent is None else _above(store, at, at.parent)
            is_input = parent is None or not _only_ticks(at, parent)
            if len(group) > 1 or below is None or after_input or is_input:
                yield from ((walker.rank, walker.below, at) for walker in group if walker.below)
                below = at
            if parent is None:
                yield rank, at, None
                continue
            near.append(_Walker(parent, rank, below, is_input))
            jump = _above(store, at, at.jump)
            if _only_ticks(at, jump) and jump.height >= (waiting[-1].at.height if waiting else 0):
                far.append(_Walker(jump, rank, below))
        walkers = far if len({walker.at.id for walker in far}) == len(near) else near


def graph(store: Store) -> list[dict[str, Any]]:
    """Children before parents. A row stands for the commits from `first_tick` to its own, and `parent` names a row."""
    names: dict[str, list[str]] = {}
    for branch, head in store.branches().items():
        names.setdefault(head, []).append(branch)
    children: dict[str | None, list[tuple[Link, Link | None]]] = {}
    for _, link, parent in sorted(_edges(store, list(names)), key=lambda edge: edge[0]):
        children.setdefault(parent.id if parent else None, []).append((link, parent))

    rows, queue = [], list(children.get(None, ()))
    while queue:  # parents first, and a branch's own line last, so that it is drawn leftmost
        link, parent = queue.pop()
        queue += children.get(link.id, ())
        count = link.height - parent.height if parent else 1
        row = tables.entry(store, commits.read(store, link.id))
        rows.append(
            row
            | {
                "parent": parent and parent.id,
                "first_tick": link.tick - count + 1,
                "summary": f"{count} ticks" if count > 1 else row["summary"],
                "branches": names.get(link.id, []),
            }
        )
    return rows[::-1]
