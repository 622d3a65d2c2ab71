"""What a store needs of a database. Its SQL is what SQLite and PostgreSQL have in common, with `?` for each value."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from . import locations
from .errors import Unreadable


class Database(Protocol):
    name: str  # for messages, so with no password
    address: str  # opens the same store from any process and folder
    file: Path | None

    def query(self, sql: str, *values: Any) -> list[Any]: ...

    def change(self, sql: str, *values: Any) -> int:
        """In a transaction. Gives the number of rows changed."""

    def add(self, table: str, id: bytes, rest: Callable[[], Sequence[Any]]) -> None:
        """Insert a row, unless the table has one with this id."""

    def append(self, branch: str, topic: str, subject: str, body: bytes) -> None:
        """In a durable transaction. Insert a side record under the next number, and seal it."""

    def transaction(self, durable: bool = False) -> AbstractContextManager[None]:
        """All or nothing. `durable` ones survive a power cut, and take turns with each other in all processes."""

    def reading(self) -> AbstractContextManager[None]:
        """Queries see one moment, whatever other processes commit meanwhile."""

    def hold(self, branch: str, wait: float = 0) -> AbstractContextManager[None]:
        """Be the one writer of `branch`. The system lets go if this process dies."""

    def identity(self) -> object:
        """Equal for two ways of naming the same store."""

    def flaws(self) -> list[str]: ...

    def close(self) -> None: ...


def connect(place: str | Path, create: bool, accept_incomplete: bool = False) -> Database:
    if not locations.is_for_a_server(place):
        from .sqlite import Sqlite

        return Sqlite(Path(place), create, accept_incomplete)
    url = locations.url(place)
    try:
        from .postgres.database import Postgres
    except ImportError:
        raise Unreadable(
            "a repository on PostgreSQL needs psycopg, which comes with worldcode's extra postgres",
            "run pip install '.[postgres]' in worldcode's folder,"
            " or pip install 'worldcode[postgres] @ git+URL' with its git URL",
        ) from None
    return Postgres(url, create)
