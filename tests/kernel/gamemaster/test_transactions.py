"""The kernel's part, under a scripted game master."""

import pytest

from support.attempts import TIP, attempt, by_name, coins, one_a_tick

UNFIT = "the game master's ruling could not be applied"
PAY = 'act("pay", to="ben", coins=1)'
GOOD = 'fact("door", "open", "the door")'
# Each ruling begins with something sound, which must not last.
FLAWED = {
    f"acts=[{PAY}, {PAY}]": "only one main action",
    f'acts=[{PAY}, act("attempt", text="0")]': "there is no action 'attempt'",
    f'acts=act("pay", to="ben", coins=99), facts={GOOD}': "not enough coins",
    'acts=act("pay", to="spy", coins=1)': "there is no 'spy'",
    f'acts={PAY}, facts=[{GOOD}, fact("roof", False, "the roof")]': "the invariant the_roof_stays_on",
    f'acts={PAY}, facts=[{GOOD}, fact("guests", 1, "a field")]': "guests is a field",
    f'facts=[{GOOD}, fact("door", 1)]': "is a text, and cannot become a number",
    f'facts=[{GOOD}, fact("lamp", 1)]': "needs a description",
    f'facts=[{GOOD}, fact("Lamp!", 1, "a lamp")]': "small letters",
    f'facts=[{GOOD}, fact("lamp", "x" * 301, "a lamp")]': "at most 300",
    f'facts=[{GOOD}, fact("lamp", 1, "a lamp", "zed")]': "'zed', who is no agent",
    f'facts=[{GOOD}, fact("a", 1, "a"), fact("b", 1, "b")]': "already 2 facts",
    f'facts=[{GOOD}, fact("sign", 1, "a sign", "ada")]': "the view of ben",
    f'acts={PAY}, to="zed"': "'zed', who is no agent",
}


def ruling_by_number(rulings):
    """Source for a game master that gives the ruling whose number is attempted."""
    cases = "".join(f'    if text == "{at}":\n        return {ruling}\n' for at, ruling in enumerate(rulings))
    return f"@game_master\ndef landlord(world, ctx, text):\n{cases}"


def test_a_flawed_ruling_leaves_no_trace_and_tells_no_cause(tavern):
    view = '@view\ndef look(world, ctx):\n    return world.facts.get("sign")\n'
    main = tavern(more=view + ruling_by_number(f'ruling("done", {given})' for given in FLAWED), most=2)
    before = main.state()
    main.run(len(FLAWED), actions=one_a_tick(*map(str, range(len(FLAWED)))))
    for row, cause in zip(main.rulings(), FLAWED.values(), strict=True):
        assert cause in row["flaw"]
    assert main.state() == before
    assert {(row["status"], row["reason"]) for row in main.actions()} == {("refused", UNFIT)}
    assert all(event["to"] == [] for event in main.events())


def test_a_script_gives_all_four_verdicts_and_each_says_who_perceives_it(tavern):
    rulings = [
        f'ruling("paid", acts={PAY}, facts={GOOD}, to="ben")',
        'ruling("lit", facts=fact("fire_lit", True, "the hearth"), to=None)',
        'ruling("no")',
        f'ruling("tips should be a rule", patch={TIP!r})',
    ]
    main = tavern(more=ruling_by_number(rulings))
    extras = [attempt(1, "1"), {"tick": 2, "agent": "ada", "action": "pay", "args": {"to": "cy", "coins": 1}}]
    summary = main.run(5, actions=[*one_a_tick("0", "1", "2", "3", " "), *extras])
    assert [(row["verdict"], row["by"], row["to"]) for row in main.rulings()] == [
        ("actions", "rule", ["ada", "ben"]),
        ("facts", "rule", None),
        ("deny", "rule", ["ada"]),
        ("patch", "rule", ["ada"]),
    ]
    reasons = [row["reason"] for row in main.actions() if row["reason"]]
    assert reasons[:4] == [*["only one main action is allowed a tick"] * 2, "no", "tips should be a rule"]
    assert "attempt takes only text" in reasons[4]
    assert coins(main) == [9, 11, 10] and by_name(main)["door"]["type"] == "text"
    assert main.why("guests.ben.coins")[-1]["adjudicator"] == "rule"
    (proposal,) = main.proposals()
    assert (proposal.author, summary.pending) == ("game-master", [proposal.id])
    assert main.replay().ok


def test_a_script_that_writes_or_answers_badly_is_a_fault(tavern):
    bad = [
        'world.guests.pop("cy")',
        'world.facts.set(ctx, "a", 1, "a")',
        '"yes"',
        'ruling("")',
        'ruling("x", facts={"name": "a", "value": 1, "description": "a", "audiance": ["ada"]})',
        'ruling("x", facts=fact("a", [1], "a"))',
        f'ruling("x", acts={PAY}, patch="X = 1")',
    ]
    main = tavern(more=ruling_by_number(bad))
    before = main.state()
    assert main.run(len(bad), actions=one_a_tick(*map(str, range(len(bad))))).faults == len(bad)
    assert main.state() == before and not main.rulings()


@pytest.mark.parametrize("with_actions", [True, False])
def test_the_gate_searches_with_attempts(tavern, with_actions):
    main = tavern(more="" if with_actions else "del pay\n")
    proposal = main.propose(
        "@game_master\ndef landlord(world, ctx, text):\n"
        '    return ruling(f"a round for {30 // 0}") if "toast" in text else ruling("no")\n'
    )
    assert proposal.status == "refused"
    stage = next(stage for stage in proposal.stages if stage["ok"] is False)
    assert "does attempt(text=" in stage["counterexample"]["steps"][-1]
