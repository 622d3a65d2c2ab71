"""The episodes that a branch learns from, and their splits. An episode keeps for ever the split that it first had."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from worldcode_library import encoding
from worldcode_library.store import Store

from ..history import records
from ..protocol.errors import UsageError
from .trajectories import SPLITS, TEST, TRAIN, VALIDATION, Episode, Transition, canonical

_TOPIC = "evidence"
_BY_HASH = (TRAIN, TRAIN, TRAIN, VALIDATION, TEST)
_FEW = 5
_KINDS: dict[type, str] = {str: "text", int: "numbers", float: "numbers", list: "lists", dict: "objects"}


class Lessons(NamedTuple):
    """All that a prompt or a choice may depend on. It has no test episode."""

    train: list[Episode]
    validation: list[Episode]
    digest: str


def _records(store: Store, branch: str) -> list[Any]:
    """Its own, after those that its forebears had when it was forked."""
    found: list[Any] = []
    before = float("inf")
    while True:
        found[:0] = [record.body for record in records.read(store, branch, _TOPIC) if record.number < before]
        forks = [record for record in records.read(store, branch, "fork") if record.number < before]
        if not forks:
            return found
        branch, before = forks[-1].body["from"], forks[-1].number


def _kinds(episodes: Iterable[Episode]) -> set[str]:
    return {_KINDS.get(type(step.observation), "other JSON") for episode in episodes for step in episode.steps}


class Evidence:
    def __init__(self) -> None:
        self.episodes: list[tuple[str, Episode]] = []  # each with its id
        self.splits: dict[str, str] = {}
        self.notes: list[str] = []
        self._tests: dict[str, list[Episode]] = {}  # test episodes by their first step
        self._unsaved: dict[str, Any] = {}

    def recall(self, store: Store, branch: str, with_episodes: bool = True) -> None:
        """Without the episodes, only their splits carry over."""
        for body in _records(store, branch):
            self.splits = body["splits"] | self.splits
            for kept in body["episodes"]:
                if set(map(len, kept["steps"])) != {len(Transition._fields)}:
                    raise records.malformed(branch, _TOPIC)
                steps = [Transition(*step) for step in kept["steps"]]
                episode = Episode(steps, kept["file"], kept["lines"], kept["split"])
                self.episodes += [(kept["id"], episode)] * with_episodes
                if episode.split == TEST:
                    self._tests.setdefault(canonical(episode.steps[0]), []).append(episode)

    def _overlaps_a_test(self, episode: Episode) -> bool:
        """Whether it is an earlier test episode that was recorded for longer, or cut short."""
        earlier = self._tests.get(canonical(episode.steps[0]), ())
        return any(episode.steps[: len(one.steps)] == one.steps[: len(episode.steps)] for one in earlier)

    def _require_alike(self, episodes: list[Episode]) -> None:
        """Episodes stay for ever, so a file of another environment would spoil the branch."""
        old, new = _kinds(episode for _, episode in self.episodes), _kinds(episodes)
        if old and old.isdisjoint(new):
            ours, theirs = (" or ".join(sorted(kinds)) for kinds in (old, new))
            message = f"the observations in {episodes[0].file} are {theirs}, but the branch has learned from {ours}"
            raise UsageError(message, "learn on a new branch, with --branch NAME")

    def add(self, episodes: list[Episode]) -> None:
        self._require_alike(episodes)
        named = [(episode.id, episode) for episode in episodes]
        has_validation = any(episode.split == VALIDATION for episode in episodes)

        def wanted(name: str, episode: Episode) -> str:
            if episode.split is None:
                return _BY_HASH[int(name, 16) % len(_BY_HASH)]
            return (
                VALIDATION
                if episode.split == TRAIN and not has_validation and int(name, 16) % 4 == 0
                else episode.split
            )

        had, before, moved = Counter(name for name, _ in self.episodes), len(self.episodes), 0
        # Training comes first, so that what stands in a file's test part cannot take anything from it.
        for name, episode in sorted(named, key=lambda found: SPLITS.index(wanted(*found))):
            split = self.splits.get(name) or (TEST if self._overlaps_a_test(episode) else wanted(name, episode))
            self.splits[name], is_moved = split, episode.split not in (None, split) and split != wanted(name, episode)
            moved += is_moved
            if not (is_moved and name in had):  # a copy under another label adds no weight
                had[name] -= 1
                self.episodes += [(name, episode._replace(split=split))] * (had[name] < 0)
        if moved:
            self.notes.append(f"{moved:,} of the file's episodes repeat one from another split, and count only there")
        if not has_validation and any(episode.split == TRAIN for episode in episodes):
            self.notes.append("the file marks no validation episodes, so about a quarter of its training ones serve")
        if len(self.episodes) > before:
            added = [{"id": name, **episode._asdict()} for name, episode in self.episodes[before:]]
            self._unsaved = {"splits": self.splits, "episodes": added}

    def save(self, store: Store, branch: str) -> None:
        if self._unsaved:
            store.append(branch, _TOPIC, "", self._unsaved)

    def part(self, split: str) -> list[Episode]:
        """In an order that no file's order changes."""
        return [episode for _, episode in sorted(self.episodes, key=lambda found: found[0]) if episode.split == split]

    def lessons(self) -> Lessons:
        names = sorted(f"{name} {episode.split}" for name, episode in self.episodes if episode.split != TEST)
        return Lessons(self.part(TRAIN), self.part(VALIDATION), encoding.name("lessons", encoding.encode(names))[:20])

    def require_enough(self, to_learn: bool) -> None:
        counts = Counter(episode.split for _, episode in self.episodes)
        if to_learn and not (counts[TRAIN] and counts[VALIDATION]):
            have = ", ".join(f"{counts[split]} for {split}" for split in SPLITS)
            hint = 'record some 30 episodes or more, or give each a "split" of train, validation or test'
            raise UsageError(f"there are too few episodes to learn from: {have}", hint)
        for split in (VALIDATION, TEST):
            if counts[split] < _FEW:
                self.notes.append(f"too few {split} episodes for its scores to mean much: {counts[split]}")
