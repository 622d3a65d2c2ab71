"""Compound interest in whole cents, out of a payer's account. What is less than a cent is carried, and earns too."""

from collections.abc import Iterable

from worldcode.lang import Secret, require
from worldcode.lang.sealing import Sealed
from worldcode.parts.arguments import names_in
from worldcode.parts.ledger import Ledger

CENT = 10**15  # in the units that are carried
ONE = 10**40  # rates are integers, since a float's error would cost a large balance whole cents


class Interest(Sealed):
    carried: Secret[dict[str, int]] = {}  # by account; it would give the balance away

    def accrue(
        self, ledger: Ledger, payer: str, accounts: Iterable[str], apy: float, periods_per_year: int = 365
    ) -> dict[str, int]:
        """Pay one period's interest, to all or to none. An `apy` of 0.035 is 3.5%. Gives the cents that each got."""
        if type(ledger) is not Ledger:
            raise TypeError("accrue works only with a Ledger")
        if not 0 <= apy <= 100 or type(periods_per_year) is not int or periods_per_year < 1:
            raise ValueError("apy must be from 0 to 100 (0.035 is 3.5%), and periods_per_year a whole number above 0")
        growth, due = _growth(apy, periods_per_year), {}
        for name in names_in(accounts):
            held = ledger.balance(name) * CENT
            grown = -(-(held + self.carried.get(name, 0)) * growth // ONE)
            due[name] = divmod(grown - held, CENT)
        paid = {name: cents for name, (cents, _) in due.items()}
        require(ledger.balance(payer) >= sum(paid.values()), f"{payer} does not have enough money to pay interest")
        for name, (cents, fraction) in due.items():
            if cents:
                ledger.transfer(payer, name, cents)
            if fraction or name in self.carried:
                self.carried[name] = fraction
        return paid


def _growth(apy: float, periods: int) -> int:
    """The least factor that compounds to the APY. It and `grown` round up, or $350 could come out as $349.999..."""
    year = ONE + round(apy * 10**12) * (ONE // 10**12)
    low, high = ONE, ONE + (year - ONE) // periods + 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if _power(middle, periods) >= year else (middle + 1, high)
    return low


def _power(factor: int, times: int) -> int:
    product = ONE
    for bit in bin(times)[2:]:
        product = product * product // ONE * (factor if bit == "1" else ONE) // ONE
    return product
