"""A private PgBouncer on 127.0.0.1, in front of the tests' PostgreSQL server."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress

import pytest

MODES = ("session", "transaction", "statement")


class PgBouncer:
    """Runs for the length of a `with` block. It has a pool for each mode,
    and another of one session whose name ends in `_of_one`.
    """

    def __init__(self, server, folder):
        self._program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
        if self._program is None:
            pytest.skip("it needs pgbouncer, on the PATH or in /usr/sbin")
        self._server = server
        self._folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def _configure(self):
        target = f"host=127.0.0.1 port={self._server.port} dbname=postgres"
        lines = [
            "[databases]",
            *(f"{mode} = {target} pool_mode={mode}" for mode in MODES),
            *(f"{mode}_of_one = {target} pool_mode={mode} pool_size=1" for mode in MODES),
            "[pgbouncer]",
            "listen_addr = 127.0.0.1",
            f"listen_port = {self.port}",
            "unix_socket_dir =",
            "auth_type = plain",
            f"auth_file = {self._folder / 'users'}",
            "server_login_retry = 0.2",
        ]
        (self._folder / "users").write_text(f'"{self._server.user}" "{self._server.password}"\n')
        (self._folder / "pgbouncer.ini").write_text("\n".join(lines) + "\n")

    def __enter__(self):
        self._configure()
        user = ["-u", "nobody"] if os.geteuid() == 0 else []  # it reads its files first, but will not stay root
        with open(self._folder / "log", "w") as log:
            command = [self._program, *user, self._folder / "pgbouncer.ini"]
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        deadline = time.monotonic() + 60
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", self.port)):
                return self
            time.sleep(0.01)
        self.__exit__()
        raise AssertionError((self._folder / "log").read_text())

    def __exit__(self, *_):
        self._process.kill()
        self._process.wait()

    def url(self, pool, direct):
        """The same place as the URL `direct`, through the pool of that name."""
        return direct.replace(f":{self._server.port}/postgres", f":{self.port}/{pool}")
