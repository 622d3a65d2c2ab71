"""Skills laid out for drawing: every revision by tick and score, and one revision's close family."""

from collections.abc import Sequence
from typing import NamedTuple

from ..api.moment import Skill, Skills

STATUSES = ("claimed", "measured", "verified")  # as the style sheet has them, the least proven first
_SIDE = 1_000  # of the square that a descent is drawn in
_BEST_Y = 40
_WORST_Y = 860
_UNSCORED_Y = 970
_MOST_CHILDREN = 4  # that are drawn of the skill itself
_MOST_CHILDREN_OF_RELATIVE = 2  # and of each of its ancestors and children


class Descent(NamedTuple):
    """A chart of all skills of one kind, by tick and score. A few SVG paths hold them, so that thousands stay light."""

    kind: str
    revisions: int
    families: int
    last_tick: int
    edges: str  # from each skill to its parent
    dots: dict[str, str]  # by status
    levels: dict[int, float]  # the scores that label the axis, by y
    picked_path: str  # through one skill's ancestors
    picked: list[tuple[Skill, int, int]]  # those skills with their x and y; only they can be clicked
    unscored_y: int = _UNSCORED_Y


class Relative(NamedTuple):
    """A skill's place in a family tree."""

    skill: Skill
    column: int
    row: int
    parent_row: int | None
    hidden: int  # children that are not drawn


def descent(all_skills: Skills, kind: str, chosen: Skill | None) -> Descent:
    """The chart of the skills of `kind`. The line of `chosen`, or else of the best proven, is picked out."""
    skills = all_skills.search(kind=kind)
    scores = [skill["score"] for skill in skills if skill["score"] is not None]
    low, high = min(scores, default=0.0), max(scores, default=0.0)
    span = high / 2 - low / 2  # halved, so that it cannot overflow
    last_tick = max(1, *(skill["tick"] for skill in skills))

    def y(score: float | None) -> int:
        if score is None:
            return _UNSCORED_Y
        return round(_BEST_Y + (_WORST_Y - _BEST_Y) * ((high / 2 - score / 2) / span if span else 0.5))

    points = {skill["id"]: (round(_SIDE * skill["tick"] / last_tick), y(skill["score"])) for skill in skills}
    spots = {name: f"{x} {y}" for name, (x, y) in points.items()}
    edges = [f"M{spots[skill['parent']]}L{spots[skill['id']]}" for skill in skills if skill["parent"] in spots]
    dots = {
        status: [f"M{spots[skill['id']]}h0" for skill in skills if skill["status"] == status] for status in STATUSES
    }
    end = chosen or skills[0]
    picked = [skill for skill in (*all_skills.ancestors(end), end) if skill["id"] in points]
    return Descent(
        kind=kind,
        revisions=len(skills),
        families=sum(not skill["parent"] for skill in skills),
        last_tick=last_tick,
        edges="".join(dict.fromkeys(edges)),
        dots={status: "".join(dict.fromkeys(marks)) for status, marks in dots.items()},
        levels={y(score): score for score in (low, low / 2 + high / 2, high)} if scores else {},
        picked_path="M" + "L".join(spots[skill["id"]] for skill in picked),
        picked=[(skill, *points[skill["id"]]) for skill in picked[-150:]],
    )


def family(skills: Sequence[Skill], skill: Skill) -> list[Relative]:
    """The tree from a skill's grandparent to its grandchildren. Of many children, the most successful are drawn."""
    by_id = {relative["id"]: relative for relative in skills}
    path = [skill]
    while len(path) < 3 and path[0]["parent"]:
        path.insert(0, by_id[path[0]["parent"]])
    on_path = {relative["id"] for relative in path}
    relatives = []
    next_row = 0

    def rank(child: Skill) -> tuple[bool, int, int]:
        return child["id"] in on_path, STATUSES.index(child["status"]), len(child["children"])

    def place(relative: Skill, column: int, parent_row: int | None) -> None:
        nonlocal next_row
        children = sorted((by_id[name] for name in relative["children"]), key=rank, reverse=True)
        drawn = []
        if relative is skill:
            drawn = children[:_MOST_CHILDREN]
        elif relative["id"] in on_path or relative["parent"] == skill["id"]:
            drawn = children[:_MOST_CHILDREN_OF_RELATIVE]
        row = next_row
        relatives.append(Relative(relative, column, row, parent_row, len(children) - len(drawn)))
        for child in drawn:
            place(child, column + 1, row)
        if not drawn:
            next_row += 1

    place(path[0], 0, None)
    return relatives
