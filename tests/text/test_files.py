"""Files as people save them give the clean file's result, or a message that names the cause."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

import worldcode
from support.harness import PRELUDE
from worldcode.text.files import decode, read_text, tidy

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
    "UTF-32 with no BOM": lambda text: text.encode("utf-32-le"),
    "Windows-1252": lambda text: text.encode("cp1252"),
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


@pytest.mark.parametrize(
    "data",
    [
        "name\n Иван Петров \n".encode("cp1251"),
        "name\n名前,年齢\n田中,3\n".encode("shift_jis"),
        "name\n键肯次尘,3\n".encode("gbk"),
        "Zoë\n".encode() + "José\n".encode("cp1252"),
    ],
)
def test_another_encoding_is_refused_with_its_line(data):
    Path("world.py").write_bytes(data)
    with pytest.raises(worldcode.UsageError, match=r"world\.py:2: this is not UTF-8"):
        worldcode.init("world.py")


def test_valid_utf8_is_never_read_as_anything_else():
    draw = random.Random(0)
    ranges = [(1, 32), (32, 127), (128, 0x800), (0x800, 0xD800), (0xE000, 0x110000)]
    texts = ["\x1b[31mé\x1b[0m\n", "abc\0", "Ã©", "# coding: cp1252\né", "+/v8 a", "#.é.#", ""]
    texts += ["".join(chr(draw.randrange(*draw.choice(ranges))) for _ in range(n % 7)) for n in range(300)]
    assert [decode(text.encode(), "it") for text in texts] == list(map(tidy, texts))


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-be"])
def test_wide_text_needs_no_byte_order_mark(encoding):
    for text in ("seed = 1\n", "#####\n#.é.#\n", "Привет мир\n", "名前,年齢\n田中,3\n"):
        assert decode(text.encode(encoding), "it") == text


def test_help_does_not_load_the_decoder():
    command = [sys.executable, "-X", "importtime", "-m", "worldcode", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "typer" in imported and "charset_normalizer" not in imported
