# Annotated, chained, starred and walrus assignment.
TOP: int = 3
def main():
    n: int = TOP
    later: list[int]
    a = b = [n]
    assert a is b
    first, *middle, last = range(5)
    assert (first, middle, last) == (0, [1, 2, 3], 4)
    (p, *q), r = "abc", 1
    assert (p, q, r) == ("a", ["b", "c"], 1)
    assert [y for x in range(4) if (y := x * x) > 1] == [4, 9] and y == 9
    assert [(k, rest) for k, *rest in [(1, 2, 3)]] == [(1, [2, 3])]
    later = [0, 1, 2, 3]
    del later[0], later[-1]
    assert later == [1, 2]
---
# Each part of an augmented target is evaluated once, and in Python's order.
from lang import Record
class Box(Record):
    n: int = 0
    items: list[int] = []
def main():
    seen, box, table = [], Box(), {"k": [1, 2, 3]}
    def note(value):
        seen.append(value)
        return value
    note(box).n += note(2)
    note(table)[note("k")][note(0)] *= note(7)
    table[note("j")] = note([])
    note(table["k"])[note(1):] += note([9])
    assert seen == [box, 2, table, "k", 0, 7, [], "j", [7, 2, 3, 9], 1, [9]]
    box.n: int = 5
    box.n, table["z"] = 6, box.n
    assert (box.n, table["z"]) == (6, 5)
    for box.n in range(3):
        pass
    assert box.n == 2
    seen.clear()
    try:
        table.get("missing").append(note(1))
    except AttributeError:
        assert seen == []
---
# A value is unpacked whole before any field is set, and the fields are set from left to right.
from lang import Record
class Box(Record):
    n: int = 0
    m: int = 0
def main():
    box, other = Box(1, 2), Box()
    box.n, box.m = box.m, box.n
    assert (box.n, box.m) == (2, 1)
    [box.n, box.n] = iter([3, 4])
    assert box.n == 4
    try:
        box.n, box.m = range(3)
    except ValueError:
        assert (box.n, box.m) == (4, 1)
    box.n, box.m = (box := other).n + 5, 6
    assert other == Box(5, 6)
---
def main():
    n = 7
    n -= 1; n *= 5; n //= 4; n %= 4; n **= 3; n <<= 2; n >>= 1; n |= 1; n &= 29; n ^= 2; n /= 2
    assert n == 11.5
    xs = alias = [1]
    xs += (2,)
    xs *= 2
    assert alias == [1, 2, 1, 2]
    s = same = {1, 2}
    s |= {3}; s -= {1}; s &= {2, 3, 4}; s ^= {5}
    assert same == {2, 3, 5}
    d = also = {"a": 1}
    d |= {"b": 2}
    assert also == {"a": 1, "b": 2}
    text = "%d"
    text %= 4
    text *= 2
    assert text == "44"
---
def main():
    a, b = 1, 2, 3  # error: too many values
---
def main():
    pair = (1, 2)
    pair[0] = 3  # error: does not support item assignment
