"""Text operations that give the same result on every supported Python, by following Unicode 15.1 as 3.13 does.

Python 3.11 has Unicode 14.0, 3.12 has 15.0 and 3.14 has 16.0. Each character on which they disagree has a stand-in
here: an older character with the properties that 15.1 gives it. An operation runs on the stand-ins, and the real
characters are then put back.
"""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress

_FORMAT = "\U00013430"
_UNASSIGNED = "\U0001fffe"  # no version of Unicode will assign it
# The characters added since 14.0, by stand-in. No stand-in has another case or another normal form, or is one.
_ADDED = {
    "\U00011000": "CF3 11F03 11F34-11F35 11F3E-11F3F 11F41",  # spacing marks
    "\U00011001": """ECE 10EFD-10EFF 11241 11F00-11F01 11F36-11F3A 11F40 11F42 13440 13447-13455 1E08F
        1E4EC-1E4EF""",  # other marks
    "\U0001d000": """2FFC-2FFF 31EF 1F6DC 1F774-1F776 1F77B-1F77F 1F7D9 1FA75-1FA77 1FA87-1FA88 1FAAD-1FAAF 1FABB-1FABD
        1FABF 1FACE-1FACF 1FADA-1FADB 1FAE8 1FAF7-1FAF8""",  # symbols, most of them emoji
    "\U00010000": """1123F-11240 11F02 11F04-11F10 11F12-11F33 1342F 13441-13446 1B132 1B155 1E4D0-1E4EA 2B739
        2EBF0-2EE5D 31350-323AF""",  # letters without case
    "\U00010100": "11B00-11B09 11F43-11F4F",  # punctuation
    _FORMAT: "13439-1343F",
    "\U00010107": "1D2C0-1D2D3",  # numerals that are not digits
    "\U0001df00": "1DF25-1DF2A",  # small letters
    "\U00010780": "1E030-1E06D",  # small modifier letters
    "\U00016b40": "1E4EB",  # other modifier letters
    **{chr(0x1E950 + digit): f"{0x11F50 + digit:X} {0x1E4F0 + digit:X}" for digit in range(10)},
    _UNASSIGNED: """897 1B4E-1B4F 1B7F 1C89-1C8A 2427-2429 31E4-31E5 A7CB-A7CD A7DA-A7DC 105C0-105F3 10D40-10D65
        10D69-10D85 10D8E-10D8F 10EC2-10EC4 10EFC 11380-11389 1138B 1138E 11390-113B5 113B7-113C0 113C2 113C5
        113C7-113CA 113CC-113D5 113D7-113D8 113E1-113E2 116D0-116E3 11BC0-11BE1 11BF0-11BF9 11F5A 13460-143FA
        16100-16139 16D40-16D79 18CFF 1CC00-1CCF9 1CD00-1CEB3 1E5D0-1E5FA 1E5FF 1F8B2-1F8BB 1F8C0-1F8C1 1FA89 1FA8F
        1FABE 1FAC6 1FADC 1FADF 1FAE9 1FBCB-1FBEF""",  # all that 16.0 adds
}


def _expanded(ranges: str) -> list[int]:
    """The code points in hexadecimal ranges such as "CF3 11F34-11F35"."""
    ends = [part.split("-") for part in ranges.split()]
    return [code for pair in ends for code in range(int(pair[0], 16), int(pair[-1], 16) + 1)]


_NEW = {code: stand_in for stand_in, ranges in _ADDED.items() for code in _expanded(ranges)}
# Older characters that have since gained one property.
_NOW_LOWER = dict.fromkeys(_expanded("10FC A7F2-A7F4 AB69"), "\U00010780")
_NOW_NUMERIC = dict.fromkeys(_expanded("4E24 4EAC 4FE9 5006 62D0 6D1E 7695 79ED 920E 94A9"), "\U00010107")
_NOW_IN_NAMES = dict.fromkeys(_expanded("200C-200D 30FB FF65"), "\U00011001")
# In 16.0 two small letters gain a capital, and one mark becomes a spacing mark.
_ALTERED_LATER = {0x19B: "\U0001df00", 0x264: "\U0001df00", 0x1171E: "\U00011001"}

_RECLASSED = _NEW | _ALTERED_LATER
_CHANGED = frozenset(map(chr, _RECLASSED | _NOW_LOWER))
_STAND_INS = _RECLASSED | _NOW_LOWER | {ord(stand_in): stand_in for stand_in in _ADDED}  # each also stands for itself
# `repr` escapes these two kinds, so it leaves no stand-in to put back.
_PRINTED = {code: stand_in for code, stand_in in _STAND_INS.items() if stand_in not in (_FORMAT, _UNASSIGNED)}
_ANY_STAND_IN = re.compile(f"[{''.join(_ADDED)}]")
_NEW_ALIASES = (
    *("EM", "ARABIC SMALL HIGH LIGATURE ALEF WITH YEH BARREE", "SUNDANESE LETTER ARCHAIC I", "CUNEIFORM SIGN KALAM"),
    *("BAMUM LETTER PHASE-A MAEMGBIEE", "MENDE KIKAKUI SYLLABLE M172 MBO", "MENDE KIKAKUI SYLLABLE M174 MBOO"),
)


def has_stand_in(character: str) -> bool:
    """Whether Pythons disagree on `character`. In 15.1 no such character has another case."""
    return character in _CHANGED


def with_stand_ins(text: str) -> str:
    """`text`, with a stand-in for each character on which Pythons disagree. For tests of it, and for reading digits."""
    return text if text.isascii() or _CHANGED.isdisjoint(text) else text.translate(_STAND_INS)


def converted(convert: Callable[[str], str], text: str, stand_ins: dict[int, str] = _STAND_INS) -> str:
    """`convert(text)`, for a function that keeps every stand-in and their order, such as `str.title`."""
    if text.isascii() or _CHANGED.isdisjoint(text):
        return convert(text)
    originals = (character for character in text if ord(character) in stand_ins)
    return _ANY_STAND_IN.sub(lambda _: next(originals), convert(text.translate(stand_ins)))


def literal(value: object) -> str:
    """`repr` of a text or other scalar. Python's own escapes the characters that its version does not know."""
    if type(value) is not str or value.isascii() or _CHANGED.isdisjoint(value):
        return repr(value)
    shown = converted(repr, value, _PRINTED)
    return "".join(ascii(each)[1:-1] if _NEW.get(ord(each)) == _UNASSIGNED else each for each in shown)


def category(character: str) -> str:
    """The Unicode category of `character`, as 15.1 has it."""
    return unicodedata.category(_RECLASSED.get(ord(character), character))


def is_new(character: str) -> bool:
    """Whether Python 3.11 does not know `character`."""
    return ord(character) in _NEW


def is_new_in_names(name: str) -> bool:
    """Whether `name` has a character that only Pythons after 3.11 allow in an identifier."""
    return not name.isascii() and any(ord(character) in _NEW or ord(character) in _NOW_IN_NAMES for character in name)


def _is_new_spelling(name: str) -> bool:
    """Whether `name` is one of those made by rule, in a form that Python 3.11 does not look up."""
    capitals = name.upper()
    needs_capitals = capitals.startswith(("HANGUL SYLLABLE ", "CJK UNIFIED IDEOGRAPH-"))
    return (needs_capitals and name != capitals) or capitals.startswith("TANGUT IDEOGRAPH-")


def has_new_escape(source: str) -> bool:
    """Whether `source` has a `\\N{...}` with a name that only Pythons after 3.11 know."""
    for name in filter(None, re.findall(r"\\(?:N\{([^{}]*)\}|.)", source)):
        with suppress(KeyError):
            if name.upper() in _NEW_ALIASES or _is_new_spelling(name) or any(map(is_new, unicodedata.lookup(name))):
                return True
    return False


def _testing(test: Callable[[str], bool]) -> Callable[[str], bool]:
    return lambda text, /: test(text if text.isascii() else with_stand_ins(text))


def _testing_each(test: Callable[[str], bool]) -> Callable[[str], bool]:
    """`test`, which holds of a text only if it holds of its start. Like CPython, it gives up early on a long one."""
    return lambda text, /: test(text) if len(text) <= _START else test(text[:_START]) and test(text)


def _converting(convert: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text, /: convert(text) if text.isascii() else converted(convert, text)


_START = 16  # characters
_CONVERSIONS = "capitalize casefold lower swapcase title upper"
# The str methods whose results depend on the version of Unicode.
METHODS: dict[str, Callable[[str], str | bool]] = {
    **{name: _testing(getattr(str, name)) for name in ("islower", "istitle", "isupper")},
    **{name: _testing_each(_testing(getattr(str, name))) for name in ("isalnum", "isalpha", "isdecimal", "isdigit")},
    **{name: _converting(getattr(str, name)) for name in _CONVERSIONS.split()},
    "isidentifier": _testing_each(lambda text: with_stand_ins(text).translate(_NOW_IN_NAMES).isidentifier()),
    "isnumeric": _testing_each(lambda text: with_stand_ins(text).translate(_NOW_NUMERIC).isnumeric()),
}
