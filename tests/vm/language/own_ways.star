# Where CPython varies by version, process or machine, the VM has one way of its own.
def main():
    assert list({"c", "a", "b"} | {"z", "a"}) == ["c", "a", "b", "z"] and list({9, 1, 5}) == [9, 1, 5]
    assert sum([0.1] * 10) == 1.0 and sum([1e100, 1.0, -1e100]) == 1.0
    assert 2 ** 0.5 == 1.4142135623730951
    assert repr([main, len, iter([]), (x for x in ""), int]) == "[<function main>, <function>, <iterator>, <iterator>, <class 'int'>]"
    big, text = 1000, "a b"
    assert big is 999 + 1 and text is " ".join("ab") and (1, 2) is tuple([1, 2]) and [] is not []
---
def caught(attempt):
    try:
        attempt()
    except Exception as error:
        return repr(error)
def main():
    assert caught(lambda: 1 % 0) == caught(lambda: 1.0 // 0) == "ZeroDivisionError('division by zero')"
    assert caught(lambda: [][0]) == "IndexError('index out of range')"
    assert caught(lambda: int("x")) == "ValueError('invalid value')"
    assert caught(lambda: main(1)) == "TypeError('wrong type')"
---
def main():
    return (-8) ** 0.5  # error: Error
---
def main():
    return chr(0xD800)  # error: surrogate
---
def main():
    return f"{0xD800:c}"  # error: surrogate
---
def main():
    return "%c" % 0xDC00  # error: surrogate
---
def main():
    return isinstance([], list[int])  # error: cannot check what a container holds
