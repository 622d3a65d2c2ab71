"""A transaction as a list of statements, so that writes can travel together and all can be sent again."""

from collections.abc import Sequence
from typing import Any

from ..errors import ReadConflict, ServerUnavailable
from .pinned_connection import Statement
from .session import Session

_LONGEST = 64 << 20  # bytes of a transaction that are kept for doing it again
_BATCH = 1 << 20
_OVERHEAD = 300


def _digest(answer: Any) -> int:
    return hash(answer if isinstance(answer, int) else tuple(answer))


class Transaction:
    """An open transaction. It keeps its statements, and a digest of each answer used, to redo it if need be."""

    def __init__(self, session: Session, begin: str) -> None:
        self._session = session
        self._log: list[Statement] = [(begin, ())]
        self._answers: dict[int, int] = {}  # by place in the log, for each statement whose answer was used
        self._sent = self._size = self._unsent_size = 0
        self.is_whole = True  # whether the log still goes back to the beginning
        self.has_turn = self.has_written = False

    def queue(self, sql: str, values: Sequence[Any]) -> None:
        """Add a statement whose answer is not needed. It travels with the next one that is sent."""
        self._log.append((sql, values))
        self._unsent_size += _OVERHEAD + sum(len(value) for value in values if isinstance(value, bytes | str))

    @property
    def is_due(self) -> bool:
        """Whether enough is queued to be worth a round trip."""
        return self._unsent_size > _BATCH

    def take_turn(self) -> None:
        """Queue the lock by which durable transactions take turns.

        The lock goes before all else: to wait for it with rows locked is to invite a deadlock.
        """
        lock = "SELECT pg_advisory_xact_lock(?::bigint)", [self._session.key("turn")]
        if self.is_whole:
            self._session.roll_back()
            self._log.insert(1, lock)
            self._answers = {place + 1: digest for place, digest in self._answers.items()}
        else:
            self.queue(*lock)
        self.has_turn = True

    def _catch_up(self) -> None:
        """If the server has lost the transaction, do it again so far. Its answers must be the same as before."""
        if self._session.in_transaction:
            return
        name = self._session.url.name
        if not self.is_whole:
            raise ServerUnavailable(f"a transaction on {name} was cut short, and is too large to do again")
        self._sent = 0
        if self._answers:
            answers = self._session.run(*self._log[: max(self._answers) + 1])
            if any(_digest(answers[place]) != digest for place, digest in self._answers.items()):
                self._session.roll_back()
                raise ReadConflict(f"a transaction on {name} was cut short, and what it had read has changed since")
            self._sent = len(answers)

    def send(self, *last: Statement) -> Any:
        """Send what is queued, and give the last answer."""
        self._catch_up()
        statements = [*self._log[self._sent :], *last]
        answer = self._session.run(*statements)[-1] if statements else None
        self._sent = len(self._log)
        self._size = self._size + self._unsent_size
        self._unsent_size = 0
        if self._size > _LONGEST:
            self._log, self._answers, self._sent, self.is_whole = [], {}, 0, False
        return answer

    def ask(self, sql: str, values: Sequence[Any]) -> Any:
        """Send a statement with all that is queued, and return its answer."""
        answer = self.send((sql, values))
        self._answers[len(self._log)] = _digest(answer)
        self.queue(sql, values)
        self._sent += 1
        return answer
