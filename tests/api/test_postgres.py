"""The whole product on a repository in PostgreSQL."""

import json
import os
import shutil
import subprocess
import sys
import time
import traceback
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

import pytest

import worldcode
from support.garden import WORLD as GARDEN
from support.harness import COMMAND, EXAMPLES, PRELUDE, InProcess
from support.postgres_relay import Relay
from worldcode.engine.process import Allowance, WorkerProcess
from worldcode_library.store import Store

SMALL = {"residents": 3}
PAID = """
class World(Record):
    count: int = 0

@agents
def everyone(world):
    return ["a"]

@action
def work(world, ctx):
    world.count += 1

@view
def see(world, ctx):
    return world.count

@reward
def pay(world, ctx):
    return 1
"""


@pytest.fixture
def wc(capsys, monkeypatch):
    return InProcess(capsys, monkeypatch)


@pytest.fixture
def server(postgres):
    """For a test that stops it."""
    yield postgres
    postgres.start()


def undisturbed(ticks):
    with worldcode.init("market", "undisturbed", params=SMALL) as repo:
        return repo.branch().run(ticks).commit


def test_a_tick_takes_few_round_trips(postgres, postgres_url):
    with Relay(postgres.port) as relay, worldcode.init("market", relay.url(postgres_url), params=SMALL) as repo:
        seen = []
        last = repo.branch().run(8, progress=lambda _: seen.append(relay.trips)).commit
    assert seen[-1] - seen[-2] == 4
    assert last == undisturbed(8)


def test_a_crash_between_ticks_takes_back_no_tick(server, postgres_url):
    with worldcode.init("market", postgres_url, params=SMALL) as repo:
        crashes = iter([False, False, True])
        last = repo.branch().run(5, progress=lambda _: next(crashes, False) and server.restart("immediate")).commit
        assert last == undisturbed(5) and repo.verify().ok


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_runs_outlive_restarts_at_any_moment(server, postgres_url, mode):
    ticks, branches = 120, ("main", "side")
    with worldcode.init("market", postgres_url, params=SMALL) as repo:
        repo.branch().fork("side")
        line = [COMMAND, "run", "--ticks", str(ticks), "--repo", postgres_url, "--json", "--branch"]
        runs = [subprocess.Popen([*line, name], stdout=subprocess.PIPE, stderr=subprocess.PIPE) for name in branches]
        try:
            for _ in range(3):
                reached = max(repo.branch(name).tick for name in branches)
                while max(repo.branch(name).tick for name in branches) < reached + 5:
                    assert [run.communicate() for run in runs if run.poll() is not None] == []
                    time.sleep(0.005)
                server.restart(mode)
            answers = [run.communicate(timeout=100) for run in runs]
        finally:
            for run in runs:
                run.kill()
        assert [(json.loads(out).get("commit"), err) for out, err in answers] == [(undisturbed(ticks), b"")] * 2
        assert repo.verify().ok


def test_a_server_that_stays_away_pauses_the_run(server, postgres_url, wc):
    url = f"{postgres_url}&reconnect=0.1"
    with worldcode.init("market", url, params=SMALL) as repo:
        stops = iter([False, True])
        with pytest.raises(worldcode.Paused, match="cannot reach") as paused:
            repo.branch().run(4, progress=lambda _: next(stops, False) and server.stop())
        told = wc("run", "--repo", url, "--ticks", 1, "--json", code=3) + wc.err
        assert server.password not in told + "".join(traceback.format_exception(paused.value))
        server.start()
        assert 0 < repo.branch().tick < 4
        assert repo.branch().run(4 - repo.branch().tick).commit == undisturbed(4)


@pytest.mark.slow
def test_every_kind_of_command_works_and_none_shows_or_stores_the_password(postgres, postgres_url, wc, quick_demo):
    url, garden, told = postgres_url, postgres.place(), []

    def run(*args, repo=url, code=0):
        told.extend([wc(*args, "--repo", repo, code=code), wc.err])
        return wc.out

    Path("patch.py").write_text("RENT = 12")
    Path("garden.py").write_text(GARDEN, encoding="utf-8")
    Path("skill.txt").write_text("trim = wind")
    shutil.copy(EXAMPLES / "market" / "world.py", ".")
    Path("scenario.toml").write_text("[patches]\neffort = 0.05")
    run("init", "scenario.toml", "--set", "residents=3")
    run("init", "market", code=1)
    run("run", "--ticks", 3)
    run("fork", "side", "--at", "main@1", "--seed", 2)
    run("approve", json.loads(run("propose", "patch.py", "-m", url, "--json"))["id"])
    for command in (
        "log --graph",
        "branches",
        "review",
        "why residents.r0.cash",
        "replay --all",
        "verify",
        "push copy",
    ):
        run(*command.split())
        run(*command.split(), "--json")
    for _ in range(2):  # the second time, the files are there
        run("export", "metrics", "-o", "metrics.csv")
        run("report", "-o", "report.html")
    run("record", "--agent", "r0", "-o", "seen.jsonl")
    run("record", "--env", "Taxi-v4", "--episodes", 12, "--steps", 3, "-o", "taxi.jsonl")
    run("learn", "taxi.jsonl", "--rounds", 0, repo=postgres.place())
    run("demo", repo=postgres.place())
    run("init", "garden.py", repo=garden)
    skill = json.loads(run("skills", "add", "skill.txt", "--kind", "sail", "--json", repo=garden))["id"]
    run("init", "garden.py", repo="garden")
    run("skills", "take", skill, f"--from-repo={garden}", repo="garden")

    line = [COMMAND, "serve", "--no-browser", "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True, env=os.environ | {"WORLDCODE_REPO": url}) as site:
        try:
            told += [site.stdout.readline(), address := site.stdout.readline().strip()]
            origin, _, token = address.partition("?token=")
            browser = build_opener(ProxyHandler({}))
            browser.addheaders = [("authorization", "Basic " + b64encode(f":{token}".encode()).decode())]
            told += [browser.open(page).read().decode() for page in (origin, origin + "history")]
        finally:
            site.terminate()
    with worldcode.open(url) as repo, worldcode.open("copy") as copy:
        assert repo.location.partition("?")[0] in told[-1] and "RENT = 12" in copy.source()
        stored = [repo._store.get(id.hex()).decode() for (id,) in repo._store.db.query("SELECT id FROM objects")]
        told += [*stored, repr(repo), repr(repo.branch()), Path("report.html").read_text(encoding="utf-8")]
    assert [text for text in told if postgres.password in text] == []


@pytest.mark.slow
def test_recorders_that_start_at_once_give_each_episode_its_own_branch(postgres_url):
    pytest.importorskip("gymnasium", reason="needs the extra rl")

    Path("world.py").write_text(PRELUDE + PAID)

    def play(seed):
        with worldcode.gym_env("world.py", record=postgres_url) as env:
            for episode in range(5):
                env.reset(seed=seed + episode)
                env.step(env.action_space.sample())

    with ThreadPoolExecutor() as pool:
        list(pool.map(play, (0, 100)))
    with worldcode.open(postgres_url) as repo:
        assert [(row["name"], row["tick"]) for row in repo.branches()] == [(f"episode-{n}", 1) for n in range(1, 11)]


@pytest.mark.parametrize(
    "form",
    [
        "postgresql://owner:{0}{1}@{at}/postgres",
        "postgres://owner:{0}%40{1}@{at}/postgres?sslmode=unheard-of",
        "postgresql://{at}/postgres?user=owner&password={0}{1}",
        "postgresql://owner@{at}/postgres?pass%77ord={0}&sslpassword={1}",
        *(f"postgresql://owner:{{0}}{raw}{{1}}@{{at}}/postgres" for raw in (*"@/?#%:[ \n\udc80", "%ff", "%00", "://")),
        *(f"postgresql://{{at}}{end}?password={{0}}{raw}{{1}}" for raw in ("@", "&", "=", "&x=") for end in ("", "/x")),
        "postgresql://owner:{0}{1}",
        "postgresql://owner:{0}{1}@[127.0.0.1",
        "postgresql://owner:{0}{1}@{at}/postgres?schema=a;b",
        "postgresql:/owner:{0}{1}@{at}/postgres",
        " POSTGRESQL://owner:{0}{1}@{at}",
        "postgresql+psycopg://owner:{0}{1}@{at}/postgres",
        "mysql://owner:{0}{1}@{at}/postgres",
        "owner:{0}{1}@{at}/postgres",
        "host=127.0.0.1 password={0}{1}",
    ],
)
def test_no_way_of_writing_a_password_shows_it(postgres, form, wc, monkeypatch):
    halves, told = ("hunter", "gatherer"), []
    place = form.format(*halves, at=f"127.0.0.1:{postgres.port}")
    monkeypatch.setenv("WORLDCODE_DEBUG", "1")
    for given in (place, Path(place)):
        with pytest.raises(worldcode.UsageError) as refused:
            worldcode.open(given, create=True)
        told += traceback.format_exception(refused.value)
    told += [wc("pull", place, "--json", code=2), wc.err]
    assert [text for text in told if any(half in text for half in halves)] == []
    assert os.listdir() == []


def test_a_url_in_the_wrong_place_is_quoted_without_its_password(postgres, wc):
    url = postgres.url()
    for line in (["init", url], ["verify", url], [url], ["check", url], ["init", "market", f"--set={url}"]):
        wc(*line, code=2)
        assert "owner@127.0.0.1" in wc.err and postgres.password not in wc.err


def test_the_password_may_come_from_wherever_libpq_looks(postgres, monkeypatch):
    password, url = "a@b/c?d&e:f %é", postgres.place()
    postgres.sql(url, f"CREATE ROLE odd SUPERUSER LOGIN PASSWORD '{password}'")
    bare = url.replace(f"postgresql://{postgres.user}:{postgres.password}", "postgres://odd")
    escaped = quote(password, safe="")
    Path("pgpass").write_text("127.0.0.1:*:*:odd:" + password.replace(":", r"\:"), encoding="utf-8")
    Path("pgpass").chmod(0o600)
    ways = [(bare.replace("odd", f"odd:{escaped}"), {}), (f"{bare}&password={escaped}", {})]
    for place, variables in (*ways, (bare, {"PGPASSFILE": "pgpass"}), (bare, {"PGPASSWORD": password})):
        with monkeypatch.context() as patch:
            for name, value in variables.items():
                patch.setenv(name, value)
            with worldcode.open(place, create=True) as repo:
                assert repo.location == bare


def test_the_worker_is_started_with_no_password(postgres, postgres_url, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", postgres.password)
    monkeypatch.setenv("WORLDCODE_REPO", postgres_url)
    with closing(Store(postgres_url, create=True)):
        child = WorkerProcess(Allowance())
        try:
            assert child.greeting()["environment"] == {} and "psycopg" not in child.greeting()["modules"]
            if os.access(environ := Path(f"/proc/{child.process.pid}/environ"), os.R_OK):
                assert postgres.password.encode() not in environ.read_bytes()
        finally:
            child.close()


def test_a_missing_extra_is_named(monkeypatch, postgres):
    monkeypatch.delitem(sys.modules, "worldcode_library.postgres.database", raising=False)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(worldcode.UsageError, match=r"pip install '\.\[postgres\]'"):
        worldcode.open(postgres.url())


def test_a_file_may_have_a_name_that_looks_like_an_address():
    worldcode.open("./run:1@5", create=True).close()
    assert Path("run:1@5").is_file()
