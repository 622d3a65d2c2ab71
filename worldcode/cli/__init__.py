"""The `worldcode` command."""

import os
import sys
from importlib import import_module
from itertools import takewhile
from pkgutil import iter_modules

_LOADED_FIRST = ("history", "runs", "proposals")  # they have the commands that are run most
_SKILLS = ("list", "search", "show", "diff", "lineage", "add", "take")  # with none of these, it lists


def _options_last(args: list[str]) -> list[str]:
    """`--repo` and `--json` belong to each command, but people also put them before it."""
    before: list[str] = []
    while args and (args[0] == "--json" or args[0].startswith("--repo")):
        width = 2 if args[0] == "--repo" else 1
        before, args = before + args[:width], args[width:]
    if args[:1] == ["skills"] and not {"-h", "--help"}.intersection(args[1:2]):
        args = ["skills", *_options_last(args[1:] if set(_SKILLS).intersection(args) else ["list", *args[1:]])]
        return [*args[:2], *before, *args[2:]]
    return [*args[:1], *before, *args[1:]] if args else []


def _load_commands(name: str | None) -> None:
    """Import the modules of commands/ until one has added the command `name`."""
    from . import commands
    from .command_list import SUMMARIES

    for module in (*_LOADED_FIRST, *(module.name for module in iter_modules(commands.__path__))):
        import_module(f"{commands.__name__}.{module}")
        if name in SUMMARIES:
            return


def main() -> None:
    from .app import app, output

    args = _options_last(sys.argv[1:])
    _load_commands(args[0] if args else None)
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    output.as_json = "--json" in takewhile(lambda arg: arg != "--", sys.argv[1:])
    try:
        app(args, prog_name="worldcode")
    except SystemExit as stop:
        if stop.code == 2 and output.as_json and not output.has_answered:
            # Typer has told stderr, and exits while it handles the error.
            told = getattr(stop.__context__, "format_message", str)() or "bad usage"
            output.json({"ok": False, "error": told, "hint": "see --help", "problems": []})
        raise
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
