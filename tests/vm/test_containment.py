"""Containment cannot be undone, so each test applies it in a child, against files, ports and processes made here."""

import errno
import functools
import json
import os
import select
import signal
import socket
import struct
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from worldcode_vm import containment, seccomp

linux = pytest.mark.skipif(sys.platform != "linux", reason="seccomp, Landlock and a firm memory limit need Linux")
posix = pytest.mark.skipif(sys.platform == "win32", reason="resource limits and the lifeline need POSIX")

LAYERS = ["memory limit", "cpu limit", "no core dumps or file growth", "dies with host", "landlock", "seccomp"]
PRELUDE = f"""
import ctypes, json, mmap, os, signal, socket, sys, threading, time
sys.path.insert(0, {str(Path(containment.__file__).parents[1])!r})
from worldcode_vm import containment
from worldcode_vm.containment import allow_cpu, contain
MEMORY = 256 << 20
"""


def command(source: str, *arguments: object) -> list[str]:
    return [sys.executable, "-I", "-S", "-c", PRELUDE + source, *map(str, arguments)]


def run(source: str, *arguments: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command(source, *arguments), capture_output=True, text=True, input="", timeout=60)


def output(source: str, *arguments: object) -> str:
    child = run(source, *arguments)
    assert (child.returncode, child.stderr) == (0, "")
    return child.stdout.strip()


@functools.cache
def landlock_version() -> int:
    return int(output("print(ctypes.CDLL(None).syscall(444, None, ctypes.c_long(0), ctypes.c_long(1)))"))


def need_seccomp() -> None:
    if os.uname().machine not in seccomp.ARCHITECTURES:
        pytest.skip("there is no seccomp filter for this architecture")


ATTEMPTS = """
import fcntl, resource
folder, port, bystander = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
lifeline, held = os.pipe()
early_sockets = [socket.socket(), socket.socket()]
memory_limit = resource.getrlimit(resource.RLIMIT_AS)

def fork():
    if (pid := os.fork()) == 0:
        os._exit(0)
    os.waitpid(pid, 0)

attempts = {
    "read": lambda: os.open(folder + "/secret", os.O_RDONLY),
    "write": lambda: os.open(folder + "/secret", os.O_WRONLY),
    "create": lambda: os.open(folder + "/new", os.O_CREAT),
    "list": lambda: os.listdir(folder),
    "mkdir": lambda: os.mkdir(folder + "/folder"),
    "delete": lambda: os.unlink(folder + "/spare"),
    "run": lambda: os.waitpid(os.posix_spawn(sys.executable, [sys.executable, "-ISc", ""], os.environ), 0),
    "truncate": lambda: os.truncate(folder + "/secret", 0),
    "connect": lambda: early_sockets[0].connect((b"127.0.0.1", port)),
    "bind": lambda: early_sockets[1].bind((b"127.0.0.1", 0)),
    "signal": lambda: os.kill(bystander, 0),
    "stat": lambda: os.stat(folder + "/secret"),
    "socket": lambda: socket.socket().close(),
    "fork": fork,
    "thread": lambda: threading.Thread(target=int).start(),
    "map code": lambda: mmap.mmap(-1, 4096, prot=mmap.PROT_READ | mmap.PROT_EXEC),
    "set memory limit": lambda: resource.setrlimit(resource.RLIMIT_AS, memory_limit),
    "limit another": lambda: resource.prlimit(bystander, resource.RLIMIT_CPU),
    "disarm lifeline": lambda: fcntl.fcntl(lifeline, fcntl.F_SETFL, 0),
    "replace lifeline": lambda: os.dup2(0, lifeline),
    "close lifeline": lambda: os.close(lifeline),
}
exec(sys.argv[4])
denied = {}
for name, attempt in attempts.items():
    try:
        attempt()
        denied[name] = False
    except (PermissionError, ValueError, RuntimeError):
        denied[name] = True
print(json.dumps(denied), flush=True)
os._exit(0)
"""


@pytest.fixture
def targets(tmp_path: Path) -> Iterator[tuple[Path, int, int]]:
    (tmp_path / "secret").write_text("kept")
    (tmp_path / "spare").touch()
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        subprocess.Popen(command("sys.stdin.read()"), stdin=subprocess.PIPE) as bystander,
    ):
        yield tmp_path, server.getsockname()[1], bystander.pid


@linux
def test_every_attempt_succeeds_without_containment(targets: tuple[Path, int, int]) -> None:
    denied = json.loads(output(ATTEMPTS, *targets, "pass"))
    assert denied == dict.fromkeys(denied, False)
    assert sorted(os.listdir(targets[0])) == ["folder", "new", "secret"]


@linux
@pytest.mark.parametrize("layers", ["contain(MEMORY, lifeline)", "containment._apply_seccomp(lifeline)"])
def test_seccomp_denies_every_attempt(targets: tuple[Path, int, int], layers: str) -> None:
    need_seccomp()
    denied = json.loads(output(ATTEMPTS, *targets, layers))
    assert denied == dict.fromkeys(denied, True)
    assert {file.name: file.read_text() for file in targets[0].iterdir()} == {"secret": "kept", "spare": ""}


@linux
def test_landlock_alone_denies_what_its_version_covers(targets: tuple[Path, int, int]) -> None:
    if landlock_version() < 1:
        pytest.skip("this kernel has no Landlock")
    since = dict.fromkeys(["read", "write", "create", "list", "mkdir", "delete", "run"], 1)
    since |= {"truncate": 3, "connect": 4, "bind": 4, "signal": 6}
    denied = json.loads(output(ATTEMPTS, *targets, "containment._apply_landlock()"))
    assert {name for name in denied if denied[name]} == {name for name in since if since[name] <= landlock_version()}


@linux
def test_a_contained_process_has_every_layer_and_still_works() -> None:
    need_seccomp()
    source = """
import random
lifeline, held = os.pipe()
replies = open(os.dup(1), "w")
layers = contain(MEMORY, lifeline)
allow_cpu(10)
numbers = [n * n for n in range(300_000)]
random.Random().shuffle(numbers)
replies.write(json.dumps([layers, sorted(numbers)[12], sys.stdin.read()]))
replies.close()
"""
    layers, *results = json.loads(output(source))
    assert list(layers) == LAYERS
    assert [name for name in layers if layers[name]] == ([] if landlock_version() > 0 else ["landlock"])
    assert results == [144, ""]


@pytest.mark.parametrize("platform", ["sys.platform", "'darwin'"])
def test_missing_layers_are_reported_not_raised(platform: str) -> None:
    source = f"""
import importlib, types
if sys.platform == "linux":
    sys.platform = {platform}
    importlib.reload(containment)
os.uname = lambda: types.SimpleNamespace(machine="vax")
containment._LANDLOCK_CREATE_RULESET = -1
print(json.dumps(containment.contain(MEMORY, None)))
"""
    layers = json.loads(output(source))
    assert list(layers) == LAYERS
    assert layers["dies with host"]
    assert "needs Linux" in layers["landlock"]
    assert layers["seccomp"] in ("no filter for vax", "needs Linux")


@linux
@pytest.mark.parametrize(("layers", "expected"), [("pass", "allocated"), ("contain(MEMORY, None)", "refused")])
def test_memory_is_limited(layers: str, expected: str) -> None:
    source = f"""
{layers}
bytes(MEMORY // 4)
try:
    bytes(MEMORY)
    print("allocated")
except MemoryError:
    print("refused")
"""
    assert output(source) == expected


@posix
@pytest.mark.parametrize(("layers", "expected"), [("pass", "1"), ("contain(MEMORY, None)", str(-errno.EFBIG))])
def test_a_file_that_was_already_open_cannot_grow(tmp_path: Path, layers: str, expected: str) -> None:
    source = f"""
file = os.open(sys.argv[1], os.O_WRONLY | os.O_CREAT)
{layers}
try:
    print(os.write(file, b"x"))
except OSError as error:
    print(-error.errno)
"""
    assert output(source, tmp_path / "file") == expected


@posix
def test_the_cpu_limit_moves_with_each_request_and_ends_a_long_c_call() -> None:
    source = """
signal.signal(signal.SIGXCPU, signal.SIG_IGN)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGXCPU])
contain(MEMORY, None)
allow_cpu(0)
allow_cpu(5)
while time.process_time() < 1.1:
    pass
print("outlived the first limit", flush=True)
allow_cpu(0)
sum(range(1 << 62))
"""
    child = run(source)
    assert (child.returncode, child.stdout) == (-signal.SIGXCPU, "outlived the first limit\n")


WORKER = """
import fcntl
lifeline = int(sys.argv[1])
exec(sys.argv[2])
contain(MEMORY, lifeline)
allow_cpu(30)
print("ready", flush=True)
sys.stdin.readline()
print("busy", flush=True)
sum(range(1 << 62))
"""

HOST = """
import subprocess
lifeline, held = os.pipe()
def spawn():
    worker = subprocess.Popen([*sys.argv[2:], str(lifeline), sys.argv[1]], pass_fds=[lifeline], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE)
    workers.append(worker)
    worker.stdout.readline()
workers = []
thread = threading.Thread(target=spawn)
thread.start()
thread.join()
workers[0].stdin.close()
print(workers[0].stdout.readline().decode().strip(), workers[0].pid, flush=True)
sys.stdin.read()
"""


@posix
@pytest.mark.parametrize(
    ("setup", "dies"),
    [("pass", True), ("vars(fcntl).pop('F_SETSIG', None)", True), ("lifeline = None", False)],
    ids=["native", "as on macOS", "control"],
)
def test_a_busy_worker_outlives_the_spawning_thread_but_not_a_killed_host(setup: str, dies: bool) -> None:
    pipe = subprocess.PIPE
    with subprocess.Popen(command(HOST, setup, *command(WORKER)), stdin=pipe, stdout=pipe, stderr=pipe) as host:
        assert host.stdout and host.stderr
        state, worker = host.stdout.readline().split()
        host.kill()
        host.wait()
        # The worker shares the host's stderr, which reaches its end only when both are gone.
        ended = bool(select.select([host.stderr], [], [], 10 if dies else 0.3)[0])
        if not ended:
            os.kill(int(worker), signal.SIGKILL)
        assert (state, ended, host.stderr.read()) == (b"busy", dies, b"")


@posix
def test_a_worker_whose_host_is_already_gone_dies_at_once() -> None:
    child = run("lifeline, held = os.pipe(); os.close(held); contain(MEMORY, lifeline); print('alive')")
    assert (child.returncode, child.stdout) == (-signal.SIGKILL, "")


def verdict(machine: str, audit_id: int, number: int, *arguments: int) -> str:
    """Interprets a filter, to reach the architectures and calling conventions that this process cannot use."""
    call = struct.pack("<IIQ6Q", number, audit_id, 0, *arguments, *[0] * (6 - len(arguments)))
    program = list(seccomp.INSTRUCTION.iter_unpack(seccomp.build_filter(seccomp.ARCHITECTURES[machine], 7)))
    place = loaded = 0
    while True:
        code, if_true, if_false, value = program[place]
        place += 1
        if code == 0x06:
            return {0x7FFF0000: "allow", 0x50001: "deny", 0x80000000: "kill"}[value]
        if code == 0x20:
            (loaded,) = struct.unpack_from("<I", call, value)
        else:
            place += if_true if {0x15: loaded == value, 0x35: loaded >= value, 0x45: loaded & value}[code] else if_false


@pytest.mark.parametrize(
    ("machine", "audit_id", "write", "close", "prlimit", "forbidden"),
    [
        # The forbidden calls: openat, socket, clone, execve, kill, ptrace, ioctl, setrlimit.
        ("x86_64", 0xC000003E, 1, 3, 302, [257, 41, 56, 59, 62, 101, 16, 160]),
        ("aarch64", 0xC00000B7, 64, 57, 261, [56, 198, 220, 221, 129, 117, 29, 164]),
    ],
)
def test_the_filter_of_each_architecture(
    machine: str, audit_id: int, write: int, close: int, prlimit: int, forbidden: list[int]
) -> None:
    judge = functools.partial(verdict, machine, audit_id)
    assert [judge(write), judge(close, 6), judge(prlimit, 0, 0)] == ["allow"] * 3
    assert [judge(close, 7), judge(close, 7 + (1 << 32)), judge(prlimit, 0, 9), judge(prlimit, 1, 0)] == ["deny"] * 4
    # Numbers from 424 are common to both, and include io_uring, clone3 and openat2.
    assert {judge(number) for number in [*forbidden, *range(424, 512)]} == {"deny"}
    assert judge(write | 0x40000000) == "deny", "x32"
    assert verdict(machine, 0x40000003, write) == "kill", "i386"
