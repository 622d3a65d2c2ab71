"""The fork graph, laid out as one lane a branch over an axis of ticks."""

from typing import Any, NamedTuple

from ..api.explorer import Explorer

COLOURS = 8  # as many as the style sheet has
_UNMARKED = ("setup", "tick", "verdict")
_MOST_MARKS = 200  # the latest in a lane


class Lane(NamedTuple):
    branch: str
    colour: int
    first: int  # the tick at which it parts from another lane
    last: int
    parent: int | None  # that lane's index
    marks: list[dict[str, Any]]


def colours(explorer: Explorer) -> dict[str, int]:
    return {name: index % COLOURS for index, name in enumerate(explorer.heads())}


def lanes(explorer: Explorer) -> list[Lane]:
    """A commit lies in the lane of the oldest branch that has it."""
    rows = {row["commit"]: row for row in explorer.graph()}
    heads = {name: row for row in rows.values() for name in row["branches"]}
    owners: dict[str, int] = {}
    laid: list[Lane] = []
    for branch, colour in colours(explorer).items():
        if branch not in heads:  # it was made just now
            continue
        name, marks = heads[branch]["commit"], []
        while name is not None and name not in owners:
            owners[name] = len(laid)
            if rows[name]["kind"] not in _UNMARKED:
                marks.append(rows[name])
            name = rows[name]["parent"]
        first, parent = (0, None) if name is None else (rows[name]["tick"], owners[name])
        marks = marks[:_MOST_MARKS][::-1]
        marks.sort(key=lambda mark: mark["kind"] == "patch")  # so that patches are drawn on top
        laid.append(Lane(branch, colour, first, heads[branch]["tick"], parent, marks))
    return _untangled(laid)


def _untangled(laid: list[Lane]) -> list[Lane]:
    """Each lane's forks come right below it, the latest first, so that no two lines cross."""
    forks: dict[int | None, list[int]] = {}
    for index in sorted(range(len(laid)), key=lambda index: (laid[index].first, -index)):
        forks.setdefault(laid[index].parent, []).append(index)
    ordered: list[Lane] = []
    waiting: list[tuple[int, int | None]] = [(index, None) for index in forks.get(None, ())]
    while waiting:
        index, parent = waiting.pop()
        waiting += [(fork, len(ordered)) for fork in forks.get(index, ())]
        ordered.append(laid[index]._replace(parent=parent))
    return ordered
