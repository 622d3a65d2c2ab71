def main():
    found = []
    for n in range(2, 12):
        for d in range(2, n):
            if n % d == 0:
                break
        else:
            found.append(n)
    assert found == [2, 3, 5, 7, 11]
    n = 0
    while n < 5:
        n += 1
        if n == 2:
            continue
    else:
        n = -n
    assert n == -5
---
from lang import Record
class Point(Record):
    x: int = 0
    count: int = 0
def describe(value):
    match value:
        case None | True:
            return "singleton"
        case 0 | "zero":
            return "zero"
        case int(n) if n < 0:
            return -n
        case str() as text:
            return text.upper()
        case [first, *rest]:
            return first, rest
        case {"k": found, **others}:
            return found, others
        case Point(0, count=c):
            return c
        case set(members):
            return sorted(members)
        case _:
            return "other"
def main():
    values = [None, 0, -3, "a", (1, 2), {"k": 1, "j": 2}, Point(0, 4), {2, 1}, Point(1), 2.5]
    wanted = ["singleton", "zero", 3, "A", (1, [2]), (1, {"j": 2}), 4, [1, 2], "other", "other"]
    assert list(map(describe, values)) == wanted
---
class Broke(ValueError):
    """Not enough money."""
def main():
    steps = []
    try:
        try:
            raise Broke("no", 2)
        except KeyError:
            steps.append("wrong")
        finally:
            steps.append("finally")
    except (TypeError, ValueError) as error:
        steps.append((type(error).__name__, error.args))
    try:
        {}["k"]
    except KeyError as error:
        steps.append(str(error))
    try:
        pass
    except:
        pass
    else:
        steps.append("else")
    assert steps == ["finally", ("Broke", ("no", 2)), "'k'", "else"]
---
def main():
    try:
        1 // 0
    except ZeroDivisionError as error:
        raise ValueError("mine") from error  # error: ValueError: mine
---
def main():
    assert 1 > 2, "sums"  # error: AssertionError: sums
---
def main():
    raise AttributeError("mine", name=5)  # error: AttributeError: mine
---
# A failure is blamed on the line where its statement starts.
def main():
    return [  # error: ZeroDivisionError
        1,
        1 / 0,
    ]
