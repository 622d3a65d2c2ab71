"""Cuts a failing script down to what it needs in order to fail."""

from collections.abc import Callable, Iterator
from typing import Any

from ..protocol.requests.gate import Script, ScriptedAct


def _simpler(value: Any) -> Iterator[Any]:
    """Values that are one step simpler than `value`: a smaller number, a shorter list or text."""
    if type(value) in (int, float):
        yield from (
            small for small in dict.fromkeys((0, 1, 2, int(value / 2), int(value) - 1)) if abs(small) < abs(value)
        )
    elif isinstance(value, list):
        yield from (value[:index] + value[index + 1 :] for index in range(len(value)))
    elif isinstance(value, dict):
        yield from ({**value, key: simpler} for key, part in value.items() for simpler in _simpler(part))
    elif isinstance(value, str) and len(value) > 12:
        yield value[:1]


class _Shrinker:
    """Holds the smallest failing script so far."""

    def __init__(self, script: Script, attempt: Callable[[Script], Script | None]) -> None:
        self.script, self._attempt = script, attempt

    def accept(self, candidate: Script) -> bool:
        """Take `candidate` as the script if it still fails, and say whether it did."""
        smaller = self._attempt(candidate) if candidate != self.script else None
        self.script = smaller or self.script
        return smaller is not None

    def cut(self, replace: Callable[[list[list[ScriptedAct]]], list[list[ScriptedAct]]]) -> None:
        """Try `replace` on runs of ticks, from the whole script down to single ticks."""
        size = len(self.script["ticks"])
        while size:
            start = misses = 0
            while start < len(ticks := self.script["ticks"]) and misses < 40:
                shorter = ticks[:start] + replace(ticks[start : start + size]) + ticks[start + size :]
                if not self.accept({**self.script, "ticks": shorter}):
                    start += size
                    if shorter != ticks:
                        misses += 1
            size //= 2

    def simplify_acts(self) -> None:
        """In each tick, drop acts and simplify their arguments for as long as it still fails."""
        for tick in range(len(self.script["ticks"])):
            improved = True
            while improved and tick < len(ticks := self.script["ticks"]):
                acts = ticks[tick]
                options = [*_simpler(acts)]
                options += [
                    [*acts[:i], other, *acts[i + 1 :]] for i, act in enumerate(acts) for other in _simpler_acts(act)
                ]
                improved = any(
                    self.accept({**self.script, "ticks": [*ticks[:tick], option, *ticks[tick + 1 :]]})
                    for option in options
                )


def _simpler_acts(act: ScriptedAct) -> Iterator[ScriptedAct]:
    return ({**act, "args": args} for args in _simpler(act.get("args", {})))


def shrink(script: Script, start_seed: int, attempt: Callable[[Script], Script | None]) -> Script:
    """The smallest script that could be found to fail as `script` does.

    `attempt` gives a script up to the same failure, or None if it does not fail so or the effort is spent.
    """
    shrinker = _Shrinker(script, attempt)
    for _ in range(3):
        before = shrinker.script
        shrinker.accept({**shrinker.script, "crowd": False})
        shrinker.accept({**shrinker.script, "seed": start_seed})
        shrinker.cut(lambda ticks: [[] for _ in ticks])
        shrinker.cut(lambda ticks: [])
        for agent in shrinker.script["cast"]:
            ticks = [[act for act in acts if act["agent"] != agent] for acts in shrinker.script["ticks"]]
            cast = [other for other in shrinker.script["cast"] if other != agent]
            shrinker.accept({**shrinker.script, "ticks": ticks, "cast": cast})
        shrinker.simplify_acts()
        if shrinker.script == before:
            break
    return shrinker.script
