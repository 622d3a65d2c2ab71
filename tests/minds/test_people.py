"""A person plays an agent from the terminal."""

import io
import os
import pty
import subprocess

import pytest

import worldcode
from support.harness import COMMAND
from support.household import HOUSE, cast, deeds, plans

ARGUMENTS = """
@action
def order(world, ctx, n: int, rate: float = 1.0, rush: bool = False, to: Agent | None = None, note: str = ""): pass
"""


def at_a_terminal(branch, ticks, keys):
    ours, theirs = pty.openpty()
    command = [COMMAND, "--repo", branch.repository.location, "run", "--ticks", str(ticks), "--play", "a"]
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        screen, typed = b"", 0
        try:
            while chunk := os.read(ours, 4096):
                screen += chunk
                if screen.count(b"\na> ") > typed:
                    os.write(ours, keys[typed] if typed < len(keys) else b"\x04")
                    typed += 1
        except OSError:  # as Linux reports that the other end has closed
            pass
        finally:
            os.close(ours)
    return process.returncode, screen.decode()


def test_bad_lines_are_asked_again_and_ctrl_d_pauses(start):
    main = start(HOUSE)
    keys = ["wrok", "spend", "spend five", "spend 1 2", 'say b "open', "{", "say b it's late ; work", "", "spend 99"]
    code, screen = at_a_terminal(main, 9, [f"{key}\n".encode() for key in keys])
    assert code == 3 and "waits for a person" in screen and "Traceback" not in screen
    assert screen.count("That cannot be used") == 6 and "amount must be a whole number" in screen
    assert deeds(main) == [(1, "say"), (1, "work"), (3, "spend")] and main.events()[0]["text"] == "it's late"
    assert "not enough cash" in screen and screen.count("Earn a wage.") == 1
    assert "with JSON" not in screen and "Older memories" not in screen
    assert main.tick == 3 and main.replay().ok


def test_arguments_are_read_by_their_types(start, monkeypatch):
    lines = {
        "order 3": {"n": 3},
        "  order  3 0.5 True b see C:\\notes ": {"n": 3, "rate": 0.5, "rush": True, "to": "b", "note": "see C:\\notes"},
        'order note="a = b" to=None n=-1': {"n": -1, "note": "a = b", "to": None},
        "order 1 note=42": {"n": 1, "note": "42"},
        '{"action": "order", "args": {"n": 7}}': {"n": 7},
    }
    main = start(HOUSE + ARGUMENTS)
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines)))
    assert main.run(len(lines), play="a").ok == len(lines)
    assert [row["args"] for row in main.actions()] == list(lines.values())
    with pytest.raises(worldcode.Paused, match="waits for a person"):
        main.run(1, play="a")


def test_a_person_may_choose_otherwise_on_a_fork(start, monkeypatch):
    main = start(HOUSE)
    monkeypatch.setattr("sys.stdin", io.StringIO("work\nspend 1\n"))
    main.run(1, play="a")
    fork = main.fork("otherwise", at=0)
    fork.run(1, play="a")
    assert (deeds(main), deeds(fork)) == ([(1, "work")], [(1, "spend")])


def test_a_person_who_takes_over_is_asked_at_once_and_their_own_plan_lasts(start, serve, monkeypatch):
    main = start(HOUSE, cast(serve(plans())))
    main.run(1)
    monkeypatch.setattr("sys.stdin", io.StringIO("spend 1 ; move attic\n"))
    for _ in range(2):
        main.run(1, play="a")
    main.run(1)
    assert deeds(main) == [(1, "work"), (2, "spend"), (3, "move"), (4, "work")]
