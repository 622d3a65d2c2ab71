"""The `worldcode` command."""

import os
import sys
from importlib import import_module
from itertools import takewhile

_MODULES = (
    *("history", "runs", "proposals", "forks", "sweeps", "minds", "gamemaster", "skills", "evaluation"),
    *("report", "drafts", "learned_worlds", "rl", "upkeep", "web"),
)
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


def main() -> None:
    from .app import app, output
    from .command_list import SUMMARIES

    args = _options_last(sys.argv[1:])
    for module in _MODULES:
        import_module(f".commands.{module}", __name__)  # each adds its commands
        if args and args[0] in SUMMARIES:
            break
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
