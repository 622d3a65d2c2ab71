"""A sealed-bid call market for one good. Orders gather, and then all trade at one price.

What an order could cost is held in escrow, so a trade never fails. A trader has one order at a time, so nobody can
trade with themselves.
"""

from typing import Literal

from worldcode.lang import Random, Secret, require
from worldcode.lang.sealing import Sealed
from worldcode.parts.arguments import lot_from
from worldcode.parts.inventory import Inventory
from worldcode.parts.ledger import Ledger

Side = Literal["buy", "sell"]


class Order(Sealed):
    trader: str = ""
    side: Secret[Side] = "buy"
    units: Secret[int] = 0
    limit: Secret[int] = 0  # cents a unit: the most that a buyer pays, or the least that a seller takes

    def visible_to(self, world: object, agent: str, field: str) -> bool:
        return self.trader == agent


class CallMarket(Sealed):
    good: str = ""
    escrow: str = ""  # the name of its account and its stock
    orders: dict[str, Order] = {}  # by trader
    price: int | None = None  # of the last call at which anything traded
    volume: int = 0  # of the last call

    def open(self, ledger: Ledger, inventory: Inventory, good: str, escrow: str | None = None) -> None:
        """Start to take orders. The escrow is called "fish market" if the good is fish, unless it is named."""
        _check_genuine(ledger, inventory)
        if type(good) is not str or not good:
            raise TypeError(f"a good has a name, not {good!r}")
        require(not self.good, f"this market is already open, for {self.good}")
        name = escrow or f"{good} market"
        ledger.open(name)
        inventory.open(name)
        self.good, self.escrow = good, name

    def buy(self, ledger: Ledger, inventory: Inventory, trader: str, units: int, limit: int) -> None:
        """Bid for up to `units`, in place of the trader's standing order."""
        _place(self, ledger, inventory, trader, "buy", units, limit)

    def sell(self, ledger: Ledger, inventory: Inventory, trader: str, units: int, limit: int) -> None:
        """Offer up to `units`, in place of the trader's standing order."""
        _place(self, ledger, inventory, trader, "sell", units, limit)

    def cancel(self, ledger: Ledger, inventory: Inventory, trader: str) -> None:
        """Drop the trader's order, if there is one, and give its escrow back."""
        _check_genuine(ledger, inventory)
        if trader in self.orders:
            _settle(self, ledger, inventory, self.orders[trader], 0, 0)
            del self.orders[trader]

    def clear(self, ledger: Ledger, inventory: Inventory, random: Random) -> dict[str, int]:
        """Trade as many units as can be, and drop every order. Gives what each trader bought, or minus what it sold."""
        _check_genuine(ledger, inventory)
        lot = lot_from(random)
        require(self.is_covered(ledger, inventory), f"something other than the market has taken from {self.escrow}")
        bids, asks = _levels(self, "buy"), _levels(self, "sell")
        volume, price = _cross(bids, asks)
        filled = _ration(bids, volume, lot) | _ration(asks, volume, lot)
        traded = {}
        for trader, order in self.orders.items():
            units = filled.get(trader, 0)
            _settle(self, ledger, inventory, order, units, price)
            if units:
                traded[trader] = units if order.side == "buy" else -units
        self.orders.clear()
        self.price, self.volume = price if volume else self.price, volume
        return traded

    def is_covered(self, ledger: Ledger, inventory: Inventory) -> bool:
        """Whether the escrow still holds what the orders put there. For an invariant."""
        _check_genuine(ledger, inventory)
        cents = sum(order.units * order.limit for order in self.orders.values() if order.side == "buy")
        units = sum(order.units for order in self.orders.values() if order.side == "sell")
        return not self.orders or (
            ledger.balance(self.escrow) >= cents and inventory.count(self.escrow, self.good) >= units
        )


Levels = list[tuple[int, dict[str, int]]]  # each limit, best first, with the units that each trader wants at it


def _check_genuine(ledger: object, inventory: object) -> None:
    """A look-alike could write to real orders with this module's rights, or only pretend to pay."""
    if type(ledger) is not Ledger or type(inventory) is not Inventory:
        raise TypeError("a CallMarket's methods work only with a Ledger and an Inventory")


def _place(
    market: CallMarket, ledger: Ledger, inventory: Inventory, trader: str, side: Side, units: int, limit: int
) -> None:
    _check_genuine(ledger, inventory)
    if type(units) is not int or type(limit) is not int:
        raise TypeError(f"an order is for whole units at whole cents, not {units!r} at {limit!r}")
    require(market.good, "the market is not open")
    require(units > 0 and limit > 0, "an order is for at least one unit, at a cent or more")
    require(trader != market.escrow, "the market cannot trade for itself")
    require(trader in ledger.accounts and trader in inventory.stocks, f"{trader} needs an account and a stock to trade")
    market.cancel(ledger, inventory, trader)
    if side == "buy":
        ledger.transfer(trader, market.escrow, units * limit)
    else:
        inventory.transfer(trader, market.escrow, market.good, units)
    market.orders[trader] = Order(trader, side, units, limit)


def _settle(market: CallMarket, ledger: Ledger, inventory: Inventory, order: Order, filled: int, price: int) -> None:
    if order.side == "buy":
        cents, units = order.units * order.limit - filled * price, filled
    else:
        cents, units = filled * price, order.units - filled
    ledger.transfer(market.escrow, order.trader, cents)
    inventory.transfer(market.escrow, order.trader, market.good, units)


def _levels(market: CallMarket, side: Side) -> Levels:
    levels: dict[int, dict[str, int]] = {}
    for trader in sorted(market.orders):  # so it does not matter who came first
        order = market.orders[trader]
        if order.side == side:
            levels.setdefault(order.limit, {})[trader] = order.units
    return [(limit, levels[limit]) for limit in sorted(levels, reverse=side == "buy")]


def _cross(bids: Levels, asks: Levels) -> tuple[int, int]:
    """The volume, and the middle of the prices at which it trades and nobody left out would offer a better one."""
    demand, supply = ([[limit, sum(wants.values())] for limit, wants in reversed(side)] for side in (bids, asks))
    volume = low = high = 0
    while demand and supply and demand[-1][0] >= supply[-1][0]:
        low, high, units = supply[-1][0], demand[-1][0], min(demand[-1][1], supply[-1][1])
        volume += units
        for side in (demand, supply):
            side[-1][1] -= units
            if not side[-1][1]:
                side.pop()
    low = max(low, demand[-1][0]) if demand else low
    high = min(high, supply[-1][0]) if supply else high
    return volume, (low + high) // 2


def _ration(levels: Levels, volume: int, lot: int) -> dict[str, int]:
    """Better limits fill first, and equal ones pro rata. Half a unit's share is an even chance of a whole one."""
    filled = {}
    for _, wants in levels:
        wanted = sum(wants.values())
        shared, remainder = min(volume, wanted), lot % wanted
        for trader, units in wants.items():
            filled[trader], remainder = divmod(remainder + units * shared, wanted)
        volume -= shared
    return filled
