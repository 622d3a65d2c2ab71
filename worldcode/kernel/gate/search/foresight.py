"""Skips to a later tick and plays it alone, to learn cheaply whether waiting for it would be worth the time.

One tick so stands in for many. It proves nothing, as the ticks in between might have mattered. So what it runs does
not count as exercised, and a failure that it meets counts only once the real wait has been played.
"""

from collections import Counter
from collections.abc import Hashable

from worldcode_vm.state import journal

from ..referee import Referee
from .corpus import Corpus
from .novelty import Novelty

_LEAST_WEIGHT = 3  # of a feature that is worth waiting for


class Foresight:
    """Looks ahead from the present state of a lane's session."""

    def __init__(self, referee: Referee, novelty: Novelty, corpus: Corpus) -> None:
        self.ticks = self.features = 0  # the work done, for the lane's count of effort
        self._referee = referee
        self._novelty = novelty
        self._corpus = corpus
        self._foreseen: Counter[Hashable] = Counter()  # how often each feature and failure has been met

    def _outlook(self, length: int) -> set[Hashable]:
        """The failures and the new features of the tick that lies `length` ticks ahead."""
        session = self._referee.session
        recorder = session.program.machine.recorder
        recorder.outcomes.clear()
        recorder.clear_hits()
        audit, session.observer = session.observer, None
        with session.undone():
            session.tick += length - 1
            result = self._referee.play_tick([], measure=False)
            features, _ = self._novelty.features([], {})
        session.observer = audit
        recorder.hits.clear()
        journal.commit()
        self.ticks += 1
        self.features += len(features)
        weights = self._novelty.weights
        new = {
            feature for feature in features if weights[feature] >= _LEAST_WEIGHT and not self._corpus.has_seen(feature)
        }
        return {*new, *((problem.kind, problem.call, problem.line) for problem in result.problems)}

    def worthwhile_wait(self, length: int) -> int | None:
        """`length`, or a shorter wait that shows the same; or None if that tick has nothing new.

        A feature is worth one wait. A failure is worth another each time that it has been met twice as often.
        """
        outlook = self._outlook(length)
        self._foreseen.update(outlook)
        counts = self._foreseen
        news = {met for met in outlook if counts[met] == 1 or (type(met) is tuple and counts[met].bit_count() == 1)}
        if not news:
            return None
        shorter = 4
        while 2 * shorter <= length:
            if news <= self._outlook(shorter):
                return shorter
            shorter *= 2
        return length
