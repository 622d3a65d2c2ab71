"""Attempts that wait, past rulings, and facts."""

import html

from worldcode.gamemaster.facts import by_last_use, lifetimes
from worldcode.gamemaster.recent_rulings import RecentRulings


def test_each_verdict_is_given_from_the_form(tavern, visit):
    client, ids = visit(tavern.repository.location), {attempt["agent"]: attempt["id"] for attempt in tavern.waiting()}
    assert all(f"please, says {agent}" in client.get("/").text for agent in ids)
    assert "pay(to: Agent" in client.get("/attempt", params={"id": ids["ada"]}).text

    def rule(agent, verdict, **fields):
        return client.post(
            "/attempt/rule", json={"branch": "main", "id": ids[agent], "verdict": verdict, "text": "so be it", **fields}
        )

    for verdict, fields, message in (
        ("actions", {"acts": " \n"}, "this verdict needs an action"),
        ("facts", {"names": [""], "values": [" "]}, "this verdict needs a fact"),
        ("facts", {"names": ["mood"]}, "each fact needs a name and a value"),
        ("patch", {"acts": "pay ben 1"}, "this verdict needs a patch"),
        ("deny", {"perceived": "some"}, "nobody else is named"),
        ("maybe", {}, "verdict: input should be"),
        ("actions", {"acts": "pay ben 99"}, "not enough coins"),
    ):
        assert message in rule("ada", verdict, **fields).text
    assert len(tavern.waiting()) == 3

    facts = {"names": ["jig", "dirge", "word"], "values": ["9", "2", '"1"'], "descriptions": ["", "", "a password"]}
    given = rule(
        "ada", "actions", acts="pay cy 1\r\n", **facts, audiences=["", "everyone", "ben\ncy"], perceived="some", to="cy"
    )
    assert given.json()["location"].startswith("/attempt?")
    assert "waiting attempts go by" in rule("ada", "deny").text
    rule("ben", "deny", acts="pay cy 1", patch="LEFT_OVER = 1")
    assert rule("cy", "patch", patch="TOLL = 1", perceived="everyone").json() == {"location": "/history?branch=main"}

    tavern.run(1)
    made = {row["agent"]: (row["verdict"], row["by"], row["to"]) for row in tavern.rulings() if row["tick"] == 17}
    assert made == {
        "ada": ("actions", "person", ["ada", "cy"]),
        "ben": ("deny", "person", ["ben"]),
        "cy": ("patch", "person", None),
    }
    known = {fact["name"]: (fact["value"], fact["audience"]) for fact in by_last_use(tavern.state())}
    assert [known[name] for name in facts["names"]] == [(9, ["ada"]), (2, None), ("1", ["ben", "cy"])]
    page = html.unescape(client.get("/history/moment").text)
    assert page.count(">by person<") == 3 and 'pay(to="cy", coins=1)' in page and tavern.proposals()[0].id in page
    assert ">by person<" in client.get("/history/why", params={"why": '["guests","cy","coins"]'}).text


def test_any_stretch_of_ticks_has_the_lifetimes_and_rulings_of_the_whole_history(tavern):
    repository, recent = tavern.repository, RecentRulings(tavern.repository._store)
    assert max(len(fact["lifetimes"]) for fact in tavern.facts()) == 3
    for tick in range(tavern.tick + 1):
        ref = f"main@{tick}"
        facts, rulings = repository.facts(ref), repository.rulings(ref)
        for back in range(1, tick + 2):
            stretch = recent.before(repository.resolve(ref), back)
            since = max(0, tick - back)
            assert stretch.since == since and stretch.rulings[::-1] == [row for row in rulings if row["tick"] >= since]
            for fact in facts:
                spans = [[max(first, since), end] for first, end in fact["lifetimes"] if end is None or end >= since]
                assert lifetimes(fact, stretch.status_changes.get(fact["name"], []), stretch.since) == spans, (
                    tick,
                    back,
                    fact["name"],
                )


def test_facts_are_drawn_along_the_ticks_and_can_be_searched(tavern, visit):
    client = visit(tavern.repository.location)
    page = client.get("/rulings/record", params={"find": "DIRGE"}).text
    assert 'class="life" x1="18.75%" x2="50.0%"' in page and "1 in ticks 0 to 16" in page and "fire_lit" not in page
    assert "Look further back" not in page and "Look further back" in client.get("/rulings/record?back=3").text
