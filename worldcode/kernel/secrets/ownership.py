"""Decides which dicts are keyed by agents, from a program's types and source. What a key spells plays no part."""

from itertools import chain
from typing import Any

from worldcode_vm.state.journal import ROOT

from ..analysis.dataflow import ACTOR, CONTEXT, Dataflow, Values, members
from ..analysis.state_places import KEY, Place
from ..definitions import SIGNATURES
from ..program import Program

_MOST_PLACES = 20_000  # Records that each hold several of the next have exponentially many


class Ownership:
    """Knows which dicts in a program's state have agents' names as keys. A key owns the secrets beneath it."""

    def __init__(self, program: Program) -> None:
        self._world = Place(program.world._vm_shape)
        self._judges = program.judges
        flow = Dataflow(program.tree, program.names)
        agents = program.first("agents")
        returned = members(flow.follow(agents.name, [[self._world]])) if agents else []
        self._roster = {place for place in returned if isinstance(place, Place)}  # where @agents gets its names
        has_secrets = any(field.secret for field in self._world.fields_beneath())
        for definition in chain.from_iterable(program.roles.values()) if has_secrets else ():
            known: dict[str, Values] = {"world": [self._world], "ctx": [CONTEXT]}
            fixed = [known.get(name, []) for name in SIGNATURES[definition.role]]
            declared = definition.parameters.items()
            parameters = [[Place(parameter.shape, (definition.role, name))] for name, parameter in declared]
            flow.follow(definition.name, fixed + parameters)
        self.emits_secrets = any(field.secret for place in flow.emitted for field in place.fields_beneath())
        self._indexed = self._indexed_by_agents(flow)
        # With `[p.name for p in world.people.values()]` for a roster, the field of each item that has its name.
        self._name_fields = {
            place.parent.parent: place.path[-1]
            for place in sorted(self._roster, key=lambda place: place.path)
            if place.parent and place.parent.fields() and place.parent.parent
        }
        top = (self._world.child(name) for name in self._world.fields())
        self.keyed_fields = frozenset(place.path[0] for place in top if self._is_keyed(place))

    def _is_name(self, place: Place) -> bool:
        """Whether the values at `place` are agents' names."""
        return place is ACTOR or place.is_declared_agent or place in self._roster

    def _indexed_by_agents(self, flow: Dataflow) -> set[Place]:
        """The dicts that the source fills under agents' names, or reads by them unless actions make up its keys."""
        uses = list(flow.key_uses)
        checked = {use.key for use in uses if any(map(self._is_name, members([use.container])))}
        by_name = [use for use in uses if self._is_name(use.key)]
        adding = [use for use in uses if use.how == "store" and use._replace(how="required") not in flow.key_uses]
        made_up = {
            use.container for use in adding if use.key.lineage()[0].path[:1] == ("action",) and use.key not in checked
        }
        filled = {use.container for use in by_name if use.how == "store"}
        return filled | {use.container for use in by_name if use.how == "read"} - made_up

    def _is_keyed(self, place: Place) -> bool:
        """Whether `place` is a dict whose keys are agents' names."""
        return place.shape.kind == "dict" and (place in self._indexed or self._is_name(place.child(KEY)))

    def key_owns(self, item: Any) -> bool:
        """Whether the key under which a live dict holds `item` is an agent's name."""
        holder = item._vm_up
        is_in_world = getattr(holder._vm_up, "_vm_up", None) is ROOT
        place = self._world.child(holder._vm_key) if is_in_world else self._world.locate(holder)
        if place is None:
            return False
        if self._is_keyed(place):
            return True
        name = self._name_fields.get(place)
        return name is not None and str(getattr(item, item._vm_fields[name].slot)) == str(item._vm_key)

    def owners(self) -> dict[str, str]:
        """For each secret that no `visible_to` decides, the dict whose key owns it, or "". Both are dotted paths."""
        owners: dict[str, str] = {}
        queue = [(self._world, "")]
        seen = {self._world}
        for place, owner in queue:
            record = getattr(place.shape, "record", None)
            if record in self._judges or len(seen) > _MOST_PLACES:
                continue
            if not owner and place.shape.kind == "dict" and (self._is_keyed(place) or place in self._name_fields):
                owner = ".".join(place.path)
            owners |= {".".join((*place.path, field.name)): owner for field in place.fields().values() if field.secret}
            for child in [*map(place.child, place.fields()), *place.items()]:
                if child not in seen:
                    seen.add(child)
                    queue.append((child, owner))
        return owners
