"""Skills laid out for drawing: every revision by tick and score, and one revision's close family."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple, TypedDict

from ..api.moment import Moment

STATUSES = ("claimed", "measured", "verified")  # as the style sheet has them, the least proven first
SIDE = 1_000  # of the square that a descent is drawn in
_UNSCORED, _TOP, _BOTTOM = 970, 40, 860
_CHILDREN, _OTHERS = 4, 2  # that are drawn of the skill, and of each of its ancestors and children


class Skill(TypedDict):
    """What it takes to lay a skill out."""

    id: str
    status: str
    score: float | None
    tick: int
    parent: str | None
    children: list[str]


def ancestors(moment: Moment, skill: Skill) -> list[Skill]:
    """Oldest first."""
    return list(takewhile(lambda relative: relative["id"] != skill["id"], moment.lineage(skill["id"])))


def descent(moment: Moment, kind: str, chosen: Skill | None) -> dict[str, Any]:
    """One path for each status and one for all edges, so that thousands stay light.

    The line of `chosen`, or else of the best proven, is picked out, and only that can be clicked.
    """
    rows = moment.skills(kind=kind)
    scores = [row["score"] for row in rows if row["score"] is not None]
    low, high, last = min(scores, default=0.0), max(scores, default=0.0), max(1, *(row["tick"] for row in rows))
    span = high / 2 - low / 2  # halved, so that it cannot overflow

    def y(score: float | None) -> int:
        if score is None:
            return _UNSCORED
        return round(_TOP + (_BOTTOM - _TOP) * ((high / 2 - score / 2) / span if span else 0.5))

    at = {row["id"]: (round(SIDE * row["tick"] / last), y(row["score"])) for row in rows}
    spots = {name: f"{x} {y}" for name, (x, y) in at.items()}
    edges = {f"M{spots[row['parent']]}L{spots[row['id']]}": None for row in rows if row["parent"] in spots}
    dots = {status: {f"M{spots[row['id']]}h0": None for row in rows if row["status"] == status} for status in STATUSES}
    end = chosen or rows[0]
    picked = [row for row in (*ancestors(moment, end), end) if row["id"] in at]
    return {
        **{"kind": kind, "count": len(rows), "last": last, "edges": "".join(edges), "unscored": _UNSCORED},
        "families": sum(not row["parent"] for row in rows),
        "dots": {status: "".join(marks) for status, marks in dots.items()},
        "levels": {y(score): score for score in (low, low / 2 + high / 2, high)} if scores else {},
        "line": "M" + "L".join(spots[row["id"]] for row in picked),
        "picked": [(row, *at[row["id"]]) for row in picked[-150:]],
    }


class Kin(NamedTuple):
    skill: Skill
    column: int
    row: int
    parent_row: int | None
    hidden: int  # children that are not drawn


def family(skills: Sequence[Skill], skill: Skill) -> list[Kin]:
    """From the grandparent to the grandchildren. Of many children, those that came to the most are drawn."""
    by_id = {relative["id"]: relative for relative in skills}
    path = [skill]
    while len(path) < 3 and path[0]["parent"]:
        path.insert(0, by_id[path[0]["parent"]])
    on_path, laid, rows = {found["id"] for found in path}, list[Kin](), 0

    def promise(child: Skill) -> tuple[bool, int, int]:
        return child["id"] in on_path, STATUSES.index(child["status"]), len(child["children"])

    def lay(here: Skill, column: int, parent_row: int | None) -> None:
        nonlocal rows
        is_close = here["id"] in on_path or here["parent"] == skill["id"]
        most = _CHILDREN if here is skill else _OTHERS * is_close
        children = sorted((by_id[name] for name in here["children"]), key=promise, reverse=True)
        drawn, row = children[:most], rows
        laid.append(Kin(here, column, row, parent_row, len(children) - len(drawn)))
        for child in drawn:
            lay(child, column + 1, row)
        rows += not drawn

    lay(path[0], 0, None)
    return laid
