"""Where a sealed part uses what its caller gave it.

A built-in runs with the rights of the module that calls it, and a lazy iterable or a look-alike can hide one, such as
the `pop` of the part's own dict. This module seals nothing, so it has no rights to lend.
"""

from collections.abc import Iterable

from worldcode.lang import Context, Random


def names_in(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def tick_of(ctx: Context) -> int:
    return int(ctx.tick)


def lot_from(random: Random) -> int:
    return int(random.randrange(2**53))
