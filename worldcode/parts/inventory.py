"""Goods in whole units. Each unit is counted when it is produced and when it is consumed, and otherwise only moves."""

from worldcode.lang import Secret, require
from worldcode.lang.sealing import Sealed


class Stock(Sealed):
    goods: Secret[dict[str, int]] = {}
    owner: str | None = None  # None makes it public

    def visible_to(self, world: object, agent: str, field: str) -> bool:
        return self.owner is None or self.owner == agent


class Inventory(Sealed):
    stocks: dict[str, Stock] = {}
    produced: Secret[dict[str, int]] = {}  # by good, in all
    consumed: Secret[dict[str, int]] = {}

    def open(self, name: str, *, owner: str | None = None, public: bool = False) -> None:
        """Open an empty stock. Only `owner`, or else the agent of that name, can see into it, unless it is public."""
        require(name not in self.stocks, f"{name} already has a stock")
        self.stocks[name] = Stock(owner=None if public else owner or name)

    def close(self, name: str, heir: str) -> None:
        """Close a stock, and move what it holds to `heir`."""
        require(name != heir, "a stock cannot inherit from itself")
        _held(self, heir)
        for good, units in self.goods(name).items():
            self.transfer(name, heir, good, units)
        del self.stocks[name]

    def count(self, name: str, good: str) -> int:
        return _held(self, name).get(good, 0)

    def goods(self, name: str) -> dict[str, int]:
        return dict(_held(self, name))

    def produce(self, name: str, good: str, units: int = 1) -> None:
        _check_move(good, units)
        _add(_held(self, name), good, units)
        _add(self.produced, good, units)

    def consume(self, name: str, good: str, units: int = 1) -> None:
        _check_move(good, units)
        _take(self, name, good, units)
        _add(self.consumed, good, units)

    def transfer(self, giver: str, taker: str, good: str, units: int = 1) -> None:
        _check_move(good, units)
        target = _held(self, taker)
        _take(self, giver, good, units)
        _add(target, good, units)

    def total(self, good: str) -> int:
        return sum(stock.goods.get(good, 0) for stock in self.stocks.values())


def _check_move(good: object, units: int) -> None:
    if type(good) is not str or type(units) is not int:
        raise TypeError(f"goods have a name and move in whole units, not {units!r} of {good!r}")
    require(units >= 0, "a number of units cannot be negative")


def _held(inventory: Inventory, name: str) -> dict[str, int]:
    require(name in inventory.stocks, f"{name} has no stock")
    return inventory.stocks[name].goods


def _take(inventory: Inventory, name: str, good: str, units: int) -> None:
    goods = _held(inventory, name)
    require(goods.get(good, 0) >= units, f"{name} does not have enough {good}")
    _add(goods, good, -units)


def _add(goods: dict[str, int], good: str, units: int) -> None:
    if left := goods.get(good, 0) + units:
        goods[good] = left
    elif units:
        del goods[good]
