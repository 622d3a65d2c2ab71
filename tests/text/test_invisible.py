"""Characters that a reader cannot see have one definition, and every face uses it."""

import csv
import io
import json
import unicodedata

import pytest

from worldcode.history import export
from worldcode.report import page
from worldcode.text.invisible import escape, is_invisible, printable
from worldcode.text.quotes import quoted
from worldcode.web.renderer import templates

# Controls, format characters, tags, selectors, fillers, blanks, private use, unassigned, separators and a surrogate.
INVISIBLE = (
    "\x00\r\x1b\x85\xad\u061c\u200b\u200c\u200d\u202e\u2064\ufeff\ufff9\U00013439\U000e0041\ufe01\ufe0f\U000e0100\u034f"
    "\u115f\u17b4\u180b\u3164\uffa0\u2800\ue000\U000f0000\u0378\U000e0fff\uffff\u2028\u2029\u200a\u2003\ud800"
)
ENGLAND = "\U0001f3f4\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f"
ORDINARY = [
    "na\xefve cafe\u0301\n\t\u05e9\u05dc\u05d5\u05dd \u6771\u4eac \ud55c\uae00",
    "\U0001f468\u200d\U0001f469\u200d\U0001f467 \U0001f469\U0001f3fd\u200d\u2695\ufe0f",
    "\U0001f3f3\ufe0f\u200d\U0001f308",
    f"\u2764\ufe0f 1\ufe0f\u20e3 {ENGLAND} \U0001fa77",
    "\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645 \u0915\u094d\u200d\u0937",  # Persian and Hindi
    "\u3000\u3000\u845b\U000e0100\u57ce\u3000\u5e02",
    "10\xa0000\u202f\u20ac in New\xa0York",
]


@pytest.mark.parametrize("character", INVISIBLE, ids=ascii)
def test_every_face_spells_it_out(character):
    text, spelt = f"a{character}b", f"a{escape(character)}b"
    assert character not in spelt
    assert printable(text) == templates.from_string("{{ text }}").render(text=text) == page._legible(text) == spelt
    assert quoted(text).isascii() and json.loads(quoted(text)) == text


@pytest.mark.parametrize("text", ORDINARY, ids=ascii)
def test_ordinary_writing_stays_as_it_is(text):
    assert printable(text) == text
    assert quoted(text) == json.dumps(text, ensure_ascii=False)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\u2764\ufe0f\ufe0f\ufe01", "\u2764\ufe0f\\ufe0f\\ufe01"),
        ("\u06cc\u200c\u200c\u200d", "\u06cc\u200c\\u200c\\u200d"),
        ("\U0001f3f4\U000e0068\U000e007f", "\U0001f3f4\\U000e0068\\U000e007f"),
        (ENGLAND + "\U000e0041", ENGLAND + "\\U000e0041"),
        ("\u845b\U000e0100\U000e0101", "\u845b\U000e0100\\U000e0101"),
        ("ada\xa0", "ada\\xa0"),
        ("\u180b\u180b", "\\u180b\\u180b"),
    ],
    ids=ascii,
)
def test_ordinary_writing_gives_no_cover(text, shown):
    assert printable(text) == printable(shown) == shown


def test_the_definition_follows_the_categories():
    for character in map(chr, range(0x2F00)):
        category = unicodedata.category(character)
        if category[0] in "CZ" and category != "Cn":
            assert is_invisible(character) == (character not in " \t\n"), ascii(character)
        elif category[0] in "NP" or category in ("Lu", "Ll"):
            assert not is_invisible(character), ascii(character)


def test_an_export_keeps_them():
    text = "a\u200b\u202e\U000e0041\ue000\u3164\xa0"
    row = {"tick": 1, "kind": "note", "agent": text, "text": text}
    [read] = csv.DictReader(io.StringIO(export.render("flags", [row], "csv")))
    assert read["agent"] == read["text"] == text
    assert json.loads(export.render("flags", [row], "jsonl")) == row
