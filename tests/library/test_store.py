import random
import sqlite3
from contextlib import closing
from hashlib import sha256

import pytest

from worldcode_library import FORMAT, commits, encoding, trees
from worldcode_library.commits import Commit
from worldcode_library.errors import Absent, Busy, Damaged, StoreError, Unreadable
from worldcode_library.store import Store


@pytest.fixture
def store(new_place):
    with closing(Store(new_place(), create=True)) as made:
        yield made


def grow(store, parent, label=""):
    tick = commits.link(store, parent).tick + 1 if parent else 0
    return commits.add(store, Commit(parent, tick, encoding.name("program", label.encode())), None, 0)


def test_an_id_is_the_hash_of_the_kind_and_the_canonical_body(store):
    name = store.put_json("state", {"b": 1.0, "a": ["é", None]})
    assert name == sha256(b'state\n{"b":1.0,"a":["\\u00e9",null]}').hexdigest()
    assert list(store.get_json(name)) == ["b", "a"]


def test_absent_sections_are_left_out_of_a_commit():
    assert Commit(program="p").body == b'{"tick":0,"program":"p"}'


def test_a_branch_moves_only_from_where_its_writer_saw_it(store):
    first = grow(store, None)
    second = grow(store, first)
    store.move("main", None, first)
    for stale in (None, second):
        with pytest.raises(Busy):
            store.move("main", stale, second)
    store.move("main", first, second)
    assert store.branches() == {"main": second}


def test_a_failed_transaction_leaves_nothing(store):
    with pytest.raises(ZeroDivisionError), store.transaction():
        name = store.put("source", b"text")
        store.append("main", "note", "", {})
        raise ZeroDivisionError
    assert not store.has(name)
    assert store.records("main", "note") == []


def test_records_come_in_order_and_by_subject(store):
    for number, subject in enumerate("aba"):
        store.append("main", "note", subject, {"n": number})
    assert [record.body["n"] for record in store.records("main", "note", "a")] == [0, 2]
    assert [record.body["n"] for record in store.records("main", "note", after=1)] == [1, 2]
    assert (store.latest("main", "note"), store.latest("main", "note", "b")) == ({"n": 2}, {"n": 1})
    assert store.latest("other", "note") is None


def test_branches_are_listed_as_they_were_made_and_case_tells_them_apart(store):
    first, names = grow(store, None), ["b", "a", "B", "é", "_", "a/1"]
    for name in names:
        store.move(name, None, first)
    store.move("b", first, second := grow(store, first))
    assert list(store.branches().items()) == [("b", second), *((name, first) for name in names[1:])]
    assert store.head("A") is None


def test_any_text_comes_back_as_it_went_in_and_is_found_by_its_bytes(store):
    chance = random.Random(3)
    texts = ["".join(chance.choices("\0\1\2aAb/_%'?\\ ", k=chance.randrange(4))) for _ in range(60)]
    texts += ["a/é😀", "a/" + chance.randbytes(9000).hex()]
    with store.transaction():
        for text in texts:
            store.append("main\0", "note\1", text, [text, "\ud800"])
    for text in set(texts):
        assert [record.subject for record in store.records_with_prefix("main\0", "note\1", text)] == [
            other for other in texts if other.startswith(text) and other[len(text) :][:1].isascii()
        ]
        assert store.latest("main\0", "note\1", text) == [text, "\ud800"]
    assert store.records("main", "note\1") == []


def test_a_name_that_is_not_unicode_is_refused(store):
    for attempt in (store.head, lambda text: store.append("main", "note", text, 1)):
        with pytest.raises(Unreadable, match="not valid Unicode"):
            attempt("a\udc80")
    assert store.db.query("SELECT count(*) FROM objects") == [(0,)]


def test_what_a_writer_remembers_hides_no_damage_afterwards(store):
    with store.hold("main"):
        name = store.put("source", b"text")
        with store.transaction():
            store.db.change("DELETE FROM objects")
    with pytest.raises(Damaged, match="missing"):
        store.get(name)


def test_a_store_must_exist_and_be_open(store, new_place):
    with pytest.raises(Absent):
        Store(new_place())
    store.close()
    with pytest.raises(StoreError, match="is closed"):
        store.branches()


def test_the_index_agrees_with_a_plain_walk_on_a_random_tree(store):
    chance, names = random.Random(1), [grow(store, None)]
    with store.transaction():
        for number in range(300):
            names.append(grow(store, chance.choice(names[-3:]), str(number)))
    for name in chance.sample(names, 10):
        past = {link.id for link in commits.ancestry(store, name)}
        for other in chance.sample(names, 20):
            assert commits.descends(store, name, other) == (other in past)


@pytest.mark.parametrize("tick", [-1, 2, 10**30])
def test_a_commit_cannot_skip_or_turn_back_ticks(store, tick):
    with pytest.raises(Damaged):
        commits.add(store, Commit(grow(store, None), tick, "0" * 64), None, 0)


def test_a_tree_is_named_by_its_content_and_a_change_stores_only_its_path(store):
    content = {f"agent {number}": number for number in range(400)}
    with store.transaction():
        whole, stepwise = trees.update(store, None, content), None
        for key in random.Random(2).sample(list(content), len(content)):
            stepwise = trees.update(store, stepwise, {key: content[key]})
    assert stepwise == whole
    assert dict(trees.items(store, whole)) == content
    before = store.db.query("SELECT count(*) FROM objects")[0][0]
    changed = trees.update(store, whole, {"agent 7": "new"})
    assert store.db.query("SELECT count(*) FROM objects")[0][0] - before <= 3
    assert [trees.get(store, root, "agent 7") for root in (whole, changed, None)] == [7, "new", None]


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        (f"PRAGMA user_version = {FORMAT + 1}", f"store format {FORMAT + 1}"),
        ("PRAGMA application_id = 1", "not a worldcode repository"),
        ("CREATE TRIGGER t AFTER INSERT ON objects BEGIN DELETE FROM branches; END", "not a worldcode repository"),
        ("ALTER TABLE branches ADD COLUMN more AS (length(name))", "not a worldcode repository"),
    ],
)
def test_only_this_format_and_this_schema_open(statement, words):
    Store("store", create=True).close()
    with closing(sqlite3.connect("store", isolation_level=None)) as db:
        db.execute(statement)
    with pytest.raises(Unreadable, match=words):
        Store("store")


def test_sqlites_own_upkeep_changes_nothing():
    with closing(Store("store", create=True)) as store:
        for name in "cab":
            store.move(name, None, grow(store, None))
    with closing(sqlite3.connect("store", isolation_level=None)) as db:
        db.executescript("ANALYZE; VACUUM")
    with closing(Store("store")) as store:
        assert list(store.branches()) == list("cab")


def test_finding_a_record_in_sqlite_takes_no_more_steps_among_many():
    def steps(count):
        with closing(Store(f"store-{count}", create=True)) as store:
            store.move("main", None, grow(store, None))
            with store.transaction():
                for number in range(count):
                    store.append("main", "note", f"{number}/", 0)
            taken = []
            store.db._connection.set_progress_handler(lambda: taken.append(1), 1)
            records = store.newest("main", "note", 1) + store.records("main", "note", after=count - 1)
            records += store.records_with_prefix("main", "note", "1/") + store.records_on_all_branches("note", "1/")
            assert len(records + store.records("main", "note", "1/")) == 5
            return len(taken)

    assert steps(300) == steps(30)


def test_a_file_of_another_kind_is_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("dear diary\n" * 50)
    with pytest.raises(Unreadable):
        Store(path, create=True)
    assert path.read_text() == "dear diary\n" * 50


def test_a_copy_that_has_lost_its_wal_mode_gets_it_back_at_the_first_write():
    """Without it, a long read such as verify would hold up every commit."""
    with closing(Store("a.db", create=True)) as original:
        original.db.query("VACUUM INTO 'copy.db'")
    with closing(Store("copy.db")) as writer, closing(Store("copy.db")) as reader:
        assert reader.db.query("PRAGMA journal_mode") == [("delete",)]
        writer.append("main", "note", "x", 1)
        assert writer.db.query("PRAGMA journal_mode") == [("wal",)]
        with reader.db.reading():
            assert reader.latest("main", "note") == 1
            writer.append("main", "note", "x", 2)
            assert reader.latest("main", "note") == 1
