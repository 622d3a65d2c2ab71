import random
import sqlite3
from contextlib import closing, contextmanager

import pytest

import worldcode
from worldcode.api.repository import verify

# A branch's number is only its place in the listing, and has no seal.
TABLES = {
    "objects": ["id", "kind", "body"],
    "lineage": ["id", "parent", "jump", "height", "tick", "snapshot", "backlog", "seal"],
    "branches": ["name", "head", "seal"],
    "records": ["number", "branch", "topic", "subject", "object", "seal"],
}


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("sound") / "repo"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(path.parent))
        with worldcode.init("market", path, params={"residents": 2}) as repo:
            repo.branch().run(2)
            repo.branch().fork("side", at=1)
    assert verify(path).ok
    return path


@pytest.fixture
def copy(sound, new_place):
    with worldcode.open(sound) as repo:
        repo.push(place := new_place())
    with worldcode.open(place) as repo:
        yield repo
        assert repo.verify().ok


def content(path):
    with closing(sqlite3.connect(path)) as db:
        return {
            table: db.execute(f"SELECT {', '.join(names)} FROM {table}").fetchall() for table, names in TABLES.items()
        }


def rows(repo, table):
    return repo._store.db.query(f"SELECT {', '.join(TABLES[table])} FROM {table}")


@contextmanager
def replaced(repo, table, old, new):
    """For a while, `new` stands in the place of the row `old`. If it is None, nothing does."""
    db, names = repo._store.db, TABLES[table]

    def swap(leaving, coming):
        with db.transaction():
            if leaving:
                assert db.change(f"DELETE FROM {table} WHERE {names[0]} = ?", leaving[0]) == 1
            if coming:
                db.change(f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})", *coming)

    swap(old, new)
    yield
    swap(new, old)


def flipped(value, chance):
    if value is None:
        return b"x"
    if not isinstance(value, bytes):
        return value ^ 64 if isinstance(value, int) else f"{value}x"
    at = chance.randrange(len(value))
    return value[:at] + bytes([value[at] ^ 0xFF]) + value[at + 1 :]


@pytest.mark.parametrize("table", TABLES)
def test_a_change_to_any_cell_is_found(copy, table):
    chance = random.Random(0)
    for row in rows(copy, table):
        for at, name in enumerate(TABLES[table]):
            with replaced(copy, table, row, (*row[:at], flipped(row[at], chance), *row[at + 1 :])):
                assert not copy.verify().ok, (name, row)


@pytest.mark.parametrize("table", TABLES)
def test_any_missing_row_is_found(copy, table):
    for row in rows(copy, table):
        with replaced(copy, table, row, None):
            assert "missing" in " ".join(copy.verify().damage), row


def test_a_flipped_byte_in_the_file_is_found_or_changes_nothing_stored(sound, tmp_path):
    data, copy, expected = sound.read_bytes(), tmp_path / "copy", content(sound)
    used = [at for at, byte in enumerate(data) if byte and at >= 100]
    format_number = range(60, 64)  # it then reads as a newer format, which is refused by name
    places = [at for at in range(100) if at not in format_number] + random.Random(0).sample(used, 300)
    detected = 0
    for at in places:
        copy.write_bytes(data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :])
        if verify(copy).ok:
            assert content(copy) == expected, at
        else:
            detected += 1
    assert detected > 250


@pytest.mark.parametrize("length", [0, 50, 4096, 10_000, -1000])
def test_a_file_cut_short_is_found(sound, tmp_path, length):
    (tmp_path / "copy").write_bytes(sound.read_bytes()[:length])
    assert not verify(tmp_path / "copy").ok
