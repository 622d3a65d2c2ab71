"""How --help lists the commands."""

from typing import Any

from typer.core import TyperCommand, TyperGroup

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


class Sections(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, names in _SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(f"{name:9}", self.commands[name].get_short_help_str(200)) for name in names])


class Command(TyperCommand):
    """Its arguments are shown in capitals, as the docs write them."""

    def __init__(self, *args: Any, **named: Any) -> None:
        super().__init__(*args, **named)
        for one in self.params:
            if one.param_type_name == "argument" and one.metavar is None:
                one.metavar = str(one.name).upper()

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [piece.strip("{}") for piece in super().collect_usage_pieces(ctx)]
