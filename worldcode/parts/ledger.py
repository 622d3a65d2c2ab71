"""Money in whole cents. After setup it only moves between accounts, so none is ever made or lost."""

from typing import Annotated

from worldcode.lang import Field, Secret, require
from worldcode.lang.sealing import Sealed, founding


class Account(Sealed):
    cents: Secret[Annotated[int, Field(ge=0)]] = 0
    owner: str | None = None  # None makes the balance public

    def visible_to(self, world: object, agent: str, field: str) -> bool:
        return self.owner is None or self.owner == agent


class Ledger(Sealed):
    accounts: dict[str, Account] = {}
    supply: int = 0

    def open(self, name: str, cents: int = 0, *, owner: str | None = None, public: bool = False) -> None:
        """Open an account. Only `owner`, or else the agent of that name, can see its balance, unless it is public."""
        require(name not in self.accounts, f"{name} already has an account")
        if cents and not founding():
            raise ValueError("money is issued only during setup: open the account empty, then transfer")
        self.accounts[name] = Account(cents=cents, owner=None if public else owner or name)
        self.supply += cents

    def close(self, name: str, heir: str) -> None:
        """Close an account, and move what it holds to `heir`."""
        require(name != heir, "an account cannot inherit from itself")
        self.transfer(name, heir, self.balance(name))
        del self.accounts[name]

    def balance(self, name: str) -> int:
        require(name in self.accounts, f"{name} has no account")
        return self.accounts[name].cents

    def transfer(self, payer: str, payee: str, cents: int) -> None:
        if type(cents) is not int:
            raise TypeError(f"money moves in whole cents, not {cents!r}: use // or round()")
        require(cents >= 0, "a payment cannot be negative")
        require(payee in self.accounts, f"{payee} has no account")
        require(self.balance(payer) >= cents, f"{payer} does not have enough money")
        self.accounts[payer].cents -= cents
        self.accounts[payee].cents += cents

    def total(self) -> int:
        return sum(account.cents for account in self.accounts.values())
