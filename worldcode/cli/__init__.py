"""The `worldcode` command."""

import os
import sys
from itertools import takewhile


def _options_last(args: list[str]) -> list[str]:
    """`--repo` and `--json` belong to each command, but people also put them before it."""
    before: list[str] = []
    while args and (args[0] == "--json" or args[0].startswith("--repo")):
        width = 2 if args[0] == "--repo" else 1
        before, args = before + args[:width], args[width:]
    return [*args[:1], *before, *args[1:]] if args else []


def main() -> None:
    from . import asking, patching, running, upkeep  # noqa: F401 - each adds its commands
    from .app import app, output

    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    args = _options_last(sys.argv[1:])
    output.as_json = "--json" in takewhile(lambda arg: arg != "--", args)
    try:
        app(args, prog_name="worldcode")
    except SystemExit as stop:
        if stop.code == 2 and output.as_json and not output.has_answered:
            output.json({"ok": False, "error": "bad usage; see the message on stderr"})
        raise
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
