"""Follows a page as its reader would: takes the fenced blocks in order, and runs each."""

import os
import re
import shlex
import signal
import subprocess
from base64 import b64encode
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import worldcode
from support.harness import COMMAND, PRELUDE, ROOT

PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}

# The only lines that are passed over, by how they begin.
NOT_RUN = {
    "make demo": "it installs packages; the command that it runs is on the web page",
    "make test": "it would run this test",
    "pip install": "it needs a package index; test_install.py installs the wheel",
}


def blocks(page):
    """The language and text of each fenced block, also where it is indented or fenced with tildes."""
    fences = re.findall(r"^( *)(```+|~~~+)([^\n]*)\n(.*?)^\1\2$", page.read_text(encoding="utf-8"), re.M | re.S)
    return [(language, text) for _, _, language, text in fences]


def matches(shown, printed):
    """Whether a command printed what the page shows. `...` stands for any text, or on its own line for any lines."""
    shown = re.sub(r"^\.\.\.\n", "...", shown, flags=re.M)
    return re.fullmatch(".*".join(map(re.escape, shown.split("..."))), re.sub(r" +\n", "\n", printed), re.S)


class Reader:
    """Each method takes the next block of a page. `left` holds the blocks that have not been taken."""

    def __init__(self, page, wc, server, monkeypatch):
        self.left = blocks(page)
        self.wc = wc
        self.server = server
        self.monkeypatch = monkeypatch
        self.swaps = {"http://127.0.0.1:8080/v1": server.url, "--base-url URL": f"--base-url {server.url}"}
        self.servers = [server.url]  # the test's own; a block may name no other
        self.programs = {"worldcode": wc, "export": self._export, "echo": self._echo}
        self.printed = ""  # by the last block of commands
        self.proposal = None  # the id of the latest, which takes the place of ID in a command
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)

    def take(self, language):
        """Gives the next block's text, with the replacements in `swaps` made."""
        actual_language, text = self.left.pop(0)
        assert actual_language == language, text
        for old, new in self.swaps.items():
            text = text.replace(old, new)
        assert set(re.findall(r"\w+://[^\s\"']+", text)) <= set(self.servers)
        return text

    def save(self, language, name, before="", after=""):
        """Writes the block to a file."""
        Path(name).write_text(before + self.take(language) + after, encoding="utf-8")

    def script(self, **names):
        """Runs the block as Python, and gives the names that it bound."""
        exec(self.take("python"), names)
        return names

    def world(self, before="", after=""):
        """Puts the block through the gate, with what it leaves to the reader round it."""
        self.save("python", "world.py", f"{PRELUDE}\n{before}\n", f"\n{after}\n")
        report = worldcode.check("world.py")
        assert report.ok, report

    def sh(self, codes=()):
        """Runs a block of commands. Each must exit with 0, but for those that have a key of `codes` in them."""
        self.printed = ""
        for line in self.take("sh").replace("\\\n", "").splitlines():
            if not line.startswith(tuple(NOT_RUN)):
                program, *args = [self.proposal if word == "ID" else word for word in shlex.split(line, comments=True)]
                expected = next(({"code": codes[key]} for key in codes if key in line), {})
                self.printed += self.programs[program](*args, **expected) or ""
                if proposals := re.findall(r"^proposal (\w+) is", self.printed, re.M):
                    self.proposal = proposals[-1]

    def shows(self):
        """Checks the block against what the last commands printed."""
        assert matches(self.take("text"), self.printed), self.printed

    def _export(self, setting):
        self.monkeypatch.setenv(*setting.split("=", 1))

    def _echo(self, text, redirection, name):
        assert redirection == ">"
        Path(name).write_text(f"{text}\n", encoding="utf-8")


def visit(*args):
    """Runs a command that serves, gives its first page, and ends it with Ctrl-C."""
    env = os.environ | {"BROWSER": "true"}
    with subprocess.Popen([COMMAND, *args], stdout=subprocess.PIPE, text=True, env=env) as server:
        try:
            address = next(line for line in server.stdout if line.startswith("http://127.0.0.1:"))
            origin, _, token = address.strip().partition("?token=")
            opener = build_opener(ProxyHandler({}))
            opener.addheaders = [("authorization", "Basic " + b64encode(f":{token}".encode()).decode())]
            with opener.open(origin, timeout=60) as page:
                return page.read().decode()
        finally:
            server.send_signal(signal.SIGINT)
