"""The fork graph, laid out as one lane a branch over an axis of ticks."""

from typing import Any, NamedTuple

from worldcode_library.store import Store

from ..history.graph import graph

COLOURS = 8  # as many as the style sheet has
_UNMARKED = ("setup", "tick", "verdict")
_MOST_MARKS = 200  # the latest in a lane


class Lane(NamedTuple):
    branch: str
    colour: int
    first: int  # the tick at which it parts from the lane above it
    last: int
    parent: int | None  # that lane's index
    marks: list[dict[str, Any]]


def colours(store: Store) -> dict[str, int]:
    return {name: index % COLOURS for index, name in enumerate(store.branches())}


def lanes(store: Store) -> list[Lane]:
    """A commit lies in the lane of the oldest branch that has it."""
    rows = {row["commit"]: row for row in graph(store)}
    heads = {name: row for row in rows.values() for name in row["branches"]}
    owners: dict[str, int] = {}
    laid: list[Lane] = []
    for branch, colour in colours(store).items():
        if branch not in heads:  # it was made just now
            continue
        name, marks = heads[branch]["commit"], []
        while name is not None and name not in owners:
            owners[name] = len(laid)
            marks += [rows[name]] * (rows[name]["kind"] not in _UNMARKED)
            name = rows[name]["parent"]
        first, parent = (0, None) if name is None else (rows[name]["tick"], owners[name])
        laid.append(Lane(branch, colour, first, heads[branch]["tick"], parent, marks[:_MOST_MARKS][::-1]))
    return laid
