"""The states that a search has kept, and the choice of the next one to go on from."""

import json
import math
from collections import Counter
from collections.abc import Container
from typing import NamedTuple

from ....protocol.inputs import Act
from ....protocol.steps import BULKY_STATE, Standing
from ...news import News
from ...session import Session
from .dice import Dice
from .distances import Boundary
from .novelty import History

_MOST_BYTES = 200_000_000  # of the states that one lane keeps
_CANDIDATES = 5  # features that compete each time that a state is chosen
_EARLY = 5  # ticks; states this early have frontiers of their own, as later ones may have spent what a climb needs
_SIGHTINGS_KEPT = (1, 3, 7, 15)  # a rare feature is worth having in a few different states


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
        if len(self.state) > BULKY_STATE:
            session.close()  # or the old state would stay until the new one is built
        session.load_state(json.loads(self.state))
        _, session.tick, session.standing, session.roster, session.news, session.memory = self
        session.doubt = None


class Path:
    """The ticks that led to a state, as the last of them and a link to the rest."""

    __slots__ = ("acts", "depth", "history", "parent", "participants", "seed", "snapshot", "times_chosen")

    def __init__(self, parent: "Path | None", acts: list[Act], seed: int, history: History) -> None:
        self.parent = parent
        self.acts = acts
        self.seed = seed
        self.history = history
        self.depth: int = parent.depth + 1 if parent else 0
        self.snapshot: Snapshot | None = None
        self.participants: list[str] = []  # in its last tick; set if the state is kept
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


class Frontier:
    """The states that came nearest to one boundary."""

    def __init__(self, boundary: Boundary, gap: float, path: Path) -> None:
        self.boundary = boundary
        self.gap = gap
        self.paths = [path]
        self.times_chosen = 0  # since the gap last shrank

    def staleness(self) -> float:
        """How little it is worth climbing from. At the boundary itself, climbing has done most of what it can."""
        return (
            (3 + self.times_chosen)
            * (1 if self.gap > 1 else 3 if self.gap else 6)
            / math.pow(self.boundary.weight, 1.5)
        )


class Corpus:
    """Keeps a state if its tick had a feature that is new or rare, or came nearer to a boundary than any before."""

    def __init__(self, session: Session, dice: Dice, weights: list[int], crossed: Container[int]) -> None:
        """`weights` says how much each feature matters, and `crossed` which sites no longer do. Both grow."""
        self.session = session
        self.dice = dice
        self.size = self.bytes_saved = 0
        self._bytes_held = 0  # in the states that hold features, which are kept for good
        self._weights = weights
        self._crossed = crossed
        self._agents_at_first = len(session.roster)
        self._sightings: Counter[int] = Counter()
        self._holders: dict[int, list[Path]] = {}
        self._tickets: list[int] = []  # each feature, as many times as it weighs
        self._frontiers: dict[tuple[Boundary, bool], Frontier] = {}  # and whether it is near the start

    def offer(self, path: Path, features: list[int], gaps: dict[Boundary, float]) -> bool:
        """Count a tick's features, and keep the session's state if it is worth it. Gives whether anything was new."""
        sightings = self._sightings
        rarest = min(features, key=sightings.__getitem__)
        count = sightings[rarest]
        is_nearer = False
        if self._bytes_held < _MOST_BYTES:
            if not count or (count in _SIGHTINGS_KEPT and self._weights[rarest] > 3):
                self._bytes_held += len(self.save(path).state)
                for feature in dict.fromkeys(features):
                    if sightings[feature] == count:
                        self._holders.setdefault(feature, []).append(path)
                        if not count:
                            self._tickets += [feature] * self._weights[feature]
            is_nearer = self._advance_frontiers(path, gaps)
        sightings.update(features)
        return is_nearer or not count

    def _advance_frontiers(self, path: Path, gaps: dict[Boundary, float]) -> bool:
        """Keep the state for each boundary that it is clearly nearer to, and now and then for one that it is near."""
        is_nearer = False
        takes_ties = bool(path.acts) and self.dice.roll() < 0.1
        for boundary, gap in gaps.items():
            key = boundary, path.depth <= _EARLY and boundary.weight > 1
            frontier = self._frontiers.get(key)
            if frontier is None or gap < 0.9 * frontier.gap:
                self.save(path)
                self._frontiers[key] = Frontier(boundary, gap, path)
                is_nearer = True
            elif takes_ties and gap <= 1.5 * frontier.gap and boundary.weight > 1:
                self.save(path)
                frontier.paths = [frontier.paths[0], *frontier.paths[1:][-2:], path]
        return is_nearer

    def has_seen(self, feature: int) -> bool:
        return feature in self._sightings

    def save(self, path: Path) -> Snapshot:
        """Give `path` a snapshot of the session, unless it has one."""
        if path.snapshot is None:
            path.snapshot = Snapshot.of(self.session)
            self.size += 1
            self.bytes_saved += len(path.snapshot.state)
        return path.snapshot

    def _burden(self, path: Path) -> float:
        """How little a state is to be favoured for itself: one that is deep, or has lost agents, has less to offer."""
        assert path.snapshot is not None
        lost = max(1.0, self._agents_at_first / (1 + len(path.snapshot.roster)))
        return (3 + path.times_chosen) * (15 + path.depth) * lost * lost

    def choose(self) -> Path | None:
        """A kept state, favouring those with weighty and rare features that have seldom been chosen."""
        best = None
        least = 0.0
        for _ in range(_CANDIDATES if self._tickets else 0):
            feature = self.dice.pick(self._tickets)
            path = self.dice.pick(self._holders[feature])
            staleness = self._sightings[feature] ** 0.5 * self._burden(path) / self._weights[feature]
            if best is None or staleness < least:
                best, least = path, staleness
        if best is not None:
            best.times_chosen += 1
        return best

    def choose_frontier(self) -> Frontier | None:
        """The frontier of a boundary, favouring weighty ones and those that have lately advanced."""
        frontiers = [frontier for frontier in self._frontiers.values() if frontier.boundary.site not in self._crossed]
        best = min(self.dice.some(frontiers, 1 + len(frontiers) // 2), key=Frontier.staleness, default=None)
        if best is not None:
            best.times_chosen += 1
        return best
