"""A patch cannot pass unseen with text that a reviewer cannot see."""

import pytest

from worldcode.gate.cautions import invisible_text
from worldcode.patches.revisions import Revision


def resting(words):
    return f'@action\ndef rest(world, ctx):\n    """Rest.{words}"""\n    ctx.emit("rested")\n'


def test_it_waits_for_a_person_even_under_auto(shop):
    main = shop('approval = "auto"')
    hidden = main.propose(resting("\U000e0041\u3164\ufe01\u3164"))
    reason = "it has characters that cannot be seen: U+E0041, U+3164, U+FE01"
    assert (hidden.status, hidden.waits) == ("pending", {"invisible": reason})
    assert main.propose(resting(" \u2764\ufe0f \\u200b")).status == "committed"


@pytest.mark.parametrize(
    ("revision", "waits"),
    [
        (Revision("A = 1  # \u200b\nB = 2\n"), False),  # the line was there before
        (Revision("A = 1  # \u200b\nB = 2  # \u202e\n"), True),
        (Revision("A = 1  # \u200b\n", migration="def move(world, old):\n    world.note = '\ue000'"), True),
    ],
)
def test_only_what_the_patch_brings_counts(revision, waits):
    assert ("invisible" in invisible_text("A = 1  # \u200b\n", revision)) == waits
