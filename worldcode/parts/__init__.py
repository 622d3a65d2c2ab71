"""Standard parts. Each is world-language source, compiled with the world that imports it and stored with its runs."""

from worldcode.parts.grid import Grid
from worldcode.parts.ledger import Ledger
from worldcode.parts.workshop import Workshop

__all__ = ["Grid", "Ledger", "Workshop"]
