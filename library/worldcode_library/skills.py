"""Skill revisions, read from a commit's state. They lie in the Workshop, so a branch has only its own past."""

from collections.abc import Iterator
from typing import Any, TypedDict

from .errors import Damaged, Unreadable

STATUSES = ("claimed", "measured", "verified")
_SHAPE = {**dict.fromkeys(("skills", "artifacts", "publications", "repertoires", "breaches"), dict), "built": int}


class Measurement(TypedDict):
    """A skill's score in one trial."""

    id: str
    trial: str
    held_out: bool
    score: float
    tick: int
    by: str | None
    world: str
    seed: int
    stale: bool


class Artifact(TypedDict):
    """A thing in the world that runs a skill."""

    id: str
    kind: str
    site: str
    skill: str
    builder: str | None
    tick: int
    memory: dict[str, float]
    halted: str | None


class Publication(TypedDict):
    """A skill made known to everyone, with what its author says of it."""

    id: str
    skill: str
    author: str | None
    tick: int
    claim: str
    cites: list[str]


class _Revision(TypedDict):
    """The fields that a skill has both in the state and in a listing."""

    id: str
    kind: str
    status: str
    score: float | None
    program: str
    parent: str | None
    author: str | None
    origin: str | None
    tick: int
    published: bool
    flaw: str | None
    source: str
    diff: str
    measurements: list[Measurement]


class StoredSkill(_Revision):
    """A skill as the state holds it."""

    claim: str
    knowers: list[str]


class Skill(_Revision):
    """A skill as it is listed, with what the rest of the Workshop says about it."""

    held_out_score: float | None
    author_claims: str
    known_by: list[str]
    children: list[str]
    installed_in: list[str]
    running_in: list[str]
    publications: list[Publication]


class Workshop(TypedDict):
    """The part of that name, as plain data."""

    skills: dict[str, StoredSkill]
    artifacts: dict[str, Artifact]
    publications: dict[str, Publication]
    repertoires: dict[str, list[str]]
    breaches: dict[str, list[dict[str, float]]]
    built: int


def workshop_in(state: dict[str, Any]) -> Workshop | None:
    """The Workshop among the fields of a state, if there is one.

    Plain data has no types, so this goes by shape, and will not choose between a Workshop and a look-alike.
    """
    fields = [name for name, value in state.items() if _looks_like_a_workshop(value)]
    if len(fields) > 1:
        raise Damaged(f"each of the fields {', '.join(fields)} looks like a Workshop, and a world has only one")
    return state[fields[0]] if fields else None


def _looks_like_a_workshop(value: object) -> bool:
    if not isinstance(value, dict) or len(value) != len(_SHAPE):
        return False
    return {field: type(content) for field, content in value.items()} == _SHAPE


def _listed(skill: StoredSkill) -> Skill:
    held_out = [
        measured["score"] for measured in skill["measurements"] if measured["held_out"] and not measured["stale"]
    ]
    return {
        "id": skill["id"],
        "kind": skill["kind"],
        "status": skill["status"],
        "score": skill["score"],
        "program": skill["program"],
        "parent": skill["parent"],
        "author": skill["author"],
        "origin": skill["origin"],
        "tick": skill["tick"],
        "published": skill["published"],
        "flaw": skill["flaw"],
        "held_out_score": min(held_out, default=None),
        "author_claims": skill["claim"],
        "source": skill["source"],
        "diff": skill["diff"],
        "measurements": skill["measurements"],
        "known_by": list(skill["knowers"]),
        "children": [],
        "installed_in": [],
        "running_in": [],
        "publications": [],
    }


class Skills:
    """The skills in one state, with search and lineage."""

    def __init__(self, state: dict[str, Any]) -> None:
        self.by_id: dict[str, Skill] = {}
        self.artifacts: dict[str, Artifact] = {}
        workshop = workshop_in(state)
        if workshop is None:
            return
        try:
            self.by_id = {name: _listed(skill) for name, skill in workshop["skills"].items()}
            self.artifacts = workshop["artifacts"]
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
        """The one skill whose id starts with `prefix`."""
        matches = [skill for name, skill in self.by_id.items() if prefix and name.startswith(prefix.lower())]
        if len(matches) > 1:
            raise Unreadable(f"{len(matches)} skills start with {prefix}", "give more of the id")
        if not matches:
            raise Unreadable(f"there is no skill {prefix!r} here", "see worldcode skills; a fork has only its own past")
        return matches[0]

    def search(self, words: str = "", kind: str | None = None, status: str | None = None) -> list[Skill]:
        """Those with each of the words in their id, kind, author, claims or source. The best proven come first."""
        if status not in (None, *STATUSES):
            raise Unreadable(f"there is no status {status!r}", f"the statuses are {', '.join(STATUSES)}")

        def matches(skill: Skill) -> bool:
            texts = [skill["id"], skill["kind"], skill["author"] or "", skill["author_claims"], skill["source"]]
            text = " ".join(texts + [publication["claim"] for publication in skill["publications"]]).casefold()
            fits = kind in (None, skill["kind"]) and status in (None, skill["status"])
            return fits and all(word in text for word in words.casefold().split())

        return sorted(filter(matches, self.by_id.values()), key=_rank, reverse=True)

    def ancestors(self, skill: Skill) -> list[Skill]:
        """The skill's parent, that one's parent and so on, oldest first."""
        ancestors = []
        while skill["parent"]:
            skill = self.by_id[skill["parent"]]
            ancestors.append(skill)
        return ancestors[::-1]

    def descendants(self, skill: Skill) -> Iterator[Skill]:
        """The skill, then all that came of it, each before its own children."""
        stack = [skill]
        while stack:
            skill = stack.pop()
            yield skill
            stack += [self.by_id[name] for name in reversed(skill["children"])]

    def lineage(self, prefix: str | None = None) -> list[Skill]:
        """One skill's ancestors and descendants, or every family. A parent comes before its children."""
        if prefix is not None:
            skill = self.find(prefix)
            return [*self.ancestors(skill), *self.descendants(skill)]
        return [member for skill in self.by_id.values() if not skill["parent"] for member in self.descendants(skill)]


def _rank(skill: Skill) -> tuple[int, float]:
    score = skill["held_out_score"] if skill["status"] == "verified" else skill["score"]
    return STATUSES.index(skill["status"]), score or 0.0
