"""A private PostgreSQL server on 127.0.0.1, which asks for a password."""

import itertools
import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

_SIGNALS = {"fast": signal.SIGINT, "immediate": signal.SIGQUIT}
# With no fsync the files still outlive the server. Worldcode must turn synchronous_commit on again by itself.
_SETTINGS = {
    "fsync": "off",
    "synchronous_commit": "off",
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "shared_buffers": "16MB",
    "deadlock_timeout": "50ms",
}


def binaries():
    """The folder with the server's programs, or None."""
    folders = []
    if initdb := shutil.which("initdb"):
        folders.append(Path(initdb).resolve().parent)
    if shutil.which("pg_config"):
        folders.append(Path(subprocess.run(["pg_config", "--bindir"], capture_output=True, text=True).stdout.strip()))
    folders += sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return next((folder for folder in folders if (folder / "initdb").exists() and (folder / "postgres").exists()), None)


class PostgresServer:
    """Runs for the length of a `with` block, and skips the test if PostgreSQL is not installed."""

    user = "owner"

    def __init__(self, durable=False):
        self._settings = _SETTINGS | ({"fsync": "on"} if durable else {})
        self._psycopg = pytest.importorskip("psycopg", reason="it needs the extra postgres")
        self._binaries = binaries()
        if self._binaries is None:
            pytest.skip("it needs PostgreSQL's initdb and postgres, on the PATH or where pg_config says")
        self.password = f"pw{secrets.token_hex(8)}"
        self._numbers = itertools.count()
        self._process = None

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="worldcode-postgres-"))  # pytest's own is closed to other users
        self._options = {"cwd": self._folder, "env": {"LC_ALL": "C"}, "stdin": subprocess.DEVNULL}
        try:
            self._initialise()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop("immediate")
        shutil.rmtree(self._folder)

    def _initialise(self):
        (self._folder / "password").write_text(self.password)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            import pwd

            nobody = pwd.getpwnam("nobody")
            self._options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            for path in (self._folder, self._folder / "password"):
                os.chown(path, nobody.pw_uid, nobody.pw_gid)
        options = f"-D data -U {self.user} --pwfile password -A scram-sha-256 -E UTF8 --no-sync".split()
        command = [self._binaries / "initdb", *options]
        initdb = subprocess.run(command, capture_output=True, text=True, **self._options)
        assert initdb.returncode == 0, initdb.stderr
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def start(self):
        if self._process is not None:
            return
        settings = [f"--{name}={value}" for name, value in (self._settings | {"port": self.port}).items()]
        with open(self._folder / "log", "a") as log:
            command = [self._binaries / "postgres", "-D", "data", *settings]
            self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._options)
        pq = self._psycopg.pq
        deadline = time.monotonic() + 60
        while pq.PGconn.ping(self.url().encode()) != pq.Ping.OK:
            assert self._process.poll() is None and time.monotonic() < deadline, (self._folder / "log").read_text()
            time.sleep(0.02)

    def stop(self, mode="fast"):
        """Stops the server. The mode `immediate` is like a crash: what the server has only in memory is lost."""
        if self._process is not None:
            self._process.send_signal(_SIGNALS[mode])
            self._process.wait(60)
            self._process = None

    def restart(self, mode="fast"):
        self.stop(mode)
        self.start()

    @property
    def has_icu(self):
        """Whether a database can be made that orders text as a dictionary does."""
        icu = "SELECT 1 FROM pg_collation WHERE collprovider = 'i' AND current_setting('server_version_num') >= '15'"
        return bool(self.sql(self.url(), icu))

    def url(self, database="postgres"):
        return f"postgresql://{self.user}:{self.password}@127.0.0.1:{self.port}/{database}"

    def place(self):
        """The URL of a schema that does not exist yet. That is far quicker than a database."""
        return f"{self.url()}?schema=test_{next(self._numbers)}"

    def database(self, options=""):
        """The URL of a new, empty database."""
        name = f"test_{next(self._numbers)}"
        self.sql(self.url(), f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def connect(self, url):
        """A plain connection, in the URL's schema."""
        address, _, schema = url.partition("?schema=")
        return self._psycopg.connect(address, autocommit=True, options=f"-c search_path={schema or 'worldcode'}")

    def sql(self, url, statement, *values):
        """Runs one statement, and gives its rows or the number that it changed."""
        with self.connect(url) as link:
            cursor = link.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else cursor.rowcount
