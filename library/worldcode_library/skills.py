"""Skill revisions, read from a commit's state. They lie in the Workshop, so a branch has only its own past."""

from collections.abc import Iterator
from typing import Any

from .errors import Damaged, Unreadable

Skill = dict[str, Any]
STATUSES = ("claimed", "measured", "verified")
_SHAPE = {**dict.fromkeys(("skills", "artifacts", "publications", "repertoires", "breaches"), dict), "built": int}
_COPIED = ("id", "kind", "status", "score", "program", "parent", "author", "origin", "tick", "published", "flaw")


def workshop_in(state: dict[str, Any]) -> dict[str, Any] | None:
    """Plain data has no types, so this goes by shape, and will not choose between a Workshop and a look-alike."""
    tables = {name: value for name, value in state.items() if isinstance(value, dict) and len(value) == len(_SHAPE)}
    found = [name for name, table in tables.items() if {key: type(item) for key, item in table.items()} == _SHAPE]
    if len(found) > 1:
        raise Damaged(f"each of the fields {', '.join(found)} looks like a Workshop, and a world has only one")
    return tables[found[0]] if found else None


def _row(skill: Skill) -> Skill:
    held_out = [taken["score"] for taken in skill["measurements"] if taken["held_out"] and not taken["stale"]]
    return {
        **{key: skill[key] for key in _COPIED},
        "held_out_score": min(held_out, default=None),
        "author_claims": skill["claim"],
        **{key: skill[key] for key in ("source", "diff", "measurements")},
        "known_by": list(skill["knowers"]),
        **{key: [] for key in ("children", "installed_in", "running_in", "publications")},
    }


class Skills:
    def __init__(self, state: dict[str, Any]) -> None:
        workshop = workshop_in(state) or {"skills": {}, "artifacts": {}, "publications": {}}
        try:
            self.by_id = {name: _row(skill) for name, skill in workshop["skills"].items()}
            self.artifacts: dict[str, Any] = workshop["artifacts"]
            earlier: set[str | None] = {None}
            for name, skill in self.by_id.items():
                if skill["parent"] not in earlier:  # so no walk of the lineage can go round in a circle
                    raise KeyError(name)
                earlier.add(name)
                if skill["parent"]:
                    self.by_id[skill["parent"]]["children"].append(name)
            for name, artifact in self.artifacts.items():
                self.by_id[artifact["skill"]]["installed_in"].append(name)
                if artifact["halted"] is None:
                    self.by_id[artifact["skill"]]["running_in"].append(name)
            for publication in workshop["publications"].values():
                self.by_id[publication["skill"]]["publications"].append(publication)
        except (KeyError, TypeError, AttributeError):
            raise Damaged("the skills in this state are malformed") from None

    def find(self, prefix: str) -> Skill:
        found = [skill for name, skill in self.by_id.items() if prefix and name.startswith(prefix.lower())]
        if len(found) > 1:
            raise Unreadable(f"{len(found)} skills start with {prefix}", "give more of the id")
        if not found:
            raise Unreadable(f"there is no skill {prefix!r} here", "see worldcode skills; a fork has only its own past")
        return found[0]

    def search(self, words: str = "", kind: str | None = None, status: str | None = None) -> list[Skill]:
        """Those with each of the words in their id, kind, author, claims or source. The best proven come first."""
        if status not in (None, *STATUSES):
            raise Unreadable(f"there is no status {status!r}", f"the statuses are {', '.join(STATUSES)}")

        def matches(skill: Skill) -> bool:
            texts = [skill[key] or "" for key in ("id", "kind", "author", "author_claims", "source")]
            text = " ".join(texts + [publication["claim"] for publication in skill["publications"]]).casefold()
            fits = kind in (None, skill["kind"]) and status in (None, skill["status"])
            return fits and all(word in text for word in words.casefold().split())

        return sorted(filter(matches, self.by_id.values()), key=_standing, reverse=True)

    def ancestors(self, skill: Skill) -> list[Skill]:
        """Oldest first."""
        found = []
        while skill["parent"]:
            found.append(skill := self.by_id[skill["parent"]])
        return found[::-1]

    def descendants(self, skill: Skill) -> Iterator[Skill]:
        """The skill, then all that came of it, each before its own children."""
        stack = [skill]
        while stack:
            yield (skill := stack.pop())
            stack += [self.by_id[name] for name in reversed(skill["children"])]

    def lineage(self, prefix: str | None = None) -> list[Skill]:
        """One skill's ancestors and descendants, or every family. A parent comes before its children."""
        if prefix is not None:
            return [*self.ancestors(skill := self.find(prefix)), *self.descendants(skill)]
        return [found for skill in self.by_id.values() if not skill["parent"] for found in self.descendants(skill)]


def _standing(skill: Skill) -> tuple[int, float]:
    score = skill["held_out_score"] if skill["status"] == "verified" else skill["score"]
    return STATUSES.index(skill["status"]), score or 0.0
