"""Standard parts. Each is world-language source, compiled with the world that imports it and stored with its runs."""

from worldcode.parts.ledger import Ledger

__all__ = ["Ledger"]
