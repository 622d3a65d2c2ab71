"""State that a game master may add. Each fact is typed at its first write, and is pruned if nothing reads it.

Only a read by an action, a rule or a ruling counts. A view, a metric or a prompt can show a fact and keep it no longer.
"""

from typing import Annotated, Literal

from worldcode.lang import Context, Field, Secret, require
from worldcode.lang.sealing import Sealed, founding, reading
from worldcode.parts.arguments import names_in, tick_of

LONGEST_NAME, LONGEST_TEXT = 40, 300
LETTERS = "abcdefghijklmnopqrstuvwxyz"


class Fact(Sealed):
    type: Literal["bool", "number", "text"] = "bool"
    value: Secret[bool | int | float | str] = False
    description: Secret[str] = ""
    audience: list[str] | None = None  # None is everyone
    by: Literal["rule", "model", "person"] = "rule"  # who adjudicated its last write
    born: int = 0
    used: int = 0  # the tick of its last read, or else of its birth or revival
    reads: int = 0  # on how many ticks it was read, since then
    pruned: int | None = None  # the tick at which it was; it stays until its revival is logged
    proposed: bool = False  # as a real field
    is_field: bool = False  # World has a field of this name now, and the fact only mirrors it

    def visible_to(self, world: object, agent: str, field: str) -> bool:
        return self.audience is None or agent in self.audience


class Facts(Sealed):
    live: dict[str, Fact] = {}
    pruned: dict[str, Fact] = {}
    most: Annotated[int, Field(ge=0)] = 60
    idle: Annotated[int, Field(ge=1)] = 30
    steady: Annotated[int, Field(ge=1)] = 20

    def limit(self, *, most: int = 60, idle: int = 30, steady: int = 20) -> None:
        """At `most` so many live facts. One unread for `idle` ticks is pruned; one read on `steady` is proposed."""
        if not founding():
            raise ValueError("the limits on facts are set during setup")
        self.most, self.idle, self.steady = most, idle, steady

    def get(self, name: str, default=None):
        """Reading a pruned fact revives it, so nothing in use is lost."""
        fact, tick = self.live.get(name) or self.pruned.get(name), reading(name)
        if fact is not None and tick is not None:
            _revive(self, name, tick)
            fact.reads += fact.used != tick or not fact.reads
            fact.used = tick
        return default if fact is None else fact.value

    def set(self, ctx: Context, name: str, value, description: str = "", audience: list[str] | None = None) -> None:
        """For the world's own code: in setup, it gives a fact its type before any game master can.

        With no `audience`, a new fact is for everyone and an old one keeps its own. ["everyone"] makes one public.
        """
        self._set(ctx, name, value, description, audience, "rule")

    def shown(self, agent: str) -> dict:
        """For a view: the live facts whose audience has this agent."""
        return {name: self.get(name) for name, fact in self.live.items() if fact.visible_to(None, agent, "value")}

    # The kernel calls the rest.

    def _set(self, ctx: Context, name: str, value, description: str, audience: list[str] | None, by) -> None:
        if type(name) is not str or type(description) is not str:
            raise TypeError("a fact's name and description are text")
        tick, audience = tick_of(ctx), None if audience is None else names_in(audience)
        require(type(value) in (bool, int, float, str), f"the fact {name[:80]} must be true, false, a number or text")
        require(type(value) is not str or len(value) <= LONGEST_TEXT, f"a fact has at most {LONGEST_TEXT} characters")
        kind = _type_of(value)
        require(len(description) <= LONGEST_TEXT, f"a description has at most {LONGEST_TEXT} characters")
        if name not in self.live and name not in self.pruned:
            _check_new(self, name, description)
            self.live[name] = Fact(type=kind, born=tick, used=tick)
        _revive(self, name, tick)
        fact = self.live[name]
        require(not fact.is_field, f"{name} is a field now, so only the world's actions can change it")
        require(fact.type == kind, f"the fact {name} is a {fact.type}, and cannot become a {kind}")
        fact.value, fact.by, fact.description = value, by, description or fact.description
        if audience is not None:
            fact.audience = None if "everyone" in audience else audience

    def _follow(self, ctx: Context, named: list[str], fields: dict) -> None:
        """Log each revival, and keep up with the program: `named` are in its source, and `fields` are World's."""
        for name in [*named, *fields]:
            _revive(self, name, ctx.tick)
        for name, fact in self.live.items():
            if fact.pruned is not None:
                ctx.emit(f"the fact {name} is revived", to=[], fact=name, change="revived")
                fact.pruned = None
            if fact.is_field != (name in fields):
                fact.is_field = name in fields
            if fields.get(name) not in (None, fact.value):
                fact.type, fact.value = _type_of(fields[name]), fields[name]

    def _prune(self, ctx: Context, named: list[str]) -> None:
        loose = [name for name, fact in self.live.items() if name not in named and not fact.is_field]
        for name in sorted(loose, key=lambda name: self.live[name].used):
            unread = ctx.tick - self.live[name].used
            if unread >= self.idle or (unread and len(self.live) > self.most):  # a revival can pass the cap
                ctx.emit(f"the fact {name} is pruned, after {unread} ticks unread", to=[], fact=name, change="pruned")
                self.pruned[name] = self.live.pop(name)
                self.pruned[name].pruned = ctx.tick

    def _due(self) -> str | None:
        """The next fact to propose as a field."""
        for name, fact in self.live.items():
            if fact.reads >= self.steady and not (fact.proposed or fact.is_field):
                fact.proposed = True
                return name
        return None


def _type_of(value) -> Literal["bool", "number", "text"]:
    return "bool" if type(value) is bool else "text" if type(value) is str else "number"


def _check_new(facts: Facts, name: str, description: str) -> None:
    is_plain = 0 < len(name) <= LONGEST_NAME and name[0] in LETTERS and not name.strip(LETTERS + "0123456789_")
    require(is_plain, f"a fact's name is up to {LONGEST_NAME} small letters, digits and _, and begins with a letter")
    require(description.strip() != "", f"the new fact {name} needs a description")
    require(len(facts.live) < facts.most, f"there are already {facts.most} facts, which is the most")


def _revive(facts: Facts, name: str, tick: int) -> None:
    if name in facts.pruned:
        facts.live[name] = facts.pruned.pop(name)
        facts.live[name].used, facts.live[name].reads = tick, 0
