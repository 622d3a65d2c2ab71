from collections.abc import Mapping, Sequence
def main():
    assert (abs(-2), divmod(7, -2), pow(2, 5), pow(3, -1, 7), round(2.5), round(1234, -2)) == (2, (-4, -1), 32, 5, 2, 1200)
    assert (int("ff", 16), int(-2.7), float("1e3"), bool([]), chr(97), ord("a")) == (255, -2, 1000.0, False, "a", 97)
    assert (bin(5), hex(255), oct(8), (5).bit_length(), (2.0).is_integer()) == ("0b101", "0xff", "0o10", 3, True)
    assert (min([], default=1), max("ab", "c", key=len), sum([[1], [2]], []), sum(range(4), 1)) == (1, "ab", [1, 2], 7)
    assert sorted(["b", "A", "a"], key=str.lower, reverse=True) == ["b", "A", "a"]
    assert list(enumerate(reversed(range(2)), start=1)) == [(1, 1), (2, 0)]
    assert list(filter(None, map(int, "102"))) == [1, 2] and all([]) and not any([0])
    assert next(iter([]), "none") == "none" and callable(len) and type(1) is int and type([]) == list
    assert isinstance(True, int | str) and isinstance(None, int | None) and isinstance(None, object)
    assert isinstance([], Sequence) and isinstance({}, Mapping) and not isinstance({1}, (Sequence, dict))
---
def main():
    xs = [3, 1, 2]
    xs.insert(-1, 9); xs.extend("a"); xs.remove("a"); xs.sort(); xs.reverse()
    assert (xs.pop(), xs.pop(0), xs.index(2), xs.count(3), xs.copy()) == (1, 9, 1, 1, [3, 2])
    assert [1, 2, 1].index(1, 1) == 2 and (1, 2, 1).index(1, -2, 3) == 2
    xs[1:] = range(4)
    xs[::2] = "abc"
    del xs[1::2]
    assert xs == ["a", "b", "c"] and [*xs, *"d"][::-1] == list("dcba")
    d = dict([("a", 1)], b=2) | dict.fromkeys("c", 0)
    d.update({"a": 5}, z=1)
    assert (d.setdefault("q", 7), d.pop("b"), d.popitem(), d.get("no")) == (7, 2, ("q", 7), None)
    assert list({**d}.items()) == [("a", 5), ("c", 0), ("z", 1)] and d.keys() & {"a"} == {"a"} and 5 in d.values()
    s = {1, 2}
    assert (s | {3}, s & {2}, s - {2}, s ^ {2, 3}) == ({1, 2, 3}, {2}, {1}, {1, 3})
    assert s < {1, 2, 3} and s.isdisjoint([4]) and {frozenset(s): 1}[frozenset([2, 1])] == 1
---
def main():
    name, n, x = "bo", 42, 3.14159
    assert f"{name!r:>6}|{n:04d}|{x:.{n // 20}f}|{n=}|{[name]}|{10**20:,}" == "  'bo'|0042|3.14|n=42|['bo']|100,000,000,000,000,000,000"
    assert "{} {:>3} {k[0]} {d[a]}".format(1, "x", k=[7], d={"a": 8}) == "1   x 7 8"
    assert "{1}{0!r:{2}}{{}}".format("a", 2, 4) == "2'a' {}"
    assert "%s %5.1f %r %03d %c%%" % (name, x, name, 7, 65) == "bo   3.1 'bo' 007 A%" and "%(a)s" % {"a": (1,)} == "(1,)"
    assert " a,b ".strip().split(",") == ["a", "b"] and "-".join("ab").replace("-", "+").title() == "A+B"
    assert "ab".center(4, "*").partition("a") == ("*", "a", "b*") and "a\nb".splitlines() == ["a", "b"]
    assert str({"a": (1,), 2: {3}, None: set()}) == "{'a': (1,), 2: {3}, None: set()}"
---
def main():
    rest = iter([5, 2, 1, 7, 8])
    assert not {1, 2}.isdisjoint(rest) and next(rest) == 1
    assert not {7}.issuperset(rest) and list(rest) == []
    rest = iter([1, 9, 2])
    assert not {1, 2}.issuperset(rest) and list(rest) == [2]
    rest = iter([5, 2, 1, 7, 8])
    assert {1, 2}.intersection(rest) == {1, 2} and list(rest) == [7, 8]
    kept, rest = {1, 2}, iter([2, 1, 3])
    kept.intersection_update(rest)
    assert kept == {1, 2} and list(rest) == [3]
---
from lang import Record
class World(Record):
    xs: list[int] = [3, 3, 1, 2]
def main(w):
    for xs in (w.xs, [3, 3, 1, 2]):
        xs.sort(key=lambda x: xs.count(x))
        assert xs == [3, 3, 1, 2]
        try:
            xs.sort(key=lambda x: 1 // len(xs))
            assert False
        except ZeroDivisionError:
            assert xs == [3, 3, 1, 2]
        try:
            xs.sort(key=lambda x: xs.append(x) or x)
            assert False
        except ValueError:
            pass
