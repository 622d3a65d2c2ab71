"""What a reviewer sees beside the diff: the definitions that a patch touches, and the powers that it gives."""

import ast
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..engine.programs import Loaded, assemble
from ..protocol.descriptions import ShapeDescription
from ..protocol.inputs import WORLD
from ..protocol.outlines import Reach
from .analysis import Anatomy
from .changes import Comparison

_RUNNING = (
    "action",
    "rule",
    "game_master",
    "artifact",
    "artifact_property",
    "trial",
    "disturbance",
    "view",
    "brief",
    "belief",
    "policy",
    "agents",
    "invariant",
    "metric",
    "done",
)
_PAST_TENSE = {"adds": "added", "removes": "removed", "changes": "changed"}


class Migration(NamedTuple):
    name: str
    words: set[str]  # it reads `old` by key, so a field that it or a helper names in any way counts as read
    writes: set[str]


def outlined(patched: Loaded, migration: str) -> Migration:
    """A world may hold no @migration, so it is loaded as one more plain function, which nothing calls."""
    function, source = ast.parse(migration).body[-1], patched.program["modules"][WORLD]
    assert isinstance(function, ast.FunctionDef)
    name, words = function.name, set(re.findall(r"\w+", ast.unparse(function)))
    function.decorator_list = []
    while function.name in source:
        function.name += "_"
    loaded = Loaded(patched.worker, assemble(f"{source}\n\n{ast.unparse(function)}\n", base=patched.program))
    anatomy = Anatomy(loaded)
    loaded.close()
    reach = anatomy.reach([function.name])
    texts = {text for used in reach.names & anatomy.pieces.keys() for text in anatomy.pieces[used].texts}
    return Migration(name, words | texts | reach.reads, _written(reach))


def overview(change: Comparison, migration: Migration | None) -> dict[str, Any]:
    fields = [*change.old.fields.values(), *change.new.fields.values()]
    names, secrets = {field.name for field in fields}, {field.name for field in fields if field.secret}
    rows = []
    for name in dict.fromkeys(change.changed + change.affected(*_RUNNING)):
        side = change.new if name in change.new.pieces else change.old
        if side.pieces[name].kind != "import":
            used = side.reach([name])
            reads, writes = used.reads & names, _written(used) & names
            rows.append(
                {
                    "name": name,
                    "role": side.role_of(name),
                    "change": _PAST_TENSE[change.verb(name)] if name in change.changed else "affected",
                    "reads": sorted(reads),
                    "writes": sorted(writes),
                    "secrets": sorted(secrets & (reads | writes) | _through_parts(side, reads | writes)),
                }
            )
    if migration is not None:
        rows.append(_migration_row(migration, names, secrets))
    return {"definitions": rows, "powers": [*_to_act(change, names), *_to_see(change, names)]}


def _migration_row(migration: Migration, fields: set[str], secrets: set[str]) -> dict[str, Any]:
    named, writes = migration.words & fields, migration.writes & fields
    touched = {"reads": sorted(named), "writes": sorted(writes), "secrets": sorted((named | writes) & secrets)}
    return {"name": migration.name, "role": "migration", "change": "runs once", **touched}


def _through_parts(side: Anatomy, touched: set[str]) -> set[str]:
    """A part's methods are not in the world's source, so whoever uses the part is taken to touch its secrets."""
    holders = [(path, field) for path, field in side.fields.items() if field.name in touched]
    return {
        f"{holder.name}.{field.name}"
        for above, holder in holders
        for path, field in side.fields.items()
        if field.secret and path.startswith(f"{above}.") and field.title not in side.pieces
        if any(side.pieces[name].kind == "import" for name in holder.records if name in side.pieces)
    }


def _written(used: Reach) -> set[str]:
    return used.writes | used.alters


def _to_act(change: Comparison, fields: set[str]) -> Iterator[str]:
    for name in change.affected("action"):
        before, after = change.old.definitions.get(("action", name)), change.new.definitions["action", name]
        then, now = change.old.reach([name]), change.new.reach([name])
        arguments = ", ".join(f"{key}: {_typed(found['shape'])}" for key, found in after["parameters"].items())
        free = f", with {after['free']} free a tick" if after.get("free") else ""
        if before is None:
            yield f"agents can now {name}({arguments}){free}"
        else:
            if (before["parameters"], before.get("free")) != (after["parameters"], after.get("free")):
                yield f"{name} now takes ({arguments}){free}"
            if gained := (_written(now) - _written(then)) & fields:
                yield f"{name} now writes {', '.join(sorted(gained))}"
        if "propose" in now.reads - then.reads:
            yield f"{name} can propose patches"


def _typed(shape: ShapeDescription) -> str:
    bounds = ", ".join(f"{key}={value}" for key, value in shape.get("bounds", {}).items())
    return f"{shape['name']}[{bounds}]" if bounds else str(shape["name"])


def _to_see(change: Comparison, fields: set[str]) -> Iterator[str]:
    for name in change.affected("view", "brief"):
        if gained := (change.new.reach([name]).reads - change.old.reach([name]).reads) & fields:
            yield f"agents now see {', '.join(sorted(gained))}, through {name}"
