"""A file of actions may be laid out in several ways, and a bad action is named with its line."""

import json
from pathlib import Path

import pytest

import worldcode
from worldcode.scenario import scripts

ACTION = {"tick": 1, "agent": "Zoë", "action": "goûter"}
ACTIONS = json.dumps(ACTION, ensure_ascii=False) + "\n"


@pytest.mark.parametrize("text", [json.dumps(ACTION, indent=2), json.dumps([ACTION], indent=2), f"\n\t{ACTIONS}\n"])
def test_actions_may_be_laid_out_in_other_ways(text):
    Path("actions").write_text(text, encoding="utf-8")
    assert scripts.by_tick("actions") == scripts.by_tick([ACTION])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"tick": 0, "agent": "a", "action": "b"}', "tick"),
        ('{"tick": "1", "agent": "a", "action": "b"}', "tick"),
        ('{"tick": 1, "agnet": "a", "action": "b"}', "agnet: there is no such key"),
        ('{"tick": 1, "tick": 2, "agent": "a", "action": "b"}', "given twice"),
        ('{"tick": 1, "agent": "a", "action": "b", "args": {"x": NaN}}', "finite"),
        ("{'tick': 1}", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        (f"[{json.dumps(ACTION)},", "list is not closed"),
        (f"[{json.dumps(ACTION)}, 5]", "item 2"),
        ('{"tick": 1, "agent": "a", "action": "b", "args": {"x": ' + "[" * 300 + "]" * 300 + "}}", "levels deep"),
        ("7", "must be an object"),
    ],
    ids=range(11),
)
def test_a_bad_action_is_named_with_its_line(line, words):
    Path("actions").write_text(f"{ACTIONS}\n{line}\n", encoding="utf-8")
    with pytest.raises(worldcode.UsageError, match=f"actions:3: .*{words}"):
        scripts.by_tick("actions")
