"""Several writers on one store, of either kind."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from worldcode_library import integrity
from worldcode_library.errors import Busy
from worldcode_library.store import Store

# Each makes the store if it is first. They put the same objects in unlike orders, and count up one tally.
WRITER = """
import random, sys
from worldcode_library import commits
from worldcode_library.store import Store

place, branch = sys.argv[1:]
if "://" in place:
    import psycopg
print(flush=True)
input()
store, chance, head = Store(place, create=True), random.Random(branch), None
with store.hold(branch):
    for tick in range(12):
        with store.transaction():
            for number in chance.sample(range(4), 4):
                program = store.put("source", b"%d %d" % (tick, number))
                assert store.has(program)
            new = commits.add(store, commits.Commit(head, tick, program), None, 0)
            store.move(branch, head, new)
            if tick % 3 == 0:
                store.append(branch, "flag", "", tick)
        head = new
        with store.transaction(durable=True):
            seen = store.records_on_all_branches("count", "")
            store.append(branch, "count", "", seen[-1].body + 1 if seen else 1)
store.close()
"""

HOLDER = """
import sys
from worldcode_library.store import Store

with Store(sys.argv[1]).hold("main"):
    print(flush=True)
    input()
"""


def python(code, *args, **options):
    return subprocess.Popen(
        [sys.executable, "-c", code, *args], stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
    )


def test_processes_make_one_store_and_lose_no_update(new_place):
    place = new_place()
    writers = [python(WRITER, place, branch) for branch in "abc"]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        writer.stdin.write(b"\n")
        writer.stdin.flush()
    for writer in writers:
        writer.communicate(timeout=60)
    assert [writer.returncode for writer in writers] == [0, 0, 0]
    with closing(Store(place)) as store:
        assert [record.body for record in store.records_on_all_branches("count", "")] == list(range(1, 37))
        assert [record.body for record in store.records("b", "flag")] == [0, 3, 6, 9]
        assert integrity.verify(store).problems == []


def test_a_branch_is_held_until_its_writer_dies_and_its_address_works_from_any_folder(new_place, tmp_path):
    with closing(Store(new_place().removeprefix(f"{tmp_path}{os.sep}"), create=True)) as store:
        with python(HOLDER, store.address, cwd=tmp_path.parent) as holder:
            assert holder.stdout.readline()
            with pytest.raises(Busy, match="writing to the branch main"), store.hold("main", wait=0.05):
                pass
            with store.hold("Main"):
                holder.send_signal(signal.SIGKILL)
        with store.hold("main", wait=30), pytest.raises(Busy), store.hold("main"):
            pass
    assert [name for name in os.listdir() if "-lock-" in name] == []


def test_only_one_at_a_time_holds_a_branch(new_place):
    place, inside = new_place(), []
    Store(place, create=True).close()

    def take_turns(name):
        with closing(Store(place)) as store:
            for _ in range(15):
                with store.hold("main", wait=60):
                    inside.append(name)
                    store.append("main", "note", "", name)
                    assert inside == [name]
                    inside.clear()

    with ThreadPoolExecutor() as pool:
        list(pool.map(take_turns, "abc"))


def test_a_reader_sees_one_moment_and_nothing_unfinished(new_place):
    place = new_place()
    with closing(Store(place, create=True)) as writer, closing(Store(place)) as reader, reader.db.reading():
        with writer.transaction():
            writer.append("main", "note", "", 1)
            assert (writer.latest("main", "note"), reader.latest("main", "note")) == (1, None)
        assert (writer.latest("main", "note"), reader.latest("main", "note")) == (1, None)
