"""The one definition of the characters that a reader cannot see: for the gate, terminal, pages and prompts.

A character is invisible if Unicode 15.1 makes it a control, format, surrogate, private-use, unassigned or separator
character, or says that it is drawn as nothing. The exceptions are the space, tab and line feed, and a few characters in
the places where ordinary writing needs them. The answer is the same on every supported Python.
"""

import re
from collections.abc import Callable
from functools import lru_cache

from worldcode_vm.characters import category

_CATEGORIES = frozenset({"Cc", "Cf", "Cn", "Co", "Cs", "Zl", "Zp", "Zs"})
# The letters and marks that are Default_Ignorable_Code_Point (fillers and variation selectors), then the blank symbols.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef"
    "\u2800\ufffc\U00016fe4\U0001d159]"
)

_EMOJI = (
    "[\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u21aa\u231a-\u23ff\u24c2\u25aa-\u27bf\u2934\u2935\u2b05-\u2b55"
    "\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
)
_JOINING = "[\u0620-\u0dff\u1000-\u109f\u1780-\u17ff\u1820-\u18aa]"  # Arabic to Sinhala, Myanmar, Khmer and Mongolian
_IDEOGRAPH = "[\u3400-\u9fff\U00020000-\U000323af]"
_FLAGS = "|".join("".join(chr(0xE0000 + ord(letter)) for letter in code) for code in ("gbeng", "gbsct", "gbwls"))
# Each allows one character, or one fixed sequence, after something that is seen. So a run of them is always spelt out.
_NEEDED = re.compile(
    f"(?<={_EMOJI})(?:\ufe0f?\u200d(?={_EMOJI})|[\ufe0e\ufe0f])"  # an emoji's style, and emoji joined into one
    "|(?<=[0-9#*])\ufe0f(?=\u20e3)"  # a keycap
    f"|(?<=\U0001f3f4)(?:{_FLAGS})\U000e007f"  # the flags of England, Scotland and Wales
    f"|(?<={_JOINING})[\u200c\u200d]"
    "|(?<=[\u1820-\u18aa])[\u180b-\u180f]"  # a Mongolian letter's form
    f"|(?<={_IDEOGRAPH})[\ufe00-\ufe02\U000e0100-\U000e0107]"  # an ideograph's form, as in Japanese names
    r"|(?<=\S)[\xa0\u2007\u2009\u202f\u3000](?=\S)"  # a gap that shows, as in 10 000
    r"|(?<!\u3000)\u3000{1,2}(?=[\u3001-\u9fff])"  # the indent of a Chinese or Japanese paragraph
)
_NOT_PLAIN = re.compile(r"[^\t\n -~]")


@lru_cache(maxsize=16_384)
def is_invisible(character: str) -> bool:
    """Whether `character` cannot be seen when it stands alone."""
    return character not in " \t\n" and (category(character) in _CATEGORIES or bool(_BLANK.match(character)))


def positions(text: str) -> list[int]:
    """Where `text` has invisible characters that its ordinary writing does not account for."""
    if not _NOT_PLAIN.search(text) or not (suspects := set(filter(is_invisible, set(text)))):
        return []
    needed = {
        index
        for match in _NEEDED.finditer(text)
        if match.start() == 0 or text[match.start() - 1] not in suspects
        for index in range(*match.span())
    }
    return [index for index, character in enumerate(text) if character in suspects and index not in needed]


def escape(character: str) -> str:
    """As Python writes it in a string, such as `\\u200b`."""
    return character.encode("unicode_escape").decode()


def printable(text: str, spell: Callable[[str], str] = escape) -> str:
    """`text` with its invisible characters spelt out."""
    hidden = positions(text)
    if not hidden:
        return text
    characters = list(text)
    for index in hidden:
        characters[index] = spell(text[index])
    return "".join(characters)
