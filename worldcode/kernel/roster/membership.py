"""Tells whether one name is an agent's, at the cost of that agent's share of @agents."""

import re
from contextlib import suppress
from typing import Any, Protocol

from worldcode_vm import meter
from worldcode_vm.errors import Failed
from worldcode_vm.state import journal
from worldcode_vm.state.collection_shapes import SetOf
from worldcode_vm.state.enums import Enum
from worldcode_vm.state.journal import node_of
from worldcode_vm.state.plain_classes import Plain
from worldcode_vm.state.records import Record
from worldcode_vm.state.sets import AnySet
from worldcode_vm.stdlib.collections_module import Counter

from ..failures import Stopped
from ..program import Program
from .follower import Lost
from .name_index import NameIndex
from .rewriter import ENTRY, narrowed_source
from .spelling import NAMES, Spelling
from .tallies import Tallies

_NUMBER_AT_END = re.compile(r"-?[0-9]{1,30}\Z")
_SCALARS = (type(None), bool, int, float, str, range)
_AGENTS_PER_CHECK = 64  # to look for one agent takes about as long as to list this many
_SPARE_CHECKS = 4  # for the next actor and the agents that it names
_SMALL_COST = 200  # in fuel


class _Session(Protocol):
    """What the search for an agent needs of its session."""

    program: Program
    world: Any
    roster: dict[str, None]
    calls: int


def compile_narrowed(program: Program) -> Any:
    """The program's @agents as `rewriter` narrows it, or None if it cannot be rewritten."""
    source = narrowed_source(program.tree, program.roles["agents"][0].name)
    try:
        return source and program.extend("<agents>", source)[0][ENTRY]
    except Stopped:  # the copy is over one of the program's limits
        return None


def _is_fixed(value: Any) -> bool:
    """Whether a call that may only read the state cannot change `value`."""
    if type(value) in _SCALARS:
        return True
    if (node := node_of(value)) is not None:
        return node._vm_up is journal.FROZEN or journal.rooted(node)
    return isinstance(value, Enum) or (isinstance(value, tuple) and all(map(_is_fixed, value)))


def _shape_of(container: Any) -> Any:
    """The declared type of a container in the state. None for any other value."""
    return getattr(node_of(container), "shape", None)


def _numbers_in(name: str) -> list[int]:
    """The numbers from which a name such as "7" or "agent-7" may have been made, counting from 0 or from 1."""
    digits = _NUMBER_AT_END.search(name[-31:])
    if digits is None:
        return []
    number = int(digits[0])
    return list(dict.fromkeys([number, abs(number), abs(number) - 1]))


def _has_plain_keys(source: Any) -> bool:
    """Whether all that `_is_key` can find in `source` is a str or an int."""
    shape = _shape_of(source)
    if isinstance(shape, SetOf):
        return shape.member.kind in ("str", "int", "choice")
    return type(source) in (list, range) or getattr(shape, "has_plain_keys", False)


def _is_key(key: Any, source: Any) -> bool:
    """Whether `key` is an index of a list, a key of a dict, or a member of a range or set."""
    if type(source) in (list, range):
        return type(key) is int and key in (source if type(source) is range else range(len(source)))
    return key in source


class Membership:
    """Looks for one agent at a time, by running the narrowed copy of @agents.

    One is made when a write puts the roster in doubt, and serves until the whole of @agents next runs. It gives up
    once a search has taken about half of the fuel that the whole would.
    """

    def __init__(self, session: _Session) -> None:
        self._most_fuel = max(_SMALL_COST, len(session.roster) // 2)
        self._session = session
        self._narrowed = session.program.attached(compile_narrowed)
        self._indexes: dict[int, tuple[Any, NameIndex]] = {}  # by the collection's id
        self._most_indexes = 2
        self._tallies = Tallies(self._keys_in_ranking)
        self._name = ""
        self._numbers: list[int] = []
        self._is_sound = True  # no round of a loop can have depended on one that was skipped
        self._is_complete = True  # no skipped round can have given the name
        self._is_cheap = True
        self._checks_left = 0

    def note_change(self) -> None:
        """Allow a fresh number of checks after a write that @agents could notice.

        If they run out before the next such write, it pays to run the whole of @agents and end the doubt.
        """
        self._checks_left = _SPARE_CHECKS + len(self._session.roster) // _AGENTS_PER_CHECK

    def holds(self, name: str) -> bool | None:
        """Whether `name` is an agent's. None if only the whole of @agents can tell, or would be as cheap."""
        if self._narrowed is None or not self._is_cheap or not self._checks_left:
            return None
        if journal.extra_places:  # a value is in two places for now, and a write to one of them would be missed
            self._indexes = {}
            self._tallies = Tallies(self._keys_in_ranking)
        self._checks_left -= 1
        self._name = name
        self._numbers = _numbers_in(name)
        self._is_sound = self._is_complete = True
        session = self._session
        spent = meter.spent - self._tallies.first_fuel
        session.calls += 1
        try:
            is_listed = session.program.machine.call(self._lists_name, (), "rule_fuel")
        except Failed:
            return None
        cost = meter.spent - self._tallies.first_fuel - spent
        self._is_cheap = cost <= self._most_fuel
        return is_listed if self._is_sound and (is_listed or self._is_complete) else None

    def _lists_name(self) -> bool:
        supplied = self._pick, self._check_fixed, self._tallies.answer, self._tallies.running
        is_listed = self._name in self._narrowed(self._session.world, *supplied)
        if meter.caches:  # a cached result is shared with the rounds that were skipped, and they may have changed it
            self._is_sound = False
        return is_listed

    def _check_fixed(self, *values: Any) -> None:
        """The narrowed code's FIXED: note if one round of a loop could change what another reads."""
        if not all(map(_is_fixed, values)):
            self._is_sound = False

    def _pick(self, how: str, spelt: tuple[str, str, int | None] | None, source: Any, *others: Any) -> Any:
        """The narrowed code's PICK: the items of a loop's source that may concern the name.

        `how` says how the loop goes over `source`, and `spelt` is the `Spelling` of what it gets, if that is known.
        """
        shape = _shape_of(source)
        if shape and any(hasattr(key, "enum") for key in shape.inner()[:1]):
            self._is_sound = False  # its keys or members are an Enum's, for which a name cannot stand
        if how in ("difference", "intersection"):
            return self._sifted(others[0], source, how == "intersection")
        spelling = Spelling(*spelt) if spelt else None
        if how == "zip" and all(type(column) is list for column in (source, *others)):
            length = min(map(len, (source, *others)))
            places = self._places_by_item(source, spelling if spelling and spelling.part == 0 else None)
            return [tuple(column[index] for column in (source, *others)) for index in places if index < length]
        if (how, type(source)) in (("enumerate", list), ("items", dict)):
            if spelling and spelling.part == 0:
                places = self._places_by_key(source, spelling)
            else:
                places = self._places_by_item(source, spelling if spelling and spelling.part == 1 else None, True)
            return [(place, source[place]) for place in places]
        if how in ("enumerate", "zip"):
            return meter.SCOPE[how](source, *others)
        if spelling and spelling.part is not None:
            spelling = None
        if (how, type(source)) in (("values", dict), ("members", list), ("members", tuple)):
            return [source[place] for place in self._places_by_item(source, spelling, how == "values")]
        if how != "members" and type(source) is not dict:
            self._is_sound = False  # a Record's own method of that name, or a kind of dict that is never in state
            return []
        if type(source) in (dict, range) or isinstance(shape, SetOf):
            return self._places_by_key(source, spelling)
        if isinstance(source, Counter | Plain | Record):
            self._is_sound = False  # it may have been an operand, and its operators do not go member by member
        return source

    def _sifted(self, members: Any, other: Any, if_present: bool) -> list[Any]:
        """Those of `members` that are in `other` if `if_present`, or else those that are not."""
        members = meter.drain(members)
        is_collection = type(other) in (dict, list, tuple) or isinstance(other, AnySet)
        if not is_collection or not all(type(member) in (str, int) for member in members):
            self._is_sound = False
            return []
        if type(other) in (list, tuple):
            meter.charge(len(members) * len(other) // meter.COPIED)
        return [member for member in members if (member in other) == if_present]

    def _keys_in_ranking(self, source: Any, is_by_name: bool) -> list[Any] | None:
        """The keys or indexes of a ranked collection that may concern the name. None if any may."""
        spelling = NAMES if is_by_name else None
        if type(source) is dict:
            return self._places_by_key(source, spelling) if _has_plain_keys(source) else None
        return self._places_by_item(source, spelling)

    def _places_by_key(self, source: Any, spelling: Spelling | None) -> list[Any]:
        """Those of the keys, indexes or members that may concern the name, where `spelling` is theirs."""
        if spelling is None or spelling.field:
            if type(source) in (dict, list):
                return self._places_by_item(source, None, True)
            self._is_complete = False
            keys: list[str | int] = [self._name, *self._numbers]
        else:
            self._is_complete &= _has_plain_keys(source)
            keys = spelling.values_for(self._name)
        return [key for key in keys if _is_key(key, source)]

    def _places_by_item(self, source: Any, spelling: Spelling | None, tries_keys: bool = False) -> list[Any]:
        """The keys or indexes of the items that may concern the name, where `spelling` is the items'.

        With `tries_keys`, the name may also have been made from a key or an index.
        """
        index = self._index_of(source)
        if spelling and _is_fixed(source):
            places = index.all_places(spelling.field, spelling.values_for(self._name))
            if places is not None:
                return places
        self._is_complete = False
        values = [self._name, *self._numbers]
        keys = [key for key in values if _is_key(key, source)] if tries_keys else []
        return list(dict.fromkeys(keys + index.some_places(values)))

    def _index_of(self, source: Any) -> NameIndex:
        """An index of `source` as it is now."""
        if id(source) in self._indexes:
            index = self._indexes[id(source)][1]
            with suppress(Lost):
                index.catch_up()
                return index
        index = NameIndex(source)
        if node_of(source):  # else the call made it, and the next call will make another
            if len(self._indexes) >= self._most_indexes:  # a list that each act builds anew must not pile up
                self._indexes = {key: kept for key, kept in self._indexes.items() if _is_fixed(kept[0])}
                self._most_indexes = 2 * len(self._indexes) + 2
            self._indexes[id(source)] = source, index
        return index
