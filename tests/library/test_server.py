"""What only a store on PostgreSQL has: a connection that can break, roles, and neighbours in its database."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest

from support.postgres_relay import Relay
from worldcode_library import FORMAT, commits, integrity
from worldcode_library.errors import Busy, ReadConflict, ServerUnavailable, StoreError, Unreadable, Unrecognised
from worldcode_library.store import Store


@pytest.fixture
def store(postgres_url):
    with closing(Store(postgres_url, create=True)) as made:
        yield made


@pytest.fixture
def other(store):
    with closing(Store(store.address)) as opened:
        yield opened


def cut_off(postgres, store):
    ending = "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name LIKE %s"
    assert postgres.sql(postgres.url(), ending, f"% {store.db._session.token}") == [(True,)]


def tick(store, branch, head):
    with store.transaction():
        number = 0 if head is None else commits.link(store, head).tick + 1
        new = commits.add(store, commits.Commit(head, number, store.put("source", branch.encode())), None, 0)
        store.move(branch, head, new)
    return new


@pytest.mark.parametrize("fault", ["request", "answer", "silence", "farewell"])
def test_whichever_message_is_lost_everything_is_written_once(postgres, store, fault):
    with Relay(postgres.port) as relay, closing(Store(relay.url(store.address))) as far:
        for at in itertools.count(1):
            branch = f"lost-{at}"
            relay.trips, relay.at, relay.fault = 0, at, fault
            with far.hold(branch):
                with far.transaction():
                    head = tick(far, branch, None)
                    far.append(branch, "flag", "", "raised")
                far.append(branch, "note", "", far.latest(branch, "flag"))
                with pytest.raises(Busy), store.hold(branch):
                    pass
            assert store.head(branch) == head
            assert [record.body for topic in ("flag", "note") for record in store.records(branch, topic)] == [
                "raised"
            ] * 2
            if relay.faults < at:
                break
    assert at > 8 and integrity.verify(store).problems == []


def test_a_transaction_goes_on_with_the_next_number_unless_what_it_read_has_changed(postgres, store, other):
    with store.transaction(durable=True):
        store.append("a", "note", "", "mine")
        assert store.latest("a", "tally") is None
        cut_off(postgres, store)
        other.append("b", "note", "", "theirs")
    assert [record.number for branch in "ba" for record in store.records(branch, "note")] == [1, 2]
    with pytest.raises(ReadConflict, match="has changed since"), store.transaction(durable=True):
        tally = store.latest("a", "tally") or 0
        cut_off(postgres, store)
        other.append("a", "tally", "", 10)
        store.append("a", "tally", "", tally + 1)
    assert [record.body for record in store.records("a", "tally")] == [10]


def test_a_transaction_too_large_to_keep_commits_whole_or_not_at_all(postgres, store, monkeypatch):
    monkeypatch.setattr("worldcode_library.postgres.transactions._LONGEST", 1000)

    def fill(label):
        return [store.has(store.put("source", b"%s %d" % (label, number))) for number in range(9)]

    with store.transaction():
        assert all(fill(b"kept"))
        store.append("main", "note", "", 1)
    with pytest.raises(ServerUnavailable, match="too large"), store.transaction():
        fill(b"lost")
        cut_off(postgres, store)
    assert store.db.query("SELECT count(*) FROM objects") == [(10,)]


def test_a_branch_that_another_took_meanwhile_is_not_written(postgres, store, other, monkeypatch):
    monkeypatch.setattr("worldcode_library.postgres.session._RETAKING", 0.05)
    with store.hold("main"):
        cut_off(postgres, store)
        with other.hold("main"), pytest.raises(Busy, match="writing to the branch main"):
            tick(store, "main", None)
    assert store.branches() == {}


def test_a_tick_waits_for_no_other_branch_or_record(store, other):
    with store.transaction(durable=True):
        tick(store, "a", None)
        store.append("a", "note", "", store.latest("a", "note"))
        head = tick(other, "b", None)
    assert store.head("b") == head


def test_writers_that_deadlock_both_commit(store, other):
    meeting = Barrier(2, timeout=30)

    def write(writer, texts):
        with writer.transaction():
            assert writer.has(writer.put("source", texts[0]))
            meeting.wait()
            writer.put("source", texts[1])
            tick(writer, texts[0].decode(), None)

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, (store, other), ((b"a", b"b"), (b"b", b"a"))))
    assert sorted(store.branches()) == ["a", "b"]


def test_old_records_are_found_and_new_ones_added_without_passing_over_the_rest(postgres, store):
    store.append("b1", "settings", "", "first")
    many = "SELECT n, 'b' || mod(n, 3), 'exchange', n || '/', object, seal FROM generate_series(2, 3000) n, records"
    postgres.sql(store.address, f"INSERT INTO records {many}; ANALYZE records")
    counts = "pg_stat_get_xact_tuples_returned(oid) + pg_stat_get_xact_tuples_fetched(oid)"
    with store.transaction(durable=True):
        for _ in range(12):  # by then the server has settled on one plan for each statement
            assert (store.latest("b1", "settings"), store.latest("b1", "fork")) == ("first", None)
            assert (
                store.records_with_prefix("b1", "exchange", "9999/")
                == store.records_on_all_branches("exchange", "9999/")
                == []
            )
            store.append("b2", "note", "", 0)
        (passed,) = store.db.query(f"SELECT sum({counts}) FROM pg_class WHERE relname LIKE 'records%'")[0]
    assert 0 < passed < 1000


def test_repositories_share_a_database_with_each_other_and_with_other_tables(postgres):
    url = postgres.database("TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'" if postgres.has_icu else "")
    postgres.sql(url, "CREATE TABLE public.objects AS SELECT 'theirs' AS id")
    with closing(Store(url, create=True)) as one, closing(Store(f"{url}?schema=user", create=True)) as two:
        with one.hold("main"), two.hold("main"), one.transaction(durable=True):
            for subject in ("a/1", "A/1", "a1", "a/~"):
                two.append("main", "note", subject, 0)
        assert [record.subject for record in two.records_with_prefix("main", "note", "a/")] == ["a/1", "a/~"]
        assert one.records("main", "note") == []
    with pytest.raises(Unrecognised, match="schema public"):
        Store(f"{url}?schema=public", create=True)
    assert postgres.sql(url, "SELECT * FROM public.objects") == [("theirs",)]
    assert postgres.sql(url, 'SELECT * FROM "user".receipts') == []


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        (f"UPDATE worldcode_format SET version = {FORMAT + 1}", f"store format {FORMAT + 1}"),
        ("DELETE FROM worldcode_format", "not a worldcode repository"),
        ("DROP TABLE lineage", "not a worldcode repository"),
    ],
)
def test_only_this_format_opens(postgres, store, statement, words):
    postgres.sql(store.address, statement)
    with pytest.raises(Unreadable, match=words):
        Store(store.address, create=True)


def test_a_database_that_is_missing_or_cannot_hold_all_text_is_refused(postgres):
    with pytest.raises(Unreadable, match='database "nowhere" does not exist'):
        Store(postgres.url("nowhere"), create=True)
    with pytest.raises(Unreadable, match="is in LATIN1"):
        Store(postgres.database("TEMPLATE template0 ENCODING 'LATIN1'"), create=True)


def test_the_documented_rights_are_enough_and_no_more(postgres, store):
    head, role = tick(store, "main", None), store.name.partition("schema=")[2]
    postgres.sql(store.address, f"CREATE ROLE {role} LOGIN PASSWORD '{postgres.password}'")
    url = store.address.replace(f"//{postgres.user}:", f"//{role}:")
    with pytest.raises(Unreadable, match="permission denied"):
        Store(url)
    postgres.sql(store.address, f"GRANT USAGE ON SCHEMA {role} TO {role}")
    postgres.sql(store.address, f"GRANT SELECT ON ALL TABLES IN SCHEMA {role} TO {role}")
    with closing(Store(url)) as guest:
        assert guest.branches() == {"main": head} and integrity.verify(guest).ok
        with pytest.raises(StoreError, match="permission denied"):
            tick(guest, "main", head)
        postgres.sql(store.address, f"GRANT INSERT ON ALL TABLES IN SCHEMA {role} TO {role}")
        postgres.sql(store.address, f"GRANT UPDATE ON branches TO {role}; GRANT UPDATE, DELETE ON receipts TO {role}")
        guest.append("main", "note", "", 1)
        assert [tick(guest, "main", head), tick(guest, "side", None)] == list(store.branches().values())
    postgres.sql(store.address, f"CREATE SCHEMA {role}_own AUTHORIZATION {role}")
    with closing(Store(f"{url}_own", create=True)) as own:
        assert own.branches() == {}
