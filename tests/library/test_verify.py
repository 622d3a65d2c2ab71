import random
import shutil
import sqlite3
from contextlib import closing

import pytest

import worldcode
from worldcode.api.repository import verify

TABLES = ["objects", "lineage", "branches", "records"]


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


def content(path):
    with closing(sqlite3.connect(path)) as db:
        return {table: db.execute(f"SELECT * FROM {table}").fetchall() for table in TABLES}


def columns(path, table):
    with closing(sqlite3.connect(path)) as db:
        return [row[1] for row in db.execute(f"PRAGMA table_info({table})")]


def after(sound, statement, *values):
    with closing(sqlite3.connect(shutil.copy(sound, "copy"), isolation_level=None)) as db:
        db.execute("PRAGMA synchronous = OFF")
        assert db.execute(statement, values).rowcount == 1
    return verify("copy")


def flipped(value, chance):
    if not isinstance(value, bytes):
        return value ^ 64 if isinstance(value, int) else f"{value}x"
    at = chance.randrange(len(value))
    return value[:at] + bytes([value[at] ^ 0xFF]) + value[at + 1 :]


@pytest.mark.parametrize("table", TABLES)
def test_a_change_to_any_cell_is_found(sound, table):
    chance, names = random.Random(0), columns(sound, table)
    for row in content(sound)[table]:
        for name, value in zip(names, row, strict=True):
            statement = f"UPDATE {table} SET {name} = ? WHERE {names[0]} = ?"
            assert not after(sound, statement, flipped(value, chance), row[0]).ok, (name, row)


@pytest.mark.parametrize("table", TABLES)
def test_any_missing_row_is_found(sound, table):
    for row in content(sound)[table]:
        result = after(sound, f"DELETE FROM {table} WHERE {columns(sound, table)[0]} = ?", row[0])
        assert "missing" in " ".join(result.problems), row


def test_a_flipped_byte_in_the_file_is_found_or_changes_nothing_stored(sound, tmp_path):
    data, copy, expected = sound.read_bytes(), tmp_path / "copy", content(sound)
    used = [at for at, byte in enumerate(data) if byte and at >= 100]
    format_number = range(60, 64)  # it then reads as a newer format, which is refused by name
    places = [at for at in range(100) if at not in format_number] + random.Random(0).sample(used, 300)
    found = 0
    for at in places:
        copy.write_bytes(data[:at] + bytes([data[at] ^ 0xFF]) + data[at + 1 :])
        if verify(copy).ok:
            assert content(copy) == expected, at
        else:
            found += 1
    assert found > 250


@pytest.mark.parametrize("length", [0, 50, 4096, 10_000, -1000])
def test_a_file_cut_short_is_found(sound, tmp_path, length):
    (tmp_path / "copy").write_bytes(sound.read_bytes()[:length])
    assert not verify(tmp_path / "copy").ok
