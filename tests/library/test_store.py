import random
import sqlite3
from contextlib import closing
from hashlib import sha256

import pytest

from worldcode_library import FORMAT, commits, encoding, trees
from worldcode_library.commits import Commit
from worldcode_library.errors import Busy, Damaged, Unreadable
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
    assert [found.body["n"] for found in store.records("main", "note", "a")] == [0, 2]
    assert [found.body["n"] for found in store.records("main", "note", after=1)] == [1, 2]
    assert (store.latest("main", "note"), store.latest("main", "note", "b")) == ({"n": 2}, {"n": 1})
    assert store.latest("other", "note") is None


def test_the_index_agrees_with_a_plain_walk_on_a_random_tree(store):
    chance, names = random.Random(1), [grow(store, None)]
    with store.transaction():
        for number in range(300):
            names.append(grow(store, chance.choice(names[-3:]), str(number)))
    for name in chance.sample(names, 20):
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


def test_a_file_of_another_kind_is_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("dear diary\n" * 50)
    with pytest.raises(Unreadable):
        Store(path, create=True)
    assert path.read_text() == "dear diary\n" * 50
