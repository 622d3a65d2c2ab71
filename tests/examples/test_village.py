"""The village: on its own map and on that of Generative Agents, with scripted policies and scripted model replies."""

import csv
import re
import shutil

import pytest

import worldcode
from support.harness import EXAMPLES, ROOT
from support.model_server import ModelServer, plan, step

# The Ville, by Joon Sung Park and others (joonspk-research/generative_agents, Apache-2.0). It is not shipped.
VILLE = ROOT.parent / "shared" / "data" / "ville"


def variation(folder, rows, tiles=EXAMPLES / "village" / "map.txt"):
    """The same world, with other people."""
    folder.mkdir()
    shutil.copy(EXAMPLES / "village" / "world.py", folder)
    with (folder / "personas.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["name", "age", "home", "work", "chatty", "about"], *rows])
    (folder / "scenario.toml").write_text(f"[data]\nmap = '{tiles}'\npersonas = 'personas.csv'\n")
    return worldcode.init(folder, folder / "repo")


def first_hearings(main):
    """Worked out from the events alone: who first told each of the party, and when."""
    heard = {}
    for event in main.events():
        if "party" in event["text"]:
            for name in event["to"]:
                heard.setdefault(name, (event["actor"], event["tick"]))
    heard.pop(main.state()["party"]["host"], None)
    return heard


@pytest.mark.slow
def test_the_news_spreads_only_by_being_heard_and_why_shows_who_told_whom(start):
    main = start("village")
    assert len(main.state()["villagers"]) == 25 and main.state()["map"]["sight"] == 8
    summary = main.run(73)  # into the party, on the evening of the second day
    assert (summary.tick, summary.faults) == (73, 0)
    state, heard = main.state(), first_hearings(main)
    assert {name: (told["by"], told["tick"]) for name, told in state["news"].items() if told["tick"]} == heard
    assert len({teller for teller, _ in heard.values()}) > 3 and len(state["guests"]) > 10
    assert any(villager["thought"] for villager in state["villagers"].values())
    assert {villager["planned_on"] for villager in state["villagers"].values()} == {2}
    writes = main.repository.why("news", "main@26")[1:]
    told = {list(write["new"])[-1]: (write["actor"], write["tick"]) for write in writes}
    assert told == {name: first for name, first in heard.items() if first[1] <= 26} and len(told) > 3


def test_a_silent_host_has_no_guests_and_news_by_other_means_stops_the_run(tmp_path):
    rows = [["Mum", 50, "Alder Cottage", "Mill", 0, "never speaks"]]
    rows += [[name, 30, "Elm Cottage", "Mill", 1, "never stops"] for name in ("Al", "Bo", "Cy")]
    with variation(tmp_path / "quiet", rows) as repo:
        main = repo.branch("main")
        main.run(12)
        assert list(main.state()["news"]) == ["Mum"] and len(main.events()) > 3 and "party" not in main.view("Al")
    world = tmp_path / "quiet" / "world.py"
    world.write_text(world.read_text().replace("words, world.map.near(ctx.actor, EARSHOT))", "words, everyone(world))"))
    with worldcode.init(world.parent, "telepathy") as repo, pytest.raises(worldcode.WorldError, match="only_by_ear"):
        repo.branch("main").run(
            1, actions=[{"tick": 1, "agent": "Mum", "action": "say", "args": {"to": "Al", "words": "A party!"}}]
        )


def scripted_reply(request):
    if request.form == "reflection":
        return {"text": "People here love a party.", "evidence": request.memories[:1], "importance": 5}
    if request.tick > 1:
        invites = request.agent == "Ann" and request.tick == 9
        return plan(*[step("say", to="Cy", words="Come to my party!")] * invites, step("carry_on", 8))
    return plan(step("plan_day", stops=[{"hour": 8, "place": "mill"}]), step("carry_on", 8))


def test_model_agents_walk_without_calls_wake_when_spoken_to_and_reflect(tmp_path):
    homes = {"Ann": "Alder", "Bo": "Fern", "Cy": "Juniper"}
    rows = [[name, 30, f"{home} Cottage", "Mill", 0.5, "is scripted"] for name, home in homes.items()]
    variation(tmp_path / "few", rows).close()
    with (tmp_path / "few" / "scenario.toml").open("a") as file:
        file.write("[[minds]]\nmemory.reflect_after = 14\n")
    server = ModelServer(scripted_reply)
    try:
        with worldcode.init(tmp_path / "few", "played") as repo:
            main = repo.branch("main")
            summary = main.run(11, model="scripted", base_url=server.url)
            assert (summary.refused, summary.faults, summary.invalid) == (0, 0, 0)
            assert {main.view(name)["place"] for name in homes} == {"Mill"}
            assert first_hearings(main) == {"Bo": ("Ann", 9), "Cy": ("Ann", 9)}
            assert "reflection" in {memory["kind"] for memory in main.memories("Cy")}
    finally:
        server.stop()
    plans = [request for request in server.requests if request.form == "plan"]
    ticks = {name: [request.tick for request in plans if request.agent == name] for name in homes}
    assert ticks == {"Ann": [1, 9], "Bo": [1, 9], "Cy": [1, 9, 10]}  # Bo only overheard
    knowing = {(request.agent, request.tick) for request in plans if re.search("party", request.prompt)}
    assert knowing == {("Ann", 1), ("Ann", 9), ("Cy", 10)}


def test_it_passes_the_gate():
    report = worldcode.check("village", effort=0.02)
    assert report["ok"], report


@pytest.mark.skipif(not VILLE.is_dir(), reason="the Generative Agents map is not in ../shared/data/ville")
def test_the_same_world_runs_on_the_map_of_generative_agents(tmp_path):
    lines = (VILLE / "special_blocks" / "sector_blocks.csv").read_text().splitlines()
    sectors = [line.split(",")[2].strip() for line in lines]
    rows = [[f"v{at}", 30, sectors[at % 19], sectors[6 + at % 6], 0.9, "is scripted"] for at in range(25)]
    with variation(tmp_path / "ville", rows, VILLE) as repo:
        main = repo.branch("main")
        tiles = main.state()["map"]
        assert (len(tiles["rows"][0]), len(tiles["rows"])) == (140, 100)
        assert "".join(tiles["rows"]).count("#") == 2064
        assert len({name.partition(":")[0] for name in tiles["areas"].values()}) == 19
        assert sum(":" in name for name in tiles["areas"].values()) == 63
        summary = main.run(12)
        assert (summary.tick, summary.faults) == (12, 0)
        assert not [event for event in main.events() if "no way" in event["text"]]
        tiles = main.state()["map"]
        points = {name: tuple(map(int, site.split(","))) for name, site in tiles["sites"].items()}
        places = [tiles["areas"].get(tiles["rows"][y][x], "").partition(":")[0] for x, y in points.values()]
        assert all(place == row[3] or row[0] in tiles["routes"] for place, row in zip(places, rows, strict=True))
        assert len(tiles["routes"]) < 5 and first_hearings(main).keys() == main.state()["news"].keys() - {"v0"}
