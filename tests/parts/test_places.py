"""Places: moves follow ways, and events are heard only nearby."""

STREET = """
from worldcode.parts import Places
class World(Record):
    places: Places = Places()
@setup
def begin(world, ctx):
    world.places.add("square", "inn", "lane", "inn", "square")
    world.places.add("farm", "lane")
    world.places.add("island")
    for name, place in zip("abcde", ["inn", "inn", "square", "lane", "farm"]): world.places.put(name, place)
@agents
def who(world): return list(world.places.where)
@action
def go(world, ctx, place: str): world.places.move(ctx.actor, place)
@action
def ring(world, ctx, place: str, radius: int):
    world.places.announce(ctx, place, "a bell", radius=radius, place=place)
@view
def look(world, ctx): return [world.places.near(ctx.actor), world.places.near(ctx.actor, 1)]
"""


def test_an_event_is_heard_as_far_as_it_reaches_and_no_further(run_examples):
    found = run_examples(f"""{STREET}
def heard(sim, place, radius):
    before = {{name: len(sim.events(name)) for name in "abcde"}}
    assert sim.act("a", "ring", place=place, radius=radius).ok
    return "".join(name for name in "abcde" if len(sim.events(name)) > before[name])
@example
def bells(sim):
    assert [heard(sim, "inn", radius) for radius in range(5)] == ["ab", "abc", "abcd", "abcde", "abcde"]
    assert sim.events("b")[0] == {{"text": "a bell", "data": {{"place": "inn"}}}}
    assert heard(sim, "island", 9) == ""
    assert sim.act("a", "ring", place="moon", radius=1).reason == "there is no place called moon"
""")
    assert found == {"bells": []}


def test_a_move_needs_a_way(run_examples):
    found = run_examples(f"""{STREET}
@example
def moves(sim):
    assert sim.world.places.ways["square"] == ["inn", "lane"]
    assert sim.view("a") == [["b"], ["b", "c"]]
    assert sim.act("a", "go", place="farm").reason == "the ways from inn lead to: square"
    assert sim.act("a", "go", place="square").ok
    assert sim.view("a") == [["c"], ["c", "b", "d"]] and sim.view("b")[0] == []
""")
    assert found == {"moves": []}
