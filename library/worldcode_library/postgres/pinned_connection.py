"""A connection that has one session of the server to itself, even through a pooler.

A pooler in transaction mode lends a server's session for one transaction, and then passes it on with its settings and
its locks. No query can tell that mode from session mode for certain. So through any pooler this one is never outside a
transaction: whatever ends one begins the next, in the same round trip. The pooler then has no moment at which to take
the session away, and when this one closes it must end the session, with all that was set or held in it.
"""

import selectors
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import psycopg
from psycopg import pq

Connection = psycopg.Connection[Any]
Statement = tuple[str, Sequence[Any]]

_BEGIN: Statement = ("BEGIN", ())
_COMMIT: Statement = ("COMMIT", ())
_ENDS = ("COMMIT", "ROLLBACK")


@lru_cache(256)
def _numbered(sql: str) -> bytes:
    """`sql` with `$1`, `$2` and so on in place of each `?`."""
    first, *rest = sql.split("?")
    return (first + "".join(f"${number}{part}" for number, part in enumerate(rest, 1))).encode()


def _execute(connection: Connection, sql: str, values: Sequence[Any] = ()) -> psycopg.Cursor[Any]:
    return connection.execute(_numbered(sql), values, binary=True)


def _execute_all(connection: Connection, statements: Sequence[Statement]) -> list[psycopg.Cursor[Any]]:
    """Run the statements in one round trip."""
    if len(statements) == 1:
        return [_execute(connection, *statements[0])]
    cursors, errors = [], []
    try:
        with connection.pipeline():
            try:
                cursors = [_execute(connection, *statement) for statement in statements]
            except psycopg.Error as error:  # if it left the block, psycopg would log the errors that follow from it
                errors.append(error)
    except psycopg.Error as error:
        errors.append(error)
    if errors:
        raise errors[0]
    if connection.closed:  # psycopg may leave a broken pipeline without a word, and without the last answers
        raise psycopg.OperationalError("the connection is lost")
    return cursors


def _begin_and_ask_pid(connection: Connection, seconds: float) -> int:
    """Begin a transaction, and return the id of the server's process. Gives up after `seconds`.

    A pooler lets a client in at once, and keeps its first query waiting for a session. psycopg has no time limit.
    """
    pgconn = connection.pgconn
    deadline = time.monotonic() + seconds
    results: list[pq.abc.PGresult] = []
    pgconn.send_query(b"BEGIN; SELECT pg_backend_pid()")
    with selectors.DefaultSelector() as selector:
        selector.register(pgconn.socket, selectors.EVENT_READ)
        while True:
            while pgconn.is_busy():
                if not selector.select(deadline - time.monotonic()):
                    raise psycopg.OperationalError(
                        "it does not answer; a pooler in front of it may have no session free"
                    )
                pgconn.consume_input()
            if (result := pgconn.get_result()) is None:
                return int(results[-1].get_value(0, 0) or 0)
            if result.status == pq.ExecStatus.FATAL_ERROR:
                raise psycopg.errors.error_from_result(result)
            results.append(result)


class PinnedConnection:
    """A psycopg connection that keeps its session of the server, whether or not there is a pooler between."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.is_pooled = False
        self._has_begun = False  # whether a caller's transaction is open, and not only the one that keeps the session

    def claim_session(self, seconds: float) -> None:
        """Wait for a session of the server. It leaves a transaction open, for the caller to commit."""
        # A pooler answers the login itself, and makes up the process id that it gives there.
        self.is_pooled = _begin_and_ask_pid(self._connection, seconds) != self._connection.info.backend_pid
        self._has_begun = True

    def execute(self, *statements: Statement) -> list[psycopg.Cursor[Any]]:
        """Run statements in one round trip. A BEGIN may only come first, and a COMMIT or a ROLLBACK only last."""
        if not self.is_pooled:
            return _execute_all(self._connection, statements)
        begins, ends = statements[0][0].startswith("BEGIN"), statements[-1][0] in _ENDS
        if begins:
            self._has_begun = True
        before = [_COMMIT] if begins else []
        after = [_BEGIN] if ends else [] if self._has_begun else [_COMMIT, _BEGIN]
        try:
            cursors = _execute_all(self._connection, [*before, *statements, *after])
        finally:
            if self._connection.info.transaction_status == pq.TransactionStatus.IDLE:  # a COMMIT itself has failed
                self.close()
        if ends:
            self._has_begun = False
        return cursors[len(before) : len(before) + len(statements)]

    @property
    def in_transaction(self) -> bool:
        status = self._connection.info.transaction_status
        if self.is_pooled and status == pq.TransactionStatus.INTRANS:
            return self._has_begun
        return status != pq.TransactionStatus.IDLE

    @property
    def closed(self) -> bool:
        return self._connection.closed

    def close(self) -> None:
        self._connection.close()
