"""The list of commands, as --help shows it and as Typer is given it."""

from copy import copy
from typing import Any

from typer import Typer
from typer.core import TyperCommand, TyperGroup

# Where --help lists each command. One that is not named here is listed last, under "Other commands".
_SECTIONS = {
    "Commands": ("demo", "new", "draft", "check", "init", "run", "fork", "whatif", "sweep", "serve"),
    "Patches": ("propose", "review", "approve", "reject", "revert", "take"),
    "Reading a commit": ("state", "view", "source", "show", "diff"),
    "Reading a history": ("log", "branches", "why", "measure", "find", "export", "report"),
    "Agents": ("trace", "memories", "interview", "flags"),
    "The game master": ("rulings", "rule", "facts"),
    "Artifacts": ("skills", "evaluate"),
    "World models": ("record", "learn", "plan"),
    "Upkeep": ("replay", "verify", "push", "pull", "doctor"),
}
SUMMARIES: dict[str, str] = {}  # by command; `@command()` fills it in from the docstring


def narrowed(app: Typer, args: list[str]) -> Typer:
    """Typer prepares every command before it reads a word, which would be a quarter of the time to start."""
    first = args[0] if args else "--help"
    if first not in (*SUMMARIES, "--help", "-h", "--version"):
        return app  # a misspelt command is compared with them all
    less = copy(app)
    less.registered_commands = [found for found in app.registered_commands if found.name == first]
    less.registered_groups = [found for found in app.registered_groups if found.name == first]
    return less


class Sections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, tuple[str, ...]] = dict(_SECTIONS)
        if others := set(SUMMARIES).difference(*_SECTIONS.values()):
            sections["Other commands"] = tuple(sorted(others))
        for heading, names in sections.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{name:9}", SUMMARIES[name]) for name in names])


class Command(TyperCommand):
    """Its arguments are shown in capitals, as the docs write them."""

    def __init__(self, *args: Any, **named: Any) -> None:
        super().__init__(*args, **named)
        for one in self.params:
            if one.param_type_name == "argument" and one.metavar is None:
                one.metavar = str(one.name).upper()

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [piece.strip("{}") for piece in super().collect_usage_pieces(ctx)]
