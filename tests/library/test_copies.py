"""A SQLite file that is copied without its -wal is whole, or says that it is not."""

import os
import random
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest

import worldcode
from worldcode_library import commits, integrity
from worldcode_library.errors import Incomplete
from worldcode_library.store import Store

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="these tests need POSIX"),
    pytest.mark.filterwarnings("ignore:.*multi-threaded.*fork:DeprecationWarning"),
]


def copy(source, target):
    """By another process: closing the file in this one would let go of SQLite's locks on it."""
    subprocess.run(["cp", source, target], check=True)
    return target


def notes(path):
    with closing(Store(path)) as store:
        assert integrity.verify(store).problems == []
        return [record.body for record in store.records("main", "note")]


def new_store(path):
    with closing(Store(path, create=True)) as store:
        store.move("main", None, commits.add(store, commits.Commit(None, 0, store.put("source", b"")), None, 0))
    return path


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def was_killed(work):
    if child := os.fork():
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert code in (0, -signal.SIGKILL)
        return code != 0
    try:
        work()
        os._exit(0)
    finally:
        os._exit(1)


@pytest.fixture
def short_wal(monkeypatch):
    monkeypatch.setattr("worldcode_library.wal._LIMIT", 30_000)
    monkeypatch.setattr("worldcode_library.wal._GROWTH", 10_000)


def test_after_a_kill_at_any_statement_the_original_opens_and_no_copy_passes_for_it(short_wal):
    base, refused = new_store("base"), 0
    for doomed in count():
        path = shutil.copy(base, f"killed-{doomed}")

        def write(path=path, doomed=doomed):
            numbers = count()
            with closing(Store(path)) as store:
                store.db._connection.set_trace_callback(
                    lambda sql: sql.startswith(("PRAGMA", "BEGIN", "COMMIT")) and next(numbers) == doomed and die()
                )
                for number in range(4):
                    store.append("main", "note", "", number)

        killed = was_killed(write)
        alone = shutil.copy(path, f"alone-{doomed}")
        kept = notes(path)
        assert kept == list(range(len(kept)))
        assert notes(shutil.copy(path, f"closed-{doomed}")) == kept  # opening the original has made it whole
        try:
            assert notes(alone) == kept
        except Incomplete:
            assert killed
            refused += 1
        if not killed:
            break
    assert kept == [0, 1, 2, 3] and refused > 10


def test_a_copy_taken_between_the_commits_of_two_writers_is_refused_and_the_wal_stays_short():
    path, chance = new_store("live"), random.Random(0)
    with closing(Store(path)) as first:
        with closing(Store(path)) as second:
            for number in range(24):
                chance.choice([first, second]).put("source", chance.randbytes(500_000))
                with pytest.raises(Incomplete):
                    Store(copy(path, "copy"))
                assert os.path.getsize("live-wal") < 5_000_000, number
        first.append("main", "note", "", "last")
        with pytest.raises(Incomplete):
            Store(copy(path, "copy"))
    assert notes(copy(path, "copy")) == ["last"] and not os.path.exists("live-wal")


def test_a_reader_that_holds_up_checkpoints_hides_nothing_and_stops_no_writer():
    path = new_store("live")
    with closing(Store(path)) as reader, closing(Store(path)) as writer, reader.db.reading():
        assert reader.records("main", "note") == []
        writer.append("main", "note", "", 1)
        with pytest.raises(Incomplete):
            Store(copy(path, "copy"))
        assert notes(path) == [1] and reader.records("main", "note") == []
    assert notes(copy(path, "copy")) == [1]


def test_a_script_that_ends_without_closing_its_store_leaves_it_whole():
    script = "from worldcode_library.store import Store; store = Store('left'); store.append('main', 'note', '', 1)"
    new_store("left")
    subprocess.run([sys.executable, "-c", script], check=True)
    assert notes(copy("left", "copy")) == [1]


def test_sqlites_own_backups_of_a_live_store_are_whole():
    path = new_store("live")
    with closing(Store(path)) as writer, closing(sqlite3.connect(path)) as tool:
        writer.append("main", "note", "", 1)
        tool.execute("VACUUM INTO 'vacuumed'")
        with closing(sqlite3.connect("backup")) as backup:
            tool.backup(backup)
        tool.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        assert notes("vacuumed") == notes("backup") == notes(copy(path, "copy")) == [1]
        writer.append("main", "note", "", 2)
        with pytest.raises(Incomplete):
            Store(copy(path, "copy"))


@pytest.fixture
def parted():
    """`copy` is the file of `original` alone, after a run from tick 2 to tick 5 was killed."""
    with worldcode.init("market", "original") as repo:
        repo.branch().run(2)
    script = "import os, worldcode; repo = worldcode.open('original'); repo.branch().run(3); os.kill(os.getpid(), 9)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    return shutil.copy("original", "copy")


def test_every_command_refuses_such_a_copy_and_both_remedies_work(parted, wc):
    before = Path(parted).read_bytes()
    worldcode.init("market", "other").close()
    for call in (
        lambda: worldcode.open(parted),
        lambda: worldcode.open(parted, create=True),
        lambda: worldcode.init("market", parted, branch="second"),
    ):
        with pytest.raises(worldcode.HistoryError, match="copy is not whole") as refused:
            call()
        assert "copy-wal" in refused.value.hint and "--accept-incomplete" in refused.value.hint
    for line in ("run -n 1 --repo copy", "push new --repo copy", "pull copy --repo other", "push copy --repo other"):
        assert "copy is not whole" in wc.json(*line.split(), code=1)["error"], line
    assert "copy is not whole" in wc.json("verify", "--repo", parted, code=1)["damage"][0]
    assert Path(parted).read_bytes() == before and not os.path.exists("new")

    shutil.copy(parted, "accepted")
    assert wc.json("verify", "--accept-incomplete", "--repo", "accepted")["ok"]
    shutil.copy("original-wal", "copy-wal")
    with worldcode.open("accepted") as accepted, worldcode.open(parted) as reunited:
        assert (accepted.branch().tick, reunited.branch().tick) == (2, 5)
        assert accepted.branch().run(4).commit == reunited.branch().run(1).commit
