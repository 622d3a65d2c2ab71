def _counter(start=0):
    def step(by=1):
        nonlocal start
        start += by
        return start
    return step
def every(a, /, b, *rest, c=3, **named):
    return a, b, rest, c, named
def twice(function):
    return lambda *args: function(function(*args))
@twice
def double(n: int) -> int:
    return n * 2
def main():
    one, other = _counter(), _counter(10)
    assert (one(), one(2), other()) == (1, 3, 11)
    assert every(*[1, 2, 3], **{"c": 4, "a": 5}) == (1, 2, (3,), 4, {"a": 5})
    assert double(3) == 12
    assert [f() for f in [lambda n=n: n for n in range(3)]] == [0, 1, 2]
---
def walk(tree):
    if isinstance(tree, list):
        for branch in tree:
            yield from walk(branch)
    else:
        yield tree
def naturals():
    n = 0
    while True:
        yield n
        n += 1
def main():
    assert list(walk([1, [2, [3]], []])) == [1, 2, 3]
    assert next(n for n in naturals() if n * n > 50) == 8
    assert list(zip("ab", naturals())) == [("a", 0), ("b", 1)]
    assert {x: [y for y in range(x)] for x in {2}} == {2: [0, 1]}
    assert {x % 2 for x in range(5)} == {0, 1}
    assert [(x, y) for x in range(3) if x for y in range(x)] == [(1, 0), (2, 0), (2, 1)]
---
from typing import ClassVar
from lang import Record
class Animal(Record):
    LEGS = 4
    KINDS: ClassVar[tuple[str, ...]] = ("cat",)
    name: str = "rex"
    _age: int = 1
    @property
    def months(self):
        return self._age * 12
    @months.setter
    def months(self, value):
        self._age = value // 12
    @staticmethod
    def noise():
        return "hm"
    @classmethod
    def named(cls, name):
        return cls(name=name)
    def _greet(self):
        return f"I am {self.name}"
class Dog(Animal):
    tricks: list[str] = []
    def greet(self):
        return Animal._greet(self) + "!"
def main():
    dog = Dog.named("bo")
    dog.months += 24
    dog.tricks.append("sit")
    assert (dog._age, dog.greet(), dog.noise(), Dog.LEGS, dog.KINDS) == (3, "I am bo!", "hm", 4, ("cat",))
    assert Dog().tricks == [] and Dog() == Dog() != dog and isinstance(dog, Animal)
    assert repr(dog) == "Dog(name='bo', _age=3, tricks=['sit'])"
    assert getattr(dog, "name") == "bo" and not hasattr(dog, "wings")
