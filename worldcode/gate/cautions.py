"""The reasons to wait for a person that a patch's source shows. The search and the coverage add their own."""

from collections.abc import Container
from difflib import get_close_matches

from ..patches.revisions import Revision
from ..text.invisible import positions
from .analysis import Anatomy
from .changes import Comparison


def cautions(change: Comparison, migrated: Container[str] = ()) -> dict[str, str]:
    """By the name that a scenario waives each with. Nothing waives "protected". A migration names `migrated`."""
    old, new = change.old, change.new
    invariants = [name for name in new.named("invariant") if name not in old.named("invariant")]
    secrets = [field.title for field in old.fields.values() if field.secret and field.name in migrated]
    found = {
        "policy": ("it changes the policy", _touched(change, "policy") + _touched(change, "game_master")),
        "agents": ("it changes who the agents are, in", _touched(change, "agents")),
        "artifacts": ("it changes how artifacts are judged, in", _judges_of_artifacts(change)),
        "default": ("it changes the default of", _defaults(change)),
        "invariant": ("it adds the invariant", invariants),
        "unused": ("nothing uses", _unused(change, migrated)),
        "secrets": ("its migration reads every agent's secret", secrets),
        "protected": ("it writes a field that has the same name as the protected", _namesakes(change)),
    }
    return {name: f"{lead} {', '.join(dict.fromkeys(items))}" for name, (lead, items) in found.items() if items}


def invisible_text(before: str, revision: Revision) -> dict[str, str]:
    """The reason to wait if new lines hold what a model can read and a reviewer cannot. Nothing waives it."""
    old_lines = set(before.split("\n"))
    new_lines = [line for line in revision.source.split("\n") if line not in old_lines]
    text = "\n".join([*new_lines, revision.migration or ""])
    codes = list(dict.fromkeys(f"U+{ord(text[index]):04X}" for index in positions(text)))
    listed = ", ".join(codes[:5]) + (f" and {len(codes) - 5} more" if len(codes) > 5 else "")
    return {"invisible": f"it has characters that cannot be seen: {listed}"} if codes else {}


def _touched(change: Comparison, role: str) -> list[str]:
    before, after = change.old.named(role), change.new.named(role)
    if before[:1] != after[:1]:  # the first is the default
        return before + after
    code = {name for name in change.changed if not change.is_only("field", name)}
    return [name for name in before + after if not change.new.reach([name]).names.isdisjoint(code)]


def _judges_of_artifacts(change: Comparison) -> list[str]:
    """An inventor who could weaken these could verify anything. A kind's own decorator holds its threshold."""
    code = {name for name in change.changed if not change.is_only("field", name)}
    found = []
    for side in (change.old, change.new):
        found += [name for name in side.named("artifact", "disturbance") if code & side.reach([name]).names]
        found += [
            name for name in side.named("artifact_property", "trial") if _with_fields(side, name) & {*change.changed}
        ]
    return found


def _with_fields(side: Anatomy, name: str) -> set[str]:
    """A trial has no world. The Records that it makes are its own, and their defaults are its constants."""
    names, more = set[str](), {name}
    while more:
        names |= side.reach(more).names
        fields = {key for key, piece in side.pieces.items() if piece.kind == "field" and key.partition(".")[0] in names}
        names |= fields
        more = {used for key in fields for used in side.pieces[key].uses} - names
    return names


def _unused(change: Comparison, migrated: Container[str]) -> list[str]:
    """Most often the misspelt name of a constant that it was meant to replace, or a forgotten decorator."""
    pieces = change.new.pieces
    used = {name for piece in pieces.values() for name in (*piece.uses, *piece.needs)}
    added = [name for name, piece in pieces.items() if piece.kind == "value" and name not in change.old.pieces]
    known = {name.lower(): name for name, piece in change.old.pieces.items() if piece.kind == "value"}
    found = {
        name: f"its new constant {name}"
        + "".join(f" (did you mean {known[guess]}?)" for guess in get_close_matches(name.lower(), known, 1))
        for name in added
    }
    found |= {
        name: f"{name} (it has lost its @{role})"
        for role, name in change.old.definitions
        if name in pieces and change.new.role_of(name) == "function"
    }
    return [text for name, text in found.items() if not ("." in name or name in used or name in migrated)]


def _defaults(change: Comparison) -> list[str]:
    return [
        before.title
        for path, before in change.old.fields.items()
        if (after := change.new.fields.get(path)) and not _agree(before.default, after.default, before.records)
    ]


def _agree(before: object, after: object, records: list[str]) -> bool:
    """A default that is a Record gains and loses fields when that Record does, though nobody changed it."""
    if records and isinstance(before, dict) and isinstance(after, dict) and before and after:
        return all(_agree(before[key], after[key], records) for key in before.keys() & after.keys())
    return before == after


def _namesakes(change: Comparison) -> list[str]:
    """Protected fields that new code may write, where the source cannot tell and the search may not get there."""
    old, new = change.old, change.new
    fresh = (new.played.names - old.played.names) | new.played.names.intersection(change.rewritten)
    writes = {field for name in fresh & new.pieces.keys() for field in new.pieces[name].writes}
    return [field.title for field in old.fixed() if field.name in writes]
