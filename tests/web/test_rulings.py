"""Attempts that wait, past rulings, and facts."""

import html
import re

import pytest
from playwright.sync_api import expect

import worldcode
from support.attempts import one_a_tick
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
        ("writes", {"statements": "\n"}, "this verdict needs a statement"),
        ("chance", {"outcomes": [{"odds": "1", "text": "yes"}, {"names": [""]}]}, "needs two outcomes"),
        ("chance", {"outcomes": [{"odds": "1", "text": "yes"}, {"text": "no"}]}, "outcome 2 needs its odds"),
        ("deny", {"listeners": ["ben"]}, "needs an audience and words"),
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
    assert "has a ruling already" in rule("ada", "deny").text
    client.site.read_only = True
    for path in ("/review/lists", "/history/trouble", "/rulings/record", f"/attempt?id={ids['ben']}"):
        shown = client.get(path).text
        assert "so be it" in shown and "Change or withdraw" not in shown and "Rule on" not in shown
    client.site.read_only = False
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


def check_statements_and_chance(page, branch, press):
    """Rule on the attempt that waits by statements, then by chance, and open each ruling again."""
    address = page.url.partition("/attempt")[0] + f"/attempt?branch={branch.name}&id={branch.waiting()[0]['id']}"
    failure, warm = page.locator("#ruling .failure"), 'world.guests["ada"].warm += 1'
    page.goto(address)
    expect(page.locator("#writable")).to_contain_text(re.compile(r'world\.guests\["cy"\]\.warm = \d+'))
    page.get_by_label("Change the world").check()
    statements = page.locator("[name=statements]")
    statements.fill(f"{warm}\nworld.guests['ben'].coins = 0")
    page.locator("[name=text]").fill("the floor clears")
    page.locator("[name='listeners[]']").fill("everyone")
    page.locator("[name='tellings[]']").fill("music")
    press("Give the ruling")
    expect(failure.locator(".problem")).to_contain_text(re.compile(r":2\s*world.guests\['ben'\]"))
    statements.fill(warm)
    press("Give the ruling")
    expect(page.locator("#trouble .given")).to_contain_text("To everyone else: music")

    page.goto(address)
    expect(statements).to_have_value(warm)
    page.get_by_label("Leave to chance").check()
    press("Add another outcome")
    outcomes = page.locator(".chance")
    for outcome, odds, text in zip(outcomes.all(), ("1/3", "1", "60%"), ("a reel", "never", "a fall"), strict=True):
        outcome.get_by_label("Odds", exact=True).fill(odds)
        outcome.get_by_label("What then happens").fill(text)
    outcomes.nth(1).get_by_text("Remove this outcome").click()
    outcomes.first.get_by_label("Statements").fill(warm)
    outcomes.last.locator("summary").click()
    for name, text in (("acts", "pay ben 1"), ("listeners[]", "cy"), ("tellings[]", "a thud"), ("to", "everyone")):
        outcomes.last.locator(f"[name='outcomes.{name}']").fill(text)
    press("Change the ruling")
    expect(failure).to_contain_text("add up to 93.3333%")
    outcomes.last.get_by_label("Odds", exact=True).fill("rest")
    press("Change the ruling")
    expect(page.locator("#trouble .given")).to_contain_text(re.compile("33.3%.*roll when the tick runs", re.DOTALL))
    (before,) = branch.given_rulings()

    page.goto(address)
    expect(outcomes.last.get_by_label("Actions, one a line")).to_have_value("pay ben 1")
    press("Change the ruling")
    expect(page.locator("#trouble .given")).to_be_visible()
    assert branch.given_rulings()[0] | {"time": ""} == before | {"time": ""}


@pytest.mark.slow
def test_an_umpire_rules_corrects_and_looks_back(tavern, serve, page):
    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def set_fact(name, value):
        page.get_by_label("Set facts").check()
        for field, text in (("names[]", name), ("values[]", value), ("descriptions[]", "as it says")):
            page.locator(f"[name='{field}']").fill(text)
        page.locator("[name=text]").fill("so it goes")

    failure = page.locator("#ruling .failure")
    again = tavern.fork("again")
    page.goto(serve(tavern.repository.location).replace("/?", "/history?branch=again&"))
    press("Step")
    expect(page.locator("#trouble")).to_contain_text("tick 17 waits for your ruling on 3 attempts")
    page.get_by_text("Rule on them").click()
    expect(page.get_by_label("Meaning").last).to_be_hidden()
    expect(page.locator(".known-facts", has_text="Pruned facts")).to_contain_text(re.compile(r"dirge = 1\s+number"))
    set_fact("casualties", "3")
    page.get_by_label("fire_lit").check()
    press("Give the ruling")
    expect(page.locator(".given")).to_contain_text("casualties = 3 for everyone")
    set_fact("casualties", "heavy")
    press("Give the ruling")
    expect(failure).to_contain_text(re.compile("(?=.*ada).*cannot become"))
    page.get_by_label("Propose a patch").check()
    page.locator("[name=patch]").fill("TOLL = 1\nFEE = (")
    press("Give the ruling")
    expect(failure).to_contain_text(re.compile(r"never closed.*patch:2\s*FEE = \(", re.DOTALL))
    expect(page.locator("[name=patch]")).to_have_value("TOLL = 1\nFEE = (")

    page.go_back()
    expect(page.locator("#given")).to_contain_text(re.compile("casualties = 3.*rests on fire_lit", re.DOTALL))
    press("Withdraw the ruling")
    expect(page.locator("#withdrawn")).to_be_visible()
    expect(page.get_by_label("Value").last).to_have_value("3")
    press("Give the ruling")
    expect(page.locator("h1")).to_contain_text("ben")
    again.rule("ben", "a secret", facts=[{"name": "plot", "value": "5", "description": "hidden", "audience": []}])
    page.reload()
    secret = again.given_rulings()[1]["facts"]
    press("Change the ruling")
    expect(page.locator("h1")).to_contain_text("cy")
    assert again.given_rulings()[1]["facts"] == secret
    again.rule("cy", "a jig? \U0001f469\u200d\U0001f3a4", acts=["pay ben 1"], reads="jig", to="ben", topic="song")
    before = again.given_rulings()[-1]
    for section in ("Rulings", "Review"):
        page.get_by_role("link", name=section).first.click()
        expect(page.locator(".given")).to_contain_text("has its ruling. Run or step to go on.")
    page.get_by_text("Change or withdraw").last.click()
    expect(page.locator("[name=acts]")).to_have_value("pay ben 1")
    press("Add another fact")
    for field, text in (("names[]", "dirge"), ("values[]", "5")):
        page.locator(f"[name='{field}']").nth(1).fill(text)
    press("Change the ruling")
    expect(page.locator("#trouble .given")).to_contain_text("dirge = 5 for ada")  # it keeps its audience
    after = again.given_rulings()[-1]
    assert {key for key in after if after[key] != before[key]} - {"time"} == {"facts"}
    press("Step")
    expect(page.locator("#rulings")).to_contain_text("dirge = 5 for ada")
    expect(page.locator(".given")).to_have_count(0)
    page.go_back()
    expect(page.locator("main")).to_contain_text("Tick 17 on again has run with this ruling")

    with pytest.raises(worldcode.Paused):
        again.run(1, actions=one_a_tick("please dance", first=18))
    check_statements_and_chance(page, again, press)
    with pytest.raises(worldcode.Paused, match="has a ruling for ada, who makes no such attempt"):
        again.run(1, others="idle")
    page.get_by_role("link", name="History", exact=True).click()
    press("Step")  # without the actions that made the attempt
    expect(page.locator("#rulings")).to_contain_text(re.compile(r"To cy: a thud.*The dice rolled 0\.\d{4}", re.DOTALL))
    expect(page.locator("#rulings .is-rolled")).to_contain_text(again.rulings()[-1]["text"])  # the tick has now run
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_enabled()

    again.run(160, actions=one_a_tick(*["sing reel"] * 159, "jig", first=19))
    page.get_by_role("link", name="Rulings", exact=True).click()
    jig, reel = (page.locator(".facts > li", has_text=name) for name in ("jig =", "reel ="))
    expect(reel).to_contain_text("set by 159 rulings")
    assert reel.locator(".write").get_attribute("d").count("M") == 159
    expect(jig).to_contain_text("read on 3 ticks")
    press("jig")
    expect(page.locator("#rulings .ruling")).to_have_count(4)  # and not the attempt that only says the word
    expect(page.locator("#rulings .audience")).to_have_text(["for ada"] * 4)
