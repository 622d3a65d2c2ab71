"""Compares two programs: what a patch changes, what it must not change, and what needs a person's eye."""

from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from ..engine.programs import Loaded
from ..wire.errors import Problem
from ..wire.inputs import WORLD_FILE
from ..wire.outlines import Piece, Reach, reach

_AMEND = "leave it as it is; only a person can change it, with --amend"
_SCALARS = ("int", "float", "str", "bool", "choice", "union")
_WRITERS = ("action", "rule")


class Field(NamedTuple):
    record: str
    name: str
    shape: dict[str, Any]
    default: Any

    @property
    def title(self) -> str:
        return f"{self.record}.{self.name}"

    @property
    def secret(self) -> bool:
        return "secret" in self.shape.get("marks", ())


def _parts(shape: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield shape
    for inner in shape.get("inner", ()):
        yield from _parts(inner)


def _bounds(shape: dict[str, Any]) -> list[Any]:
    return [part["bounds"] for part in _parts(shape) if "bounds" in part]


def _types(shape: dict[str, Any]) -> list[Any]:
    return [part["name"] if part["kind"] == "record" else part["kind"] for part in _parts(shape)]


class Anatomy:
    """One program, as the gate reads it."""

    def __init__(self, loaded: Loaded) -> None:
        outline = loaded.ask("outline")
        self.pieces = {name: Piece(*piece) for name, piece in outline["pieces"].items()}
        self.protected: list[str] = outline["protected"]
        self.tunables: dict[str, Any] = outline["tunables"]
        self.definitions = {(found["role"], found["name"]): found for found in loaded.description["definitions"]}
        # Fields go by their path in the state, so that renaming a Record hides nothing.
        self.fields: dict[str, Field] = {}
        queue: list[tuple[str, str, tuple[str, ...]]] = [
            ("", loaded.description["root"], (loaded.description["root"],))
        ]
        for path, record, above in queue:
            for name, field in loaded.description["records"][record].items():
                self.fields[path + name] = Field(record, name, field["shape"], field.get("default", ...))
                below = [part["name"] for part in _parts(field["shape"]) if part["kind"] == "record"]
                if len(queue) < 10_000:
                    queue += [
                        (f"{path}{name}.{'+' * at}", found, (*above, found))
                        for at, found in enumerate(below)
                        if found not in above
                    ]

    def named(self, *roles: str) -> list[str]:
        return [name for role, name in self.definitions if role in roles]

    def reach(self, roots: Iterable[str]) -> Reach:
        return reach(self.pieces, roots)

    def role_of(self, name: str) -> str:
        kinds = {"def": "function", "value": "constant", "class": "record"}
        kind = self.pieces[name].kind
        return next((role for role, found in self.definitions if found == name), kinds.get(kind, kind))

    def seers(self) -> list[str]:
        return [name for name in self.pieces if name.endswith(".visible_to")]

    def fixed(self) -> list[Field]:
        """Scalar fields that invariants read and only setup writes, such as the total that money must add up to."""
        judged, played = self.reach(self.named("invariant")), self.reach(self.named(*_WRITERS))
        return [
            field
            for field in {field.title: field for field in self.fields.values()}.values()
            if field.title in self.pieces or any(name.endswith(f".{field.name}") for name in self.pieces)
            if all(kind in (*_SCALARS, "optional") for kind in _types(field.shape))
            and judged.reads & {field.name, "*"}
            and field.name not in played.writes
            and not played.makes & {field.title, f"{field.record}.*"}
        ]


class Comparison:
    def __init__(self, old: Anatomy, new: Anatomy) -> None:
        self.old, self.new = old, new
        self.changed = [name for name in old.pieces | new.pieces if self._differs(name)]
        self.tuned = {
            name for name in self.changed if name in old.tunables and old.tunables[name] == new.tunables.get(name)
        }

    def _differs(self, name: str) -> bool:
        before, after = self.old.pieces.get(name), self.new.pieces.get(name)
        return before is None or after is None or (before.code, before.value) != (after.code, after.value)

    def affected(self, *roles: str) -> list[str]:
        """The definitions of these roles that are new, changed, or use something that is."""
        return [name for name in self.new.named(*roles) if not self.new.reach([name]).names.isdisjoint(self.changed)]

    def _problem(self, name: str, message: str, hint: str = _AMEND) -> Problem:
        piece = self.new.pieces.get(name)
        return Problem("protected", message, WORLD_FILE if piece else "", piece.lines[0] if piece else 0, hint)

    def _verb(self, name: str) -> str:
        return "adds" if name not in self.old.pieces else "removes" if name not in self.new.pieces else "changes"

    def _follows_tuning(self, name: str) -> bool:
        before, after = self.old.pieces.get(name), self.new.pieces.get(name)
        derived = before and after and before.code == after.code and self.tuned & self.old.reach([name]).names
        return name in self.tuned or bool(derived)

    def violations(self) -> list[Problem]:
        found = [*self._judges(), *self._fields(), *self._fixed()]
        return list({problem.message: problem for problem in found}.values())

    def _judges(self) -> Iterator[Problem]:
        old, new = self.old, self.new
        for role, name in old.definitions:
            if role in ("setup", "invariant", "metric", "example") and (
                name in self.changed or (role, name) not in new.definitions
            ):
                yield self._problem(name, f"it {self._verb(name)} the {role} {name}, which is protected")
        for name in set(new.named("setup")) - set(old.named("setup")):
            yield self._problem(name, f"it adds the setup {name}, and setup is protected")
        for name in self.changed:
            if name.endswith(".visible_to"):
                yield self._problem(
                    name, f"it {self._verb(name)} {name}, which decides who sees secrets and is protected"
                )
            elif set(name.split(".")) & set(old.protected):
                yield self._problem(name, f"it {self._verb(name)} {name}, which is marked @protected")
            elif name in old.tunables and name not in self.tuned:
                yield self._problem(name, f"it changes the type or bounds of the Tunable {name}, which are protected")
        for name in set(old.protected) - set(new.protected):
            yield self._problem(name, f"it takes @protected off {name}")
        for judge in [*old.named("invariant", "metric"), *old.seers()]:
            used = old.reach([judge]).names | (new.reach([judge]).names if judge not in self.changed else set())
            for name in self.changed:
                kinds = {side.pieces[name].kind for side in (old, new) if name in side.pieces}
                if name in used and name != judge and kinds != {"field"} and not self._follows_tuning(name):
                    what = f"the {old.role_of(judge)} {judge}" if "." not in judge else judge
                    yield self._problem(name, f"it {self._verb(name)} {name}, which {what} uses, so it is protected")

    def _fields(self) -> Iterator[Problem]:
        judged = self.old.reach([*self.old.named("invariant", "metric"), *self.old.seers()]).reads
        for path, before in self.old.fields.items():
            after = self.new.fields.get(path)
            is_judged = bool(judged & {before.name, "*"})
            if after is None:
                if is_judged:
                    yield self._problem(before.record, f"it drops {before.title}, which an invariant or a metric reads")
            elif before.secret != after.secret:
                yield self._problem(after.title, f"it changes the Secret mark of {before.title}, which is protected")
            elif _bounds(before.shape) != _bounds(after.shape):
                yield self._problem(after.title, f"it changes the bounds of {before.title}, which are protected")
            elif is_judged and _types(before.shape) != _types(after.shape):
                yield self._problem(after.title, f"it retypes {before.title}, which an invariant or a metric reads")
            elif before.record != after.record and any(name.endswith(".visible_to") for name in self.old.pieces):
                yield self._problem(after.record, f"it replaces {before.record}, which could change who sees secrets")

    def _fixed(self) -> Iterator[Problem]:
        """What the source shows for certain. The search catches a write through a name that several Records share."""
        played = self.new.reach(self.new.named(*_WRITERS))
        owners: dict[str, set[str]] = {}
        for field in self.new.fields.values():
            owners.setdefault(field.name, set()).add(field.record)
        for field in self.old.fixed():
            reason = f"{field.title}, which an invariant reads and only setup wrote, so it is protected"
            for name in sorted(played.names & self.new.pieces.keys()):
                piece = self.new.pieces[name]
                writes = field.name in piece.writes and owners.get(field.name) == {field.record}
                if piece.kind != "field" and (writes or {field.title, f"{field.record}.*"} & set(piece.makes)):
                    yield self._problem(name, f"{name} writes {reason}")

    def outside(self, allowed: list[str]) -> list[Problem]:
        """Changes to anything but the definitions that the author may touch."""
        names = dict.fromkeys(
            name.partition(".")[0]
            for name in self.changed
            if (piece := self.new.pieces.get(name)) is None or piece.kind != "import" or name in self.old.pieces
            if piece is None or name not in self.old.pieces or piece.code != self.old.pieces[name].code
        )
        hint = f"this author may change only: {', '.join(allowed) or 'nothing'}"
        barred = [name for name in names if not any(fnmatchcase(name, pattern) for pattern in allowed)]
        return [
            self._problem(name, f"it {self._verb(name)} {name}, which its author may not touch", hint)
            for name in barred
        ]

    def waits(self) -> dict[str, str]:
        """By name, the reasons to wait for a person that the source alone shows."""
        old, new = self.old, self.new

        def touched(role: str) -> list[str]:
            code = {
                name
                for name in self.changed
                if "." not in name or "field" not in {s.pieces[name].kind for s in (old, new) if name in s.pieces}
            }
            moved = old.named(role)[:1] != new.named(role)[:1]
            names = dict.fromkeys(old.named(role) + new.named(role))
            return [name for name in names if moved or not (new.reach([name]).names | {name}).isdisjoint(code)]

        defaults = [
            before.title
            for path, before in old.fields.items()
            if (after := new.fields.get(path)) and before.default != after.default and not self._holds_new_fields(path)
        ]
        found = {
            "policy": ("it changes the policy", touched("policy")),
            "agents": ("it changes who the agents are, in", touched("agents")),
            "default": ("it changes the default of", list(dict.fromkeys(defaults))),
            "invariant": (
                "it adds the invariant",
                [name for name in new.named("invariant") if name not in old.named("invariant")],
            ),
        }
        return {name: f"{words} {', '.join(items)}" for name, (words, items) in found.items() if items}

    def _holds_new_fields(self, path: str) -> bool:
        """A default that is a Record grows when that Record does, though nobody changed it."""
        title = self.old.fields[path].title
        return title not in self.changed and any(
            below.startswith(f"{path}.") for below in self.new.fields.keys() ^ self.old.fields.keys()
        )

    def summary(self) -> dict[str, Any]:
        """What a reviewer sees beside the diff."""
        old, new = self.old, self.new
        fields = {field.name for side in (old, new) for field in side.fields.values()}
        secrets = {field.name for side in (old, new) for field in side.fields.values() if field.secret}
        roles = ("action", "rule", "view", "brief", "policy", "agents", "invariant", "metric", "done")
        affected = self.affected(*roles)
        rows = []
        for name in dict.fromkeys(self.changed + affected):
            side = new if name in new.pieces else old
            if side.pieces[name].kind != "import":
                used = side.reach([name])
                reads, writes = sorted(used.reads & fields), sorted((used.writes | used.alters) & fields)
                change = {"adds": "added", "removes": "removed"}.get(self._verb(name), "changed")
                row = {
                    "name": name,
                    "role": side.role_of(name),
                    "change": change if name in self.changed else "affected",
                }
                rows.append(row | {"reads": reads, "writes": writes, "secrets": sorted(secrets & {*reads, *writes})})
        return {"definitions": rows, "powers": list(self._powers(fields))}

    def _powers(self, fields: set[str]) -> Iterator[str]:
        for name in self.affected("action"):
            after, before = self.new.definitions["action", name], self.old.definitions.get(("action", name))
            arguments = ", ".join(f"{key}: {found['shape']['name']}" for key, found in after["parameters"].items())
            now, then = self.new.reach([name]), self.old.reach([name])
            if before is None:
                yield f"agents can now {name}({arguments})"
            elif (before["parameters"], before.get("free")) != (after["parameters"], after.get("free")):
                yield f"{name} now takes ({arguments})" + f", {after.get('free')} times a tick for free" * bool(
                    after.get("free")
                )
            gained = sorted(((now.writes | now.alters) - then.writes - then.alters) & fields)
            if before is not None and gained:
                yield f"{name} now writes {', '.join(gained)}"
            if "propose" in now.reads - then.reads:
                yield f"{name} can propose patches"
        for name in self.affected("view", "brief"):
            if gained := sorted((self.new.reach([name]).reads - self.old.reach([name]).reads) & fields):
                yield f"agents now see {', '.join(gained)}, through {name}"
