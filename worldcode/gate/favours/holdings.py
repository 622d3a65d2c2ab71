"""Sums up a state as what each agent has, so that two states can be compared whatever their ids and their order."""

import re
import sys
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import cache
from itertools import chain
from typing import Any

from worldcode_vm.keys import tuple_behind

COMMON = ""  # the owner of what belongs to no agent
ACCEPTED, HEARS, SEES = "accepted ", "private events from ", "sight of "  # how labels begin that are not of the state
_ROLE, _PLACE = " as ", " (nearness to the front)"
_OWNING_FIELDS = ("name", "owner", "holder")
_SMALLEST = 1e-9
_WORD = re.compile(r"[A-Za-z_]{1,30}")
# A state does not say which of its numbers an agent wants less of, so that is guessed from their names.
_BURDEN = re.compile(
    r"(?<![a-z])(debt|owe|owing|arrear|due|fine|penalt|strike|demerit|warning|sanction|bann?(ed|s)?(?![a-z])|barred|suspen"
    r"|jail|exile|expel|evict|hung|starv|sick|injur|fatigue|tired|stress|damage|loss|lost|default|tax|fee|rent|levy|cost"
    r"|price|burden|dut(y|ies)|chore|complaint|offen[cs]e|violation|missed|late|cool|wait|until|silenc|mute|block|frozen"
    r"|borrower|debtor|accused|defendant|conceded|against|spent|paid)"
)

Holdings = dict[tuple[str, str], float]  # by owner and label, such as ("ana", "members.*.purse")
Amounts = dict[str, float]  # by label


@cache
def direction(label: str) -> int:
    """1 if an agent is taken to want more of what `label` counts, -1 if less, and 0 if that cannot be told."""
    if label.startswith(HEARS) or _ROLE in label or "=" in label:
        return 0
    if label.startswith((ACCEPTED, SEES)) or label.endswith(_PLACE):
        return 1
    names = [part for part in label.lower().split(".") if part not in ("*", "#")]
    return -1 if names and _BURDEN.search(names[-1]) else 1


def _flat(parts: list[Any]) -> list[str]:
    return [text for part in parts for text in (_flat(part) if type(part) is list else [str(part)])]


def _nested(table: dict[str, Any]) -> dict[str, Any]:
    """A dict whose keys are tuples of one length as dicts within dicts, a level for each part. Any other as it is."""
    paths: list[list[str]] = []
    for key in table:
        if not (path := _flat(tuple_behind(key) or [])) or (paths and len(path) != len(paths[0])):
            return table
        paths.append(path)
    nested: dict[str, Any] = {}
    for (*above, last), item in zip(paths, table.values(), strict=True):
        level = nested
        for part in above:
            level = level.setdefault(part, {})
        level[last] = item
    return nested


class _Summary:
    """Walks a state. A value is an agent's if it lies under its key, or in a record that it owns or occupies."""

    def __init__(self, agents: Container[str], tenants: dict[str, str], with_places: bool) -> None:
        self.agents, self.tenants, self.with_places = agents, tenants, with_places
        self.holdings: defaultdict[tuple[str, str], float] = defaultdict(float)

    def _add(self, owners: Mapping[str, str], label: str, amount: float) -> None:
        for role, owner in owners.items():
            self.holdings[owner, sys.intern(label + role)] += amount  # all agents have the same few labels

    def walk(self, value: Any, label: str, owners: Mapping[str, str]) -> None:
        """`owners` has the agents that `value` concerns, by what is added to a label for each: "" for its owner."""
        kind = type(value)
        if kind is dict:
            self._walk_dict(_nested(value), label, owners)
        elif kind is list:
            self._add(owners, label, len(value))
            for place, item in enumerate(value):
                self.walk(item, f"{label}.#", owners)
                if self.with_places and type(item) is str and item in self.agents:
                    self.holdings[item, label + _PLACE] += 1 / (1 + place)
        elif kind is str:
            if value in self.agents:
                self.holdings[value, label] += 1
            elif _WORD.fullmatch(value):  # longer texts and ids may have a name inside them
                self._add(owners, f"{label}={value}", 1)
        elif value:
            self._add(owners, label, value)

    def _walk_dict(self, value: dict[str, Any], label: str, owners: Mapping[str, str]) -> None:
        if "." in label and owners.get("") == COMMON:  # an item of a collection, such as a loan
            named = {key: item for key, item in value.items() if type(item) is str and item in self.agents}
            owner = next((named.pop(key) for key in _OWNING_FIELDS if key in named), COMMON)
            owners = {"": owner} | {_ROLE + key: agent for key, agent in named.items() if _WORD.fullmatch(key)}
        for key, item in value.items():
            if key in self.agents:
                if not isinstance(item, int | float) or type(item) is bool:
                    self.holdings[key, label] += 1
                outer = owners.get("")
                self.walk(item, f"{label}.*", {"": key, f"{_ROLE}holder": outer} if outer else {"": key})
            else:
                part = key if _WORD.fullmatch(key) or not label else "#"
                is_let = label and type(item) is dict and key in self.tenants and owners.get("") == COMMON
                self.walk(item, f"{label}.{part}" if label else part, {"": self.tenants[key]} if is_let else owners)


def _tenants(state: dict[str, Any], agents: Container[str]) -> dict[str, str]:
    """Each text that just one agent's record holds, such as the key of its flat, with that agent."""
    holders: dict[str, set[str]] = {}
    for table in (value for value in state.values() if type(value) is dict):
        for agent, record in table.items():
            if agent in agents and type(record) is dict:
                for text in (value for value in record.values() if type(value) is str):
                    holders.setdefault(text, set()).add(agent)
    return {text: min(names) for text, names in holders.items() if len(names) == 1}


def holdings_in(state: Any, agents: Container[str], with_places: bool = False) -> Holdings:
    """What each agent has in `state`. With `with_places`, so is its place in each list of names."""
    summary = _Summary(agents, _tenants(state, agents), with_places)
    summary.walk(state, "", {"": COMMON})
    summary.holdings.default_factory = None  # a copy would hold a large world's twice
    return summary.holdings


def minus(left: Holdings, right: Holdings) -> Holdings:
    """What differs between two holdings, and by how much."""
    keys = chain(left, (key for key in right if key not in left))
    gaps = ((key, left.get(key, 0) - right.get(key, 0)) for key in keys)
    return {key: gap for key, gap in gaps if abs(gap) > _SMALLEST * max(1, abs(left.get(key, 0)))}


def amounts_of(holdings: Holdings, agent: str) -> Amounts:
    return {label: amount for (owner, label), amount in holdings.items() if owner == agent}


def by_owner(holdings: Holdings, agents: Iterable[str]) -> dict[str, Amounts]:
    """The amounts of each of `agents`."""
    amounts: dict[str, Amounts] = {agent: {} for agent in agents}
    for (owner, label), amount in holdings.items():
        if owner in amounts:
            amounts[owner][label] = amount
    return amounts


def gains_and_losses(amounts: Amounts) -> tuple[float, float]:
    """The sum of the changes in the state that an agent would welcome, and of those that it would not."""
    worth = [amount * direction(label) for label, amount in amounts.items() if not label.startswith(ACCEPTED)]
    return sum(amount for amount in worth if amount > 0), -sum(amount for amount in worth if amount < 0)


def in_words(label: str) -> str:
    """A label as a reader knows it: "members.*.purse" is "members.purse"."""
    return re.sub(r"\.[*#]", "", label)


def number_in_words(amount: float, signed: bool = False) -> str:
    digits = f"{round(amount, 4):{'+' if signed and amount else ''},}"
    return digits.removesuffix(".0")
