"""Which pieces differ between two programs."""

from .analysis import ProgramAnalysis


class ProgramChange:
    """A program before and after a patch, and the names of the pieces that differ."""

    def __init__(self, old: ProgramAnalysis, new: ProgramAnalysis) -> None:
        self.old, self.new = old, new
        self.fields = [*old.fields.values(), *new.fields.values()]
        names = list(old.pieces | new.pieces)
        self.rewritten = [name for name in names if self._differs(name, "code")]  # with those added or removed
        # A constant also changes when what it is computed from does, or when another statement alters it.
        self.changed = [name for name in names if self._differs(name, "code") or self._differs(name, "value")]
        # The Tunables that have a new value, and the same type and bounds.
        self.tuned = {
            name for name in self.changed if name in old.tunables and old.tunables[name] == new.tunables.get(name)
        }

    def _differs(self, name: str, aspect: str) -> bool:
        before, after = (getattr(side.pieces.get(name), aspect, None) for side in (self.old, self.new))
        return before != after

    def affected(self, *roles: str) -> list[str]:
        """The definitions of these roles that are new, changed, or use something that is."""
        return [name for name in self.new.named(*roles) if not self.new.reach([name]).names.isdisjoint(self.changed)]

    def verb(self, name: str) -> str:
        """What the patch does to a changed piece: "adds", "changes" or "removes"."""
        if name not in self.old.pieces:
            return "adds"
        return "changes" if name in self.new.pieces else "removes"

    def is_only(self, kind: str, name: str) -> bool:
        """Whether the piece is of this kind on each side that has it."""
        return {side.pieces[name].kind for side in (self.old, self.new) if name in side.pieces} == {kind}

    def follows_from(self, causes: set[str], name: str) -> bool:
        """Whether `name` has another value only because it is computed from one of `causes`."""
        if name in self.rewritten or causes.isdisjoint(self.old.reach([name]).names):
            return False
        rewritten = [self.new.pieces[other] for other in self.rewritten if other in self.new.pieces]
        within_reach = self.new.reach(used for piece in rewritten for used in piece.needs).names
        return not (self.new.pieces[name].mutable and name in within_reach)
