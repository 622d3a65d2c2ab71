"""How store.sqlite was made, by the code of commit 99779aa, which still had the faults. It is never made again.

In a checkout of that commit: PYTHONPATH=tests python PATH/make.py
"""

import os
import shutil
import sqlite3
import tempfile
from contextlib import chdir, closing
from pathlib import Path
from unittest import mock

import worldcode
from frozen.make import own_secret
from worldcode.scenario import settings

HERE = Path(__file__).resolve().parent


def placed_nowhere(kept, sign=settings.signed):
    return sign(kept._replace(world_file="/habits/world.py", folder="/habits"))


with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
    os.environ |= {"XDG_STATE_HOME": scratch, "LOGNAME": "gardener"}
    own_secret(scratch)
    with mock.patch.object(settings, "signed", placed_nowhere), worldcode.init(HERE / "world.py", "store") as repo:
        main = repo.branch()
        main.run(6)
        for habit in ("dedupe", "queue"):
            main.fork(habit, at=2, intervene=f"world.habit = {habit!r}").run(4)
    with closing(sqlite3.connect("store")) as file:
        file.execute("VACUUM")
    shutil.copy("store", HERE / "store.sqlite")
