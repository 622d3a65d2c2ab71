"""Finds the parts of a patch that only setup would use. Setup has run before any patch lands, and never runs again."""

from .analysis import ProgramAnalysis
from .changes import ProgramChange

REMEDY = (
    "to start from the edited world, use worldcode init FILE --branch NAME, or in a sweep an arm's scenario; "
    "to change the state of this history, add a @migration to the patch, or use fork --intervene"
)


def _used_only_by_setup(program: ProgramAnalysis) -> set[str]:
    """Setup, and what nothing uses but setup and the defaults of the world's own fields."""
    at_start = program.named("setup")
    in_play = [name for role, name in program.definitions if role not in ("setup", "example")]
    world_is_made_again = program.root in program.reach(in_play).makes
    for name, piece in program.pieces.items():
        owner, _, member = name.partition(".")
        if piece.kind == "field":
            (at_start if owner == program.root and not world_is_made_again else in_play).extend(piece.uses)
        elif member == "visible_to" or member.startswith("__"):  # these are called without being named
            in_play.append(name)
    unused_in_play = program.reach(at_start).names - program.reach(in_play).names
    return {name for name in unused_in_play & program.pieces.keys() if program.pieces[name].kind in ("def", "value")}


def _new_defaults(change: ProgramChange) -> list[str]:
    """The world's own fields that differ in nothing but their default. The world has been made, so it keeps theirs."""
    old, new = change.old, change.new
    if new.root in new.reach(name for role, name in new.definitions if role not in ("setup", "example")).makes:
        return []
    return [
        field.title
        for path, field in old.fields.items()
        if field.record == old.root
        and field.title in change.changed
        and path in new.fields
        and new.fields[path].shape == field.shape
    ]


def without_effect(change: ProgramChange) -> list[str]:
    """The changed pieces that can make no difference to a history that has begun."""
    before, after = _used_only_by_setup(change.old), _used_only_by_setup(change.new)
    code = [name for name in change.changed if name in after and (name in before or name not in change.old.pieces)]
    return code + _new_defaults(change)


def is_all_without_effect(change: ProgramChange) -> bool:
    """Whether the patch changes such pieces, and besides them only imports, examples and what it removes with them."""
    idle = set(without_effect(change))
    if not idle:
        return False
    idle |= _used_only_by_setup(change.old) - change.new.pieces.keys()
    idle |= {*change.old.named("example"), *change.new.named("example")}
    return all(name in idle or change.is_only("import", name) for name in change.changed)
