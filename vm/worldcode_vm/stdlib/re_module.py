"""`re`, in linear time. A Pattern holds only its source, so any number of them take little memory."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from operator import index
from typing import Any, NoReturn

from .. import meter
from ..characters import is_new, literal
from ..errors import Misuse
from ..exposure import Exposed
from ..runtime.standins import stand_in
from ..runtime.text import paid
from ..state.shapes import kind_of
from .regex_engine import Malformed, PatternError, Scanner, Spans, outline

_FLAGS = {
    name: int(re.RegexFlag[name])
    for name in ("A", "ASCII", "I", "IGNORECASE", "M", "MULTILINE", "S", "DOTALL", "U", "UNICODE", "X", "VERBOSE")
}
_ALL_FLAGS = sum(set(_FLAGS.values()))
_ESCAPE = re.compile(r"\\(?:g<(\w+)>|(0[0-7]{0,2}|[0-7]{3})|([0-9]{1,2})|(.?))", re.DOTALL)
_CONTROLS = dict(zip("abfnrtv\\", "\a\b\f\n\r\t\v\\", strict=True))
_END = 1 << 62


def _text(value: Any) -> str:
    """`value`, unless it is not a str."""
    if type(value) is not str:
        raise Misuse(f"re works on a str, not on a {kind_of(value)}", "use str(value) first")
    return value


def _template(pattern: "Pattern", text: str) -> list[str | int]:
    """Parse a replacement into plain text and the numbers of groups."""
    meter.charge(len(_text(text)) // meter.CHARS + 8 * text.count("\\"))
    parts: list[str | int] = []
    end = 0
    for escape in _ESCAPE.finditer(text):
        parts.append(text[end : escape.start()])
        (name, octal, digits, other) = escape.groups()
        end = escape.end()
        if name and any(map(is_new, name)):  # only some Pythons take these for letters
            name, other = None, "g"
        if group := name or digits:
            is_number = group.isascii() and group.isdecimal() and len(group) < 10
            number = int(group) if is_number else pattern._names.get(group)
            if number is None or number > pattern.groups:
                raise Malformed("the replacement names a group that the pattern lacks")
            parts.append(number)
        elif octal and int(octal, 8) < 256:
            parts.append(chr(int(octal, 8)))
        elif other in _CONTROLS or (other and not (other.isascii() and other.isalpha())):
            parts.append(_CONTROLS.get(other, escape[0]))
        else:
            raise Malformed("the replacement has a bad escape", r"write \1, \g<name>, or \\ for a backslash")
    return [*parts, text[end:]]


class Match(Exposed):
    """What programs know as `re.Match`."""

    __slots__ = ("_spans", "endpos", "pos", "re", "string")
    __iter__ = None

    def __init__(self, pattern: "Pattern", string: str, pos: int, endpos: int, spans: Spans) -> None:
        self.re, self.string, self.pos, self.endpos, self._spans = pattern, string, pos, endpos, spans

    def __repr__(self) -> str:
        return f"<re.Match object; span={self._spans[0]}, match={literal(self[0])[:50]}>"

    def __getitem__(self, group: Any) -> Any:
        return self._group_text(group, None)

    def _group_text(self, group: Any, default: Any) -> Any:
        start, end = self.span(group)
        meter.charge(2)
        return default if start < 0 else paid(self.string[start:end])

    def _expanded(self, template: list[str | int]) -> str:
        meter.charge(len(template))
        return "".join([paid(part) if isinstance(part, str) else self._group_text(part, "") for part in template])

    def span(self, group: Any = 0, /) -> tuple[int, int]:
        number = self.re._names.get(group) if type(group) is str else group
        if not isinstance(number, int) or not 0 <= number < len(self._spans):
            raise IndexError("no such group")
        return self._spans[number]

    def start(self, group: Any = 0, /) -> int:
        return self.span(group)[0]

    def end(self, group: Any = 0, /) -> int:
        return self.span(group)[1]

    def group(self, *groups: Any) -> Any:
        return tuple(self[group] for group in groups) if len(groups) > 1 else self[groups[0] if groups else 0]

    def groups(self, default: Any = None) -> tuple[Any, ...]:
        return tuple(self._group_text(group, default) for group in range(1, len(self._spans)))

    def groupdict(self, default: object = None) -> dict[str, object]:
        return {name: self._group_text(name, default) for name in self.re._names}

    def expand(self, template: str) -> str:
        return self._expanded(_template(self.re, template))

    @property
    def lastindex(self) -> int | None:
        meter.charge(len(self._spans))
        matched = [group for group in reversed(self.re._closing) if self._spans[group][0] >= 0]
        return max(matched, key=lambda group: self._spans[group][1], default=None)

    @property
    def lastgroup(self) -> str | None:
        last = self.lastindex
        return next((name for name, group in self.re._names.items() if group == last), None)


class Pattern(Exposed):
    """What programs know as `re.Pattern`."""

    __slots__ = ("_closing", "_flags_as_passed", "_names", "flags", "groups", "pattern")

    def __init__(self, source: str, flags: int) -> None:
        parsed = outline(source, flags)
        self.pattern, self._flags_as_passed, self.flags, self.groups = source, flags, parsed.flags, parsed.groups
        self._names: dict[str, int] = parsed.names
        self._closing = parsed.closing

    def __repr__(self) -> str:
        names = "|".join(f"re.{flag.name}" for flag in sorted(re.RegexFlag(self.flags)) if flag != re.UNICODE)
        flags = f", {names}" if names else ""
        return f"re.compile({literal(paid(self.pattern))[:200]}{flags})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pattern) and (self.pattern, self.flags) == (other.pattern, other.flags)

    def __hash__(self) -> int:
        return hash((self.pattern, self.flags))

    @property
    def groupindex(self) -> dict[str, int]:
        meter.charge(len(self._names))
        return dict(self._names)

    def _scanner(self, string: str, pos: int, endpos: int) -> tuple[Scanner, int, int]:
        pos, endpos = (max(0, min(index(place), len(_text(string)))) for place in (pos, endpos))
        return Scanner(self.pattern, self._flags_as_passed, string[:endpos]), pos, endpos

    def _first(self, how: str, string: str, pos: int, endpos: int) -> Match | None:
        """The first match. `how` is search, match or fullmatch."""
        scanner, pos, endpos = self._scanner(string, pos, endpos)
        spans = scanner.find(how, pos) if pos <= endpos else None
        return None if spans is None else Match(self, string, pos, endpos, spans)

    def search(self, string: str, pos: int = 0, endpos: int = _END) -> Match | None:
        return self._first("search", string, pos, endpos)

    def match(self, string: str, pos: int = 0, endpos: int = _END) -> Match | None:
        return self._first("match", string, pos, endpos)

    def fullmatch(self, string: str, pos: int = 0, endpos: int = _END) -> Match | None:
        return self._first("fullmatch", string, pos, endpos)

    def finditer(self, string: str, pos: int = 0, endpos: int = _END) -> Iterator[Match]:
        return self._matches(string, *self._scanner(string, pos, endpos))

    def _matches(self, string: str, scanner: Scanner, pos: int, endpos: int) -> Iterator[Match]:
        position = pos
        while position <= endpos and (spans := scanner.find("search", position)):
            yield Match(self, string, pos, endpos, spans)
            start, position = spans[0]
            if start == position:
                # Python would now take the pattern's best match that is not empty, which only backtracking can find.
                if (scanner.find("match", position, longest=True) or spans)[0][1] > position:
                    hint = "write it so that it cannot match nothing, as with +? for *?"
                    raise Misuse("the pattern prefers an empty match where it has a longer one", hint)
                position += 1

    def _limited_matches(self, string: str, most: int) -> Iterator[Match]:
        """The first `most` matches, or all of them if `most` is 0."""
        return islice(self.finditer(string), max(0, min(index(most), _END)) if most else None)

    def findall(self, string: str, pos: int = 0, endpos: int = _END) -> list[Any]:
        matches = self.finditer(string, pos, endpos)
        return [match.groups("") if self.groups > 1 else match._group_text(self.groups, "") for match in matches]

    def split(self, string: str, maxsplit: int = 0) -> list[Any]:
        pieces = []
        end = 0
        for match in self._limited_matches(string, maxsplit):
            pieces += [string[end : match.start()], *match.groups()]
            end = match.end()
        return [*pieces, string[end:]]

    def subn(self, repl: Any, string: str, count: int = 0) -> tuple[str, int]:
        template = None if callable(repl) else _template(self, repl)
        pieces = []
        end = 0
        for match in self._limited_matches(string, count):
            replacement = repl(match) if template is None else match._expanded(template)
            pieces += [string[end : match.start()], "" if replacement is None else paid(_text(replacement))]
            end = match.end()
        return "".join([*pieces, string[end:]]), len(pieces) // 2

    def sub(self, repl: Any, string: str, count: int = 0) -> str:
        return self.subn(repl, string, count)[0]


def _compile(pattern: Any, flags: int = 0) -> Pattern:
    if type(flags) is not int or flags & ~_ALL_FLAGS or (flags and isinstance(pattern, Pattern)):
        raise Misuse("these flags cannot be used here", "give re.A, re.I, re.M, re.S or re.X, with a pattern's text")
    return pattern if isinstance(pattern, Pattern) else Pattern(_text(pattern), flags)


def _searching(method: Callable[[Pattern, str], Any]) -> Callable[..., Any]:
    return lambda pattern, string, flags=0: method(_compile(pattern, flags), string)


def _replacing(method: Callable[[Pattern, Any, str, int], Any]) -> Callable[..., Any]:
    return lambda pattern, repl, string, count=0, flags=0: method(_compile(pattern, flags), repl, string, count)


def _escape(pattern: str) -> str:
    meter.charge(len(_text(pattern)) // 2)
    return re.escape(pattern)


def _refuse_construction(*_: Any, **__: Any) -> NoReturn:
    raise Misuse("patterns and matches cannot be made directly", "use re.compile or re.search")


MEMBERS: dict[str, object] = {
    **_FLAGS,
    **{name: _searching(getattr(Pattern, name)) for name in ("search", "match", "fullmatch", "findall", "finditer")},
    **{name: _replacing(getattr(Pattern, name)) for name in ("sub", "subn")},
    **dict.fromkeys(("error", "PatternError"), PatternError),
    "NOFLAG": 0,
    "compile": _compile,
    "escape": _escape,
    "split": lambda pattern, string, maxsplit=0, flags=0: _compile(pattern, flags).split(string, maxsplit),
    "Match": stand_in(Match, _refuse_construction),
    "Pattern": stand_in(Pattern, _refuse_construction),
}
