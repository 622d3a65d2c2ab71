from pathlib import Path

import pytest

import worldcode
from worldcode.scenario import scenario_file

DESIGNED = """
world = "world.py"
seed = 7

[params]
residents = 12

[models.town]
name = "some-model"

[[minds]]
agents = "r[0-2]"
model = "town"
may_propose = true

[[minds]]
policy = "get_by"

[patches]
approval = "human"
"""


def read(text):
    Path("s.toml").write_text(text, encoding="utf-8")
    return scenario_file.read(Path("s.toml"))


def test_every_table_is_read():
    scenario = read(DESIGNED)
    assert (scenario.seed, scenario.params, scenario.models["town"].name) == (7, {"residents": 12}, "some-model")
    assert scenario.policies() == [("r[0-2]", None), ("*", "get_by")]


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("seed", "sead", "s.toml:3: sead: there is no such key; did you mean seed?"),
        ("seed", "SEED", "did you mean seed?"),
        ("[params]", "[parameters]", "s.toml:5: parameters: there is no such key; did you mean params?"),
        ("name =", "nmae =", "s.toml:9: models.town.nmae: there is no such key; did you mean name?"),
        ("may_propose", "may-propose", "did you mean may_propose?"),
        ("policy =", "clas =", "s.toml:17: minds.1.clas: there is no such key; did you mean class?"),
        ("policy =", "agents = 3\npolicy =", "s.toml:17: minds.1.agents"),
        ("approval", "aproval", "did you mean approval?"),
        ('"human"', '"humans"', "s.toml:20: patches.approval: Input should be 'human', 'auto'"),
        ('model = "town"', 'model = "towm"', "did you mean town?"),
        ("may_propose = true", 'policy = "x"', "only one of model, policy, class and person"),
        ("[patches]", "[limits]\naction_fule = 1\n[patches]", "did you mean action_fuel?"),
        ("[models.town]", "[models]", "models.name: this must be a table"),
        ("may_propose = true", 'simulate = "learned"\nbelief_source = "x"', "no such key; did you mean belief?"),
        ("[patches]", '[game_master]\nsimulate = "model"\n[patches]', "game_master: makes no plans"),
        ("[patches]", '[game_master]\nsimulate = "learned"\nbelief = "b.py"\n[patches]', "makes no plans"),
        ("seed = 7", 'seed = "7"', "s.toml:3: seed: "),
        ("seed = 7", "seed = ", "line 3"),
        ("seed = 7", "seed =\xa07", "the character there is '\\xa0'"),
        ("= 12", "= 2020-01-01", "holds a date"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_a_suggestion(right, wrong, words):
    with pytest.raises(worldcode.UsageError) as caught:
        read(DESIGNED.replace(right, wrong, 1))
    assert words in str(caught.value)


@pytest.mark.parametrize("line", ['api_key = "hunter2"', 'base_url = "http://me:hunter2@127.0.0.1/v1"'])
def test_a_key_is_neither_taken_nor_repeated(line):
    with pytest.raises(worldcode.UsageError, match="api_key_env") as caught:
        read(f'[models.m]\nname = "m"\n{line}')
    assert "hunter2" not in str(caught.value)


def test_options_override_the_file(start):
    main = start("market", "seed = 3\n[params]\nresidents = 2", seed=4, params={"residents": 3})
    assert main.repository.show()["inputs"] == [{"kind": "setup", "seed": 4, "params": {"residents": 3}}]


@pytest.mark.parametrize(
    ("text", "words"),
    [("[params]\nresidnets = 2", "residents"), ('[[minds]]\npolicy = "getby"', "get_by"), ('world = "w.py"', "w.py")],
)
def test_what_the_world_lacks_stops_init_and_check(start, tmp_path, text, words):
    with pytest.raises(worldcode.UsageError, match=words):
        start("market", text)
    assert not list(tmp_path.glob("*/repo.worldcode"))
    try:
        report = worldcode.check(tmp_path / "world-0", effort=0.05)
    except worldcode.UsageError as error:
        assert words in str(error)
    else:
        assert not report["ok"] and words in str(report)
