"""Freezes a repository of the present format in a new folder: PYTHONPATH=tests python tests/frozen/make.py FOLDER

Do it once for each new format or semantics. A folder that has been committed is never made again.
"""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import chdir, closing
from pathlib import Path
from unittest import mock

import worldcode
from frozen.garden.replies import scripted
from support.harness import Cli
from support.model_server import ModelServer
from support.postgres_server import PostgresServer, binaries
from worldcode.scenario import settings

GARDEN = Path(__file__).with_name("garden").resolve()
SECRET = b"the frozen user's own, and no secret"
RANK = """
from worldcode.lang import migration

class Gardener(Record):
    soil: float = 0.5
    wish: Secret[str] = "roses"
    rank: int = 0

@migration
def rank(world, old):
    for at, name in enumerate(old["gardeners"]):
        world.gardeners[name].rank = at
"""
FLOOD = "@rule\ndef flood(world: World, ctx: Context) -> None:\n    world.gardeners['cy'].soil += 1"
READS = [
    *("branches", "verify", "replay --all", "log", "log dear", "state", "state main@3", "state dear", "view ada"),
    *("show main@1", "diff main dear", "why gardeners.ben.soil", "export metrics", "export events", "export actions"),
    *("review", "review --branch dear", "skills list", "rulings", "facts", "flags"),
    *("memories ada", "memories ada dear", "trace ada --since 6"),
]


def own_secret(state_home):
    """So that the scenario counts as this user's own."""
    (Path(state_home) / "worldcode").mkdir(parents=True)
    (Path(state_home) / "worldcode" / "secret").write_bytes(SECRET)


def _placed_nowhere(kept, sign=settings.signed):
    paths = {
        key: getattr(kept, key).replace(str(GARDEN), "/garden") for key in ("world_file", "folder", "scenario_file")
    }
    return sign(kept._replace(**paths))


def live(url):
    with mock.patch.object(settings, "signed", _placed_nowhere), worldcode.init(GARDEN) as repo:
        main = repo.branch()
        main.run(4, base_url=url)
        main.propose(RANK, "rank the gardeners").approve("harmless")
        main.propose(FLOOD, "more water")
        main.propose("FEE = 9", "the club is poor").reject("too dear")
        main.propose("FEE = 1", "the club is rich")
        main.run(2, base_url=url)
        dear = main.fork("dear", at=3, patch="FEE = 5", seed=6, remember={"ada": "Cy owes me a spade"})
        dear.run(2, base_url=url)
        worldcode.sweep(GARDEN / "fees.toml", base_url=url, workers=1)


def dump(repo):
    with PostgresServer() as server:
        repo.push(server.url())
        options = ["--inserts", "--no-owner", "--no-privileges", "--schema=worldcode", server.url()]
        text = subprocess.check_output([binaries() / "pg_dump", *options], text=True)
    return "".join(f"{line}\n" for line in text.splitlines() if line and not line.startswith(("--", "\\")))


def freeze(folder):
    folder.mkdir()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        os.environ |= {"XDG_STATE_HOME": scratch, "LOGNAME": "gardener", "WORLDCODE_REPO": ".worldcode"}
        own_secret(scratch)
        server = ModelServer(scripted)
        try:
            live(server.url)
        finally:
            server.stop()
        answers = {line: Cli().json(*line.split()) for line in READS}
        rows = ",\n".join(f"{json.dumps(line)}: {json.dumps(answer)}" for line, answer in answers.items())
        (folder / "answers.json").write_text(f"{{\n{rows}\n}}\n")
        with worldcode.open() as repo:
            (folder / "store.sql").write_text(dump(repo))
        with closing(sqlite3.connect(".worldcode")) as file:
            file.execute("VACUUM")
        shutil.copy(".worldcode", folder / "store.sqlite")


if __name__ == "__main__":
    freeze(Path(sys.argv[1]).resolve())
