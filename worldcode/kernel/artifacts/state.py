"""What the kernel knows of one program's artifacts."""

from ..program import Program, refuse
from .kinds import Kind

PART = "worldcode.parts.workshop"


class ArtifactState:
    """A program's kinds of artifact, and where its Workshop is. Raises Stopped if they are declared wrongly."""

    def __init__(self, program: Program) -> None:
        self.kinds = _declared_kinds(program)
        self.workshop_field = program.field_holding(PART, "Workshop")
        # While this is a list, the kind and source of each artifact program that passes examination are added to it.
        self.accepted: list[tuple[str, str]] | None = None
        if self.kinds and self.workshop_field is None:
            hint = "import Workshop from worldcode.parts, and add to World: workshop: Workshop = Workshop()"
            refuse("a world with artifacts needs a Workshop", program.roles["artifact"][0].line, hint)


def artifacts_of(program: Program) -> ArtifactState:
    return program.attached(ArtifactState)


def _declared_kinds(program: Program) -> dict[str, Kind]:
    roles = program.roles
    names = [definition.name for definition in roles["artifact"]]
    for check in roles["artifact_property"] + roles["trial"]:
        if type(check.options.get("of")) is not str or check.options["of"] not in names:
            hint = f'write @{check.role}(of="{names[0]}")' if names else "declare the kind first, with @artifact"
            refuse(f"@{check.role} {check.name} must name its kind of artifact", check.line, hint)
    kinds = {}
    for definition in roles["artifact"]:
        properties = [check for check in roles["artifact_property"] if check.options["of"] == definition.name]
        trials = [trial for trial in roles["trial"] if trial.options["of"] == definition.name]
        try:
            kinds[definition.name] = Kind(definition, properties, trials)
        except ValueError as error:
            refuse(f"@artifact {definition.name}: {error}", definition.line)
    return kinds
