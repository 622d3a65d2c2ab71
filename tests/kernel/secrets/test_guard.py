"""An agent learns only what its view, its own outcomes and events addressed to it say."""

import json

import pytest

import worldcode

PLAYERS = """
import copy
class Player(Record):
    role: Secret[str] = "villager"
    seat: int = 0
    def peek(self): return self.role
    @property
    def is_wolf(self): return self.role == "wolf"
class Box(Record):
    player: Player
class World(Record):
    players: dict[str, Player] = {"a": Player(), "b": Player(role="wolf")}
    notes: dict[str, dict[Agent, dict[Agent, Player]]] = {"x": {"b": {"a": Player(role="wolf")}}}
    prize: Secret[int] = 5
@agents
def who(world): return list(world.players)
"""
READS = [
    "p.role",
    "p.peek()",
    "p.is_wolf",
    "getattr(p, 'role', None)",
    "hasattr(p, 'role')",
    "f'{p}'",
    "str([p])",
    "'%s' % (p,)",
    "'{}'.format(p)",
    "str(ValueError(p))",
    "p == Player(role='wolf')",
    "Player(role='wolf') in [p]",
    "[p].count(Player())",
    "copy.copy(p)",
    "copy.deepcopy({'p': p})",
    "copy.replace(p, seat=1)",
    "Box(player=p).player.role",
    "act('x', p=p).args",
    "matched(p)",
    "caught(p)",
    "world.notes['x']['b']['a'].role",
]
READERS = """
def matched(p):
    match p:
        case Player("wolf"): return True
def caught(p):
    try:
        return p.role
    except Exception:
        return None
    finally:
        return 1
"""


def test_every_way_of_reading_anothers_secret_is_a_fault(run_examples):
    ways = ", ".join(f"lambda world, p: {read}" for read in READS)
    source = f"""{PLAYERS}{READERS}
WAYS = [{ways}]
@setup
def begin(world, ctx):
    for n in range(len(WAYS)): world.players[str(n)] = Player()
@view
def look(world, ctx):
    return [way(world, world.players["b"]) for way in (WAYS if ctx.actor == "b" else [WAYS[int(ctx.actor)]])]
@example
def owner(sim): assert len(sim.view("b")) == len(WAYS)
"""
    source += "".join(f"@example\ndef stranger{n}(sim): sim.view('{n}')\n" for n in range(len(READS)))
    owner, *strangers = run_examples(source).values()
    assert owner == []
    for read, problems in zip(READS, strangers, strict=True):
        assert problems and problems[-1].kind == "secret" and "wolf" not in problems[-1].message, read


@pytest.mark.parametrize(
    "reader",
    [
        "@action(when=lambda world, ctx: world.prize > 0)\ndef go(world, ctx): pass",
        "@action\ndef go(world, ctx): pass\n@view\ndef look(world, ctx): return world.prize",
    ],
)
def test_a_secret_with_no_owner_is_hidden_from_all(start, reader):
    main = start(f"{PLAYERS}{reader}\n@policy\ndef idle(seen, ctx): pass\n")
    with pytest.raises(worldcode.WorldError, match="reads the secret prize"):
        main.run(1)


def test_a_record_in_a_view_lacks_the_secrets_of_others(start):
    main = start(PLAYERS + "@view\ndef look(world, ctx): return world\n")
    assert main.view("a") == {
        "players": {"a": {"role": "villager", "seat": 0}, "b": {"seat": 0}},
        "notes": {"x": {"b": {"a": {"seat": 0}}}},
    }
    assert main.view("b")["notes"]["x"]["b"]["a"]["role"] == "wolf"


def test_visible_to_decides_for_its_record_and_all_beneath(start):
    main = start("""
        class Card(Record):
            face: Secret[int] = 7
        class Player(Record):
            team: Secret[str] = "red"
            card: Card = Card()
            def visible_to(self, world, agent, field):
                return field == "face" and world.players[agent].team == self.team
        class World(Record):
            players: dict[str, Player] = {"a": Player(), "b": Player(), "c": Player(team="blue")}
        @agents
        def who(world): return list(world.players)
        @view
        def look(world, ctx): return world.players
    """)
    assert main.view("a") == {"a": {"card": {"face": 7}}, "b": {"card": {"face": 7}}, "c": {"card": {}}}


def test_a_record_in_an_event_holds_only_what_every_hearer_may_see(start):
    main = start(f"""{PLAYERS}
def announce(world, ctx, name):
    p = world.players[name]
    ctx.emit("to the owner", to=name, p=p)
    ctx.emit("to two", to=[name, "a"], p=p)
    ctx.emit("to another", to="a", p=[p])
    ctx.emit("to all", p=p)
    ctx.emit("on purpose", role=p.role)
@setup
def begin(world, ctx): announce(world, ctx, "b")
@rule
def churn(world, ctx):
    born = Player(role="wolf")
    ctx.emit("not yet placed", p=born)
    world.players["c"] = born
    announce(world, ctx, "c")
    ctx.emit("gone", p=world.players.pop("b"))
""")
    main.run(1)
    told = [(event["tick"], event["text"]) for event in main.events() if "wolf" in json.dumps(event["data"])]
    assert told == [(0, "to the owner"), (0, "on purpose"), (1, "to the owner"), (1, "on purpose")]


def test_a_faults_text_never_reaches_its_actor(start):
    main = start(f"""{PLAYERS}
@action
def pry(world, ctx): return {{}}[world.players["b"].role]
@action(free=1)
def say(world, ctx, text: str): ctx.emit(text)
@policy
def nosy(seen, ctx):
    if ctx.actor == "a":
        return act("say", text=f"{{ctx.outcome}} {{ctx.outcome.reason}}") if ctx.outcome else act("pry")
""")
    assert "wolf" in main.run(2).first_faults[0]["message"]
    assert [event["text"] for event in main.events()] == ["<pry: the action failed> the action failed"]
    assert "wolf" not in json.dumps(main.actions())
