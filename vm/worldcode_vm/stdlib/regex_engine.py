"""Matches Python's regular expressions in linear time.

Python's own parser reads a pattern, and Python says which single characters each of its atoms takes. RE2 gets only the
structure, over a text of one byte a character. So classes, case and positions are Python's, in any script.
"""

import re
import warnings
from collections.abc import Callable, Iterable
from functools import lru_cache
from importlib import import_module
from typing import Any, NoReturn

import re2

from .. import characters, meter
from ..errors import Misuse

_parser, _compiler = import_module("re._parser"), import_module("re._compiler")

LARGEST, MOST_GROUPS, MOST_REPEATS, _DEEPEST = 5_000, 100, 1_000, 50
_CACHE_SIZE = 32
_MEMORY = 2 << 20  # compiled patterns, and the bytes that each may take
_STEPS = 128  # of pattern size times text length, per unit of fuel
_NEVER = r"[^\x00-\xff]"
_WORD_BYTES = [byte for byte in range(128) if re.match(r"\w", chr(byte))]
_OTHER_BYTES = [byte for byte in range(256) if byte != 10 and byte not in _WORD_BYTES]
_INNER_BREAK = "\x80"  # stands for a line break that `$` must not see
_UNSUPPORTED = {
    **dict.fromkeys(("GROUPREF", "GROUPREF_EXISTS"), ("back-references", "match both parts, and compare the groups")),
    **dict.fromkeys(("ASSERT", "ASSERT_NOT", "FAILURE"), ("look-around", "match the context too, and take a group")),
    **dict.fromkeys(("ATOMIC_GROUP", "POSSESSIVE_REPEAT"), ("atomic groups or possessive repeats", "use plain ones")),
}

Spans = list[tuple[int, int]]
Kind = tuple[str, tuple[bool, ...]]  # of a character: "word", "break" or "other", and which atoms take it


class PatternError(Exception):
    """`re.error`. Programs can make one, so it is not itself a Misuse, whose text is trusted."""


class Malformed(Misuse, PatternError):
    """A pattern or a replacement that is not valid."""

    pass


def _too_large() -> NoReturn:
    bounds = f"{LARGEST:,} parts with its repeats written out, {MOST_GROUPS} groups and {MOST_REPEATS:,} repeats"
    raise Misuse("the pattern is too large or too deeply nested", f"it may have {bounds}")


def _has_end_escape(source: str, flags: int) -> bool:
    """Whether a valid pattern has a `\\z` outside its comments. Only Python 3.14 knows that, and none knows `\\y`."""
    if r"\z" not in source:
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            _parser.parse(source.replace(r"\z", r"\y"), flags)
    except re.error as error:
        return error.msg == r"bad escape \y"
    return False


def _parsed(source: str, flags: int) -> Any:
    """Python's own parse tree of a pattern."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = _parser.parse(source, flags)
        if characters.has_new_escape(source) or any(map(characters.is_new_in_names, tree.state.groupdict)):
            raise ValueError("it has a name that Python 3.11 does not accept")
        if _has_end_escape(source, flags):
            raise ValueError(r"bad escape \z; write \Z")
        return tree
    except (re.error, ValueError) as error:  # Python's words differ between versions, so they are only the hint
        raise Malformed("this is not a valid pattern", str(error)[:200]) from None
    except (RecursionError, OverflowError):
        _too_large()


def _test(atom: Any, flags: int) -> Any:
    """A function that says whether a character matches one atom: a literal, a dot or a class."""
    return _compiler.compile(_parser.SubPattern(_parser.State(), [atom]), flags).match


def _test_of_new(atom: Any, flags: int) -> Callable[[str], bool]:
    """`_test`, for a character on which Pythons disagree. Classes see its stand-in, and ranges see itself."""
    flags &= ~re.IGNORECASE.value  # only Python 3.14 gives any of them another case
    kind, value = atom
    members = value if kind.name == "IN" else []
    classes = [member for member in members if member[0].name == "CATEGORY"]
    if not classes:
        whole = _test(atom, flags)
        return lambda character: whole(character) is not None
    is_negated: bool = members[0][0].name == "NEGATE"
    listed = [member for member in members if member[0].name not in ("CATEGORY", "NEGATE")]
    in_classes, in_listed = _test((kind, classes), flags), _test((kind, listed), flags)

    def test(character: str) -> bool:
        return bool(in_classes(characters.with_stand_ins(character)) or in_listed(character)) != is_negated

    return test


class Outline:
    """A pattern's structure in RE2's syntax, with a number in place of each atom."""

    def __init__(self, source: str, flags: int) -> None:
        tree = _parsed(source, flags)
        self.flags, self.groups, self.names = int(tree.state.flags), tree.state.groups - 1, tree.state.groupdict
        self.pieces: list[str | int] = []
        self.closing: list[int] = []  # the groups, in the order of their closing brackets
        self.size, self.cost = 1, 0
        self._atoms: dict[tuple[str, int], tuple[int, Any]] = {}
        self._anchors: set[str] = set()
        self._add(tree, self.flags, 1, 0)
        if self.size > LARGEST or self.groups > MOST_GROUPS:
            _too_large()
        if {"line", "end"} <= self._anchors or {"ascii", "unicode"} <= self._anchors:
            raise Misuse("the anchors of one pattern must all have the same flags", "set the flag on the whole pattern")
        self.has_end = "end" in self._anchors
        self.has_boundary = bool({"ascii", "unicode"} & self._anchors)
        self._word = re.compile(r"\w", re.ASCII if "ascii" in self._anchors else 0).match
        self.cost += 1_000 + 300 * len(self._atoms) + 20 * self.size
        self._tests: list[Callable[[str], object]] = []
        self._tests_of_new: list[Callable[[str], bool]] = []

    def _add(self, tree: Any, flags: int, times: int, depth: int) -> bool:
        """Append the pieces of `tree`, which stands within repeats of `times` in all. True if it can match nothing."""
        if depth > _DEEPEST or times > MOST_REPEATS:
            _too_large()
        empties = [self._add_one(node, flags, times, depth + 1) for node in tree]
        return all(empties)

    def _add_one(self, node: Any, flags: int, times: int, depth: int) -> bool:
        name = node[0].name
        value = node[1]
        pieces = self.pieces
        self.size += times
        if name in _UNSUPPORTED:
            raise Misuse(
                f"re has no {_UNSUPPORTED[name][0]} here, as matching must take linear time", _UNSUPPORTED[name][1]
            )
        if name == "AT":
            pieces.append(self._anchor(value.name, flags))
            return True
        if name == "SUBPATTERN":
            group, added, removed, inner = value
            if added & (re.ASCII | re.UNICODE):
                flags &= ~(re.ASCII | re.UNICODE).value
            pieces.append("(" if group else "(?:")
            is_empty = self._add(inner, (flags | added) & ~removed, times, depth)
            pieces.append(")")
            if group:
                self.closing.append(group)
            return is_empty
        if name == "BRANCH":
            empties = []
            for position, inner in enumerate(value[1]):
                pieces.append("|" if position else "(?:")
                empties.append(self._add(inner, flags, times, depth))
            pieces.append(")")
            return any(empties)
        if name in ("MAX_REPEAT", "MIN_REPEAT"):
            least, most, inner = value
            endless = most == _parser.MAXREPEAT
            pieces.append("(?:")
            is_empty = self._add(inner, flags, times * max(1, least if endless else most), depth)
            if is_empty and most > 1:  # engines disagree on when such a loop ends
                raise Misuse("a repeated part of the pattern can match nothing", "write (a+)* or a*, and not (a*)*")
            lazy = "?" if name == "MIN_REPEAT" else ""
            pieces.append(f"){{{least},{'' if endless else most}}}{lazy}")
            return is_empty or not least
        pieces.append(self._atoms.setdefault((repr(node), flags), (len(self._atoms), node))[0])
        ranges = [ends for kind, ends in value if kind.name == "RANGE"] if name == "IN" else []
        self.cost += sum(min(high - low, 0xFFFF) for low, high in ranges)  # Python walks each range
        return False

    def _anchor(self, name: str, flags: int) -> str:
        """An anchor in RE2's syntax. It notes which sorts the pattern has, as some cannot be mixed."""
        if name.endswith("BOUNDARY"):
            self._anchors.add("ascii" if flags & re.ASCII else "unicode")
            return r"\B" if "NON" in name else r"\b"
        if name.endswith("STRING") or (name == "AT_BEGINNING" and not flags & re.MULTILINE):
            return r"\A" if "BEGINNING" in name else r"\z"
        self._anchors.add("line" if flags & re.MULTILINE else "end")
        return "(?m:^)" if name == "AT_BEGINNING" else "(?m:$)"

    def takers(self, character: str) -> tuple[bool, ...]:
        """For each atom, whether it matches `character`."""
        if characters.has_stand_in(character):
            if not self._tests_of_new:
                self._tests_of_new = [_test_of_new(node, flags) for (_, flags), (_, node) in self._atoms.items()]
            return tuple([test(character) for test in self._tests_of_new])
        if not self._tests:
            self._tests = [_test(node, flags) for (_, flags), (_, node) in self._atoms.items()]
        return tuple([test(character) is not None for test in self._tests])

    def kind(self, character: str) -> Kind:
        is_word = self.has_boundary and self._word(characters.with_stand_ins(character))
        return "break" if character == "\n" else "word" if is_word else "other", self.takers(character)

    def bytes_for(self, kinds: tuple[Kind, ...]) -> dict[Kind, int]:
        """The byte that stands for each kind of character.

        RE2 knows words and line breaks by their bytes, so each kind gets a byte of its own sort.
        """
        others = _OTHER_BYTES + ([] if self.has_boundary else _WORD_BYTES)
        free = {"break": iter([10]), "word": iter(_WORD_BYTES), "other": iter(others)}
        byte_of = {kind: next(free[kind[0]], -1) for kind in kinds}
        if -1 in byte_of.values():
            raise Misuse("the pattern tells too many characters of this text apart", "split it into smaller patterns")
        return byte_of


_cached_outline = lru_cache(_CACHE_SIZE)(Outline)


def _class(members: Iterable[int]) -> str:
    """An RE2 character class of these bytes."""
    listed = "".join(f"\\x{byte:02x}" for byte in members)
    return f"[{listed}]" if listed else _NEVER


@lru_cache(_CACHE_SIZE)
def _engine(source: str, flags: int, kinds: tuple[Kind, ...] | None, longest: bool) -> Any:
    """The pattern compiled by RE2, for a text with these `kinds` of character, or with None for any ASCII text."""
    parsed = _cached_outline(source, flags)
    if kinds is None:
        takers = {byte: parsed.takers(chr(byte)) for byte in range(128)} | {ord(_INNER_BREAK): parsed.takers("\n")}
    else:
        takers = {byte: kind[1] for kind, byte in parsed.bytes_for(kinds).items()}
    classes = {
        atom: _class(b for b in takers if takers[b][atom]) for atom in set(parsed.pieces) if isinstance(atom, int)
    }
    # In Python, an empty text has no place that is not a word's boundary.
    pieces = [_NEVER if piece == r"\B" and kinds == () else piece for piece in parsed.pieces]
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.log_errors = False
    options.max_mem, options.longest_match = _MEMORY, longest
    try:
        return re2.compile("".join(classes[p] if isinstance(p, int) else p for p in pieces).encode(), options)
    except re2.error:
        _too_large()
    finally:
        re2.purge()  # its own cache would keep more than ours


_paid: set[object] = set()  # by `meter.pattern_payer`


def _pay_to_compile(key: object, units: int) -> None:
    """Charge each call once for each pattern that it compiles.

    Fuel may not depend on what earlier calls left in the caches, so a cached pattern costs the same.
    """
    if meter.pattern_payer is not meter.tank or len(_paid) >= _CACHE_SIZE:
        meter.pattern_payer = meter.tank
        _paid.clear()
    if key not in _paid:
        meter.charge(units)
        _paid.add(key)


def outline(source: str, flags: int) -> Outline:
    """Parse and check a pattern, and charge for that."""
    if len(source) > 4 * LARGEST:
        _too_large()
    _pay_to_compile((source, flags), 200 + 30 * len(source))
    try:
        return _cached_outline(source, flags)
    except Misuse:
        _paid.discard((source, flags))  # a failure is not cached, so it is paid for each time
        raise


class Scanner:
    """Searches one text for one pattern. The text is encoded for RE2 only once."""

    def __init__(self, source: str, flags: int, text: str) -> None:
        self.outline = outline(source, flags)
        self._key = source, flags
        self._kinds: tuple[Kind, ...] | None = None
        meter.charge(20 + len(text) // meter.CHARS)
        if text and text.isascii():
            coded = text[:-1].replace("\n", _INNER_BREAK) + text[-1] if self.outline.has_end else text
        else:
            coded = self._encode(text)
        self._text = coded.encode("latin-1")

    def _encode(self, text: str) -> str:
        """`text` with each character replaced by the byte of its kind."""
        parsed = self.outline
        distinct = set(text)
        _pay_to_compile((*self._key, "atoms"), parsed.cost)
        meter.charge(len(text) // 2 + len(distinct) * (8 + 2 * parsed.size))
        kinds = {character: parsed.kind(character) for character in distinct}
        last = kinds.get(text[-1:])
        if parsed.has_end and "\n" in kinds:
            kinds["\n"] = "other", kinds["\n"][1]
        self._kinds = tuple(sorted({*kinds.values(), *filter(None, [last])}))
        byte_of = parsed.bytes_for(self._kinds)
        table = {ord(character): byte_of[kind] for character, kind in kinds.items()}
        return text[:-1].translate(table) + chr(byte_of[last]) if last else ""

    def find(self, how: str, start: int, longest: bool = False) -> Spans | None:
        """The span of each group in the first match from `start` on. `how` is search, match or fullmatch."""
        parsed = self.outline
        key = (*self._key, self._kinds, longest)
        _pay_to_compile(key, parsed.cost)
        meter.charge(30 + 4 * parsed.groups + parsed.size * (len(self._text) - start) // _STEPS)
        match = getattr(_engine(*key), how)(self._text, start)
        return None if match is None else [match.span(group) for group in range(parsed.groups + 1)]
