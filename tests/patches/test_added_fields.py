"""Two open proposals may each add a field to the same Record, as two promotions do."""

import pytest

from worldcode.patches.forms import Unappliable
from worldcode.patches.revisions import Revision, transplant

BASE = "class World(Record):\n    a: int = 0\n\n    def twice(self):\n        return 2\n"


def adding(line):
    return BASE.replace("= 0\n", f"= 0\n    {line}\n")


def test_an_added_field_joins_the_class_as_it_now_is():
    head = adding("b: int = 1  # theirs").replace("return 2", "return 3")
    merged = transplant(BASE, Revision(adding("c: int = 2  # ours")), head)
    assert merged == head.replace("theirs\n", "theirs\n    c: int = 2  # ours\n")


@pytest.mark.parametrize(
    "ours",
    [
        adding("b: str = ''"),
        adding("c: int = 2").replace("a: int = 0", "a: int = 5"),
        adding("c: int = 2").replace("return 2", "return 4"),
        adding("c: int = 2").replace("(Record)", "(Other)"),
        adding("c: int = 2; d: int = 3"),
    ],
)
def test_anything_more_is_a_conflict(ours):
    with pytest.raises(Unappliable) as refusal:
        transplant(BASE, Revision(ours), adding("b: int = 1"))
    assert refusal.value.problems[0].kind == "conflict"
