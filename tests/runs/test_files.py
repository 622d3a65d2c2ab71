"""Files as people save them give the clean file's result, or a message that names the cause."""

import json
from pathlib import Path

import pytest

import worldcode
from harness import PRELUDE
from worldcode.runs import scripts
from worldcode.wire.files import read_text

WORLD = f"""{PRELUDE}
PRIX = 1

class World(Record):
    café: dict[str, int] = {{}}

@setup
def ouvrir(world, ctx, nom: str = ""):
    world.café[nom] = 0

@agents
def clients(world):
    return list(world.café)

@action
def goûter(world, ctx):
    world.café[ctx.actor] += PRIX
"""
SCENARIO = 'world = "mon café.py"\n[params]\nnom = "Zoë"\n[patches]\neffort = 0.05\n'
ACTION = {"tick": 1, "agent": "Zoë", "action": "goûter"}
ACTIONS = json.dumps(ACTION, ensure_ascii=False) + "\n"
PATCH = "@action\ndef goûter(world, ctx):\n    world.café[ctx.actor] += 2 * PRIX\n"
SAVED = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "Notepad's Unicode": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no BOM": lambda text: text.encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "no last line break": lambda text: text.rstrip().encode(),
    "blank last lines": lambda text: f"{text}\n \n\t\n".encode(),
}


def play(folder, save, patch=PATCH):
    folder.mkdir()
    for name, text in {"mon café.py": WORLD, "scenario.toml": SCENARIO, "actions": ACTIONS, "patch": patch}.items():
        (folder / name).write_bytes(save(text))
    with worldcode.init(folder, folder / "dépôt") as repo:
        side = repo.branch().fork("été", patch=folder / "patch")
        side.run(1, actions=folder / "actions")
        assert side.state() == {"café": {"Zoë": 2}}
        return side.commit


@pytest.mark.parametrize("way", SAVED)
def test_each_way_of_saving_reads_as_the_same_text(tmp_path, way):
    for text in (WORLD, SCENARIO, ACTIONS, PATCH):
        (tmp_path / "file").write_bytes(SAVED[way](text))
        assert read_text(tmp_path / "file") == text


def test_every_kind_of_file_is_read_that_way(tmp_path):
    assert play(tmp_path / "clean", str.encode) == play(tmp_path / "Windows é", SAVED["Notepad's Unicode"])


def test_tabs_blank_lines_and_a_markdown_fence(tmp_path):
    def loosely(text):
        return ("\n" + text.replace("    ", "\t").replace("\n", "\n\n")).encode()

    play(tmp_path / "loose", loosely, f"Here it is:\n```python\n{PATCH}```\nEnjoy!")


def test_another_encoding_is_named_with_its_line():
    Path("world.py").write_bytes(WORLD.encode("cp1252"))
    with pytest.raises(worldcode.UsageError, match=r"world\.py:5: this is not UTF-8"):
        worldcode.init("world.py")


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
