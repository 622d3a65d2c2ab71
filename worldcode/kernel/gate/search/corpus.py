"""The states that a search has kept, and the choice of the next one to go on from."""

import json
from collections import Counter
from typing import Any, NamedTuple

from ....protocol.inputs import Act
from ....protocol.steps import Standing
from ...news import News
from ...session import Session
from .dice import Dice

_MOST_BYTES = 200_000_000  # of all the snapshots of one lane
_CANDIDATES = 4  # features that compete each time that a state is chosen
_SIGHTINGS_KEPT = (1, 3, 7, 15)  # a rare feature is worth having in a few different states

# For each agent or argument value, the latest parts that it played in acts. It is replaced, never changed.
History = dict[Any, tuple[int, ...]]


class Snapshot(NamedTuple):
    """All of a session between two ticks."""

    state: bytes
    tick: int
    standing: Standing
    roster: dict[str, None]
    news: News
    memory: dict[str, str]

    @classmethod
    def of(cls, session: Session) -> "Snapshot":
        return cls(session.dump(), session.tick, session.standing, session.roster, session.news, session.memory)

    def load(self, session: Session) -> None:
        session.load_state(json.loads(self.state))
        _, session.tick, session.standing, session.roster, session.news, session.memory = self
        session.doubt = None


class Path:
    """The ticks that led to a state, as the last of them and a link to the rest."""

    __slots__ = ("acts", "depth", "history", "parent", "seed", "snapshot", "times_chosen")

    def __init__(self, parent: "Path | None", acts: list[Act], seed: int, history: History) -> None:
        self.parent = parent
        self.acts = acts
        self.seed = seed
        self.history = history
        self.depth: int = parent.depth + 1 if parent else 0
        self.snapshot: Snapshot | None = None
        self.times_chosen = 0

    def ticks(self) -> list[list[Act]]:
        """Each tick's acts, from the start."""
        ticks = []
        path = self
        while path.parent is not None:
            ticks.append(path.acts)
            path = path.parent
        return ticks[::-1]

    def rewound(self, least: int) -> tuple["Path", list[list[Act]]]:
        """The latest earlier state with a snapshot that lies behind `least` ticks with acts, and the ticks since."""
        ticks: list[list[Act]] = []
        path = self
        while path.parent is not None and (least > 0 or path.snapshot is None):
            if path.acts or not ticks:
                least -= 1
            ticks.append(path.acts)
            path = path.parent
        return path, ticks[::-1]


class Corpus:
    """Keeps a state if its tick had a feature that is new or rare. A feature is a number from `novelty.Novelty`."""

    def __init__(self, session: Session, dice: Dice, weights: list[int]) -> None:
        """`weights` says, by feature, how much each matters. It grows as features are numbered."""
        self.session = session
        self.dice = dice
        self.size = self.bytes_saved = 0
        self._weights = weights
        self._sightings: Counter[int] = Counter()
        self._holders: dict[int, list[Path]] = {}
        self._tickets: list[int] = []  # each feature, as many times as it weighs

    def offer(self, path: Path, features: list[int]) -> bool:
        """Count a tick's features, and keep the session's state if it is worth it. Gives whether one was new."""
        sightings = self._sightings
        rarest = min(features, key=sightings.__getitem__)
        count = sightings[rarest]
        is_kept = not count or (count in _SIGHTINGS_KEPT and self._weights[rarest] > 1)
        if is_kept and self.bytes_saved < _MOST_BYTES:
            self.save(path)
            for feature in features:
                if sightings[feature] == count:
                    self._holders.setdefault(feature, []).append(path)
                    if not count:
                        self._tickets += [feature] * self._weights[feature]
        sightings.update(features)
        return not count

    def save(self, path: Path) -> None:
        """Give `path` a snapshot of the session."""
        path.snapshot = Snapshot.of(self.session)
        self.size += 1
        self.bytes_saved += len(path.snapshot.state)

    def choose(self) -> Path | None:
        """A kept state, favouring those with weighty and rare features that have seldom been chosen."""
        best = None
        least = 0.0
        for _ in range(_CANDIDATES if self._tickets else 0):
            feature = self.dice.pick(self._tickets)
            path = self.dice.pick(self._holders[feature])
            staleness = self._sightings[feature] * (2 + path.times_chosen) ** 2 * (20 + path.depth)
            if best is None or staleness < least:
                best, least = path, staleness
        if best is not None:
            best.times_chosen += 1
        return best
