"""Tracing a large value costs what each write touches."""

CROWD = """
class Person(Record):
    cash: Secret[int] = 0
    pets: list[str] = []
    tags: set[int] = set()
class World(Record):
    people: dict[str, Person] = {}
    other: int = 0
@setup
def begin(world, ctx): world.people = {f"p{n}": Person(pets=["cat", "dog"]) for n in range(1000)}
@rule
def live(world, ctx):
    one = world.people["p1"]
    one.cash += 5
    one.cash += 0
    world.other += 1
    one.pets.append("eel")
    one.pets[0] = "ant"
    del one.pets[1]
    one.pets.reverse()
    one.tags.add(7)
    one.tags.remove(7)
    del world.people["p2"]
    world.people["new"] = Person()
    world.people = {}
    world.people["last"] = Person()
"""


def test_a_write_within_a_large_value_gives_only_what_it_touched(start):
    main = start(CROWD)
    main.run(1)
    *within, emptied, last = main.why("people", since=1)
    person = {"cash": 0, "pets": [], "tags": []}
    of_one = [
        ({"cash": 0}, {"cash": 5}),
        ({"pets": {}}, {"pets": {"2": "eel"}}),
        ({"pets": {"0": "cat"}}, {"pets": {"0": "ant"}}),
        ({"pets": {"1": "dog"}}, {"pets": {}}),
        ({"pets": {"0": "ant", "1": "eel"}}, {"pets": {"0": "eel", "1": "ant"}}),
        ({"tags": []}, {"tags": [7]}),
        ({"tags": [7]}, {"tags": []}),
    ]
    assert [(row["old"], row["new"]) for row in within] == [
        *(({"p1": old}, {"p1": new}) for old, new in of_one),
        ({"p2": person | {"pets": ["cat", "dog"]}}, {}),
        ({}, {"new": person}),
    ]
    assert all(row["partial"] for row in within) and "partial" not in emptied | last
    assert (len(emptied["old"]), emptied["new"], last["new"]) == (1000, {}, {"last": person})
