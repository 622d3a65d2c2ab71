"""A database that refuses something, for a reason of its own, is not taken for a damaged or misnamed one."""

import sqlite3
import threading
from contextlib import closing
from pathlib import Path

import pytest

from worldcode_library.errors import Busy, Damaged, ServerUnavailable, StoreError, Unreadable
from worldcode_library.store import Store


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        *((code, Busy) for code in ("BUSY", "BUSY_RECOVERY", "PROTOCOL")),
        *((code, StoreError) for code in ("FULL", "IOERR_WRITE", "READONLY_DBMOVED", "PERM", "NOLFS", "TOOBIG")),
        *((code, Damaged) for code in ("CORRUPT", "CORRUPT_INDEX", "NOTADB")),
    ],
)
def test_each_of_sqlites_codes_is_told_as_what_it_is(code, kind):
    error = sqlite3.OperationalError("its own words")
    error.sqlite_errorname = f"SQLITE_{code}"
    with closing(Store("a.db", create=True)) as store:
        assert type(store.db._translated(error)) is kind


def test_a_value_past_sqlites_limit_is_refused_and_the_store_goes_on():
    with closing(Store("a.db", create=True)) as store:
        store.db._connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, 1000)
        with pytest.raises(StoreError, match="too large") as refused:
            store.append("main", "note", "x" * 2000, {})
        store.append("main", "note", "x", {})
        assert not isinstance(refused.value, Damaged) and len(store.records("main", "note")) == 1


def test_a_wal_that_cannot_be_opened_is_named_and_the_store_is_not_doubted():
    Store("a.db", create=True).close()
    Path("a.db-wal").mkdir()
    with pytest.raises(Unreadable, match="cannot open") as refused:
        Store("a.db")
    assert type(refused.value) is Unreadable and "-wal" in refused.value.hint


def test_a_server_that_does_not_yet_take_writes_is_waited_for(postgres, postgres_url):
    """As in a failover, when the only server that answers is a standby."""
    postgres.sql(postgres_url, "CREATE ROLE standing_by SUPERUSER LOGIN PASSWORD 'x'")
    url = postgres_url.replace(f"{postgres.user}:{postgres.password}", "standing_by:x")
    url += "&target_session_attrs=read-write"
    read_only = "ALTER ROLE standing_by SET default_transaction_read_only = {}".format
    with closing(Store(url, create=True)) as store:
        postgres.sql(postgres_url, read_only("on"))
        with pytest.raises(ServerUnavailable, match="read-only"):
            Store(f"{url}&reconnect=0.1")
        ending = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE usename = 'standing_by'"
        postgres.sql(postgres_url, ending)
        promotion = threading.Timer(0.3, postgres.sql, (postgres_url, read_only("off")))
        promotion.start()
        try:
            store.append("main", "note", "x", 1)
        finally:
            promotion.join()
        assert store.latest("main", "note") == 1
