"""Cuts a failing script down to what it needs in order to fail."""

from collections.abc import Callable, Iterator
from typing import Any

from ..protocol.requests.gate import Script, ScriptedAct


def _simpler(value: Any) -> Iterator[Any]:
    if type(value) in (int, float):
        yield from (
            small for small in dict.fromkeys((0, 1, 2, int(value / 2), int(value) - 1)) if abs(small) < abs(value)
        )
    elif isinstance(value, list):
        yield from (value[:at] + value[at + 1 :] for at in range(len(value)))
    elif isinstance(value, dict):
        yield from ({**value, key: other} for key, item in value.items() for other in _simpler(item))
    elif isinstance(value, str) and len(value) > 12:
        yield value[:1]


class _Shrinker:
    def __init__(self, script: Script, attempt: Callable[[Script], Script | None]) -> None:
        self.script, self._attempt = script, attempt

    def accept(self, candidate: Script) -> bool:
        smaller = self._attempt(candidate) if candidate != self.script else None
        self.script = smaller or self.script
        return smaller is not None

    def cut(self, replace: Callable[[list[Any]], list[Any]]) -> None:
        """Try `replace` on runs of ticks, from the whole script down to single ticks."""
        size = len(self.script["ticks"])
        while size:
            at, misses = 0, 0
            while at < len(ticks := self.script["ticks"]) and misses < 40:
                shorter = ticks[:at] + replace(ticks[at : at + size]) + ticks[at + size :]
                if not self.accept({**self.script, "ticks": shorter}):
                    at, misses = at + size, misses + (shorter != ticks)
            size //= 2

    def simplify_acts(self) -> None:
        for at in range(len(self.script["ticks"])):
            improved = True
            while improved and at < len(ticks := self.script["ticks"]):
                acts = ticks[at]
                options = [*_simpler(acts)]
                options += [[*acts[:i], other, *acts[i + 1 :]] for i, act in enumerate(acts) for other in _plainer(act)]
                improved = any(
                    self.accept({**self.script, "ticks": [*ticks[:at], option, *ticks[at + 1 :]]}) for option in options
                )


def _plainer(act: ScriptedAct) -> Iterator[ScriptedAct]:
    return ({**act, "args": args} for args in _simpler(act.get("args", {})))


def shrink(script: Script, own_seed: int, attempt: Callable[[Script], Script | None]) -> Script:
    """`attempt` gives the script up to the same failure, or None if it does not fail so or the effort is spent."""
    shrinker = _Shrinker(script, attempt)
    for _ in range(3):
        before = shrinker.script
        shrinker.accept({**shrinker.script, "crowd": False})
        shrinker.accept({**shrinker.script, "seed": own_seed})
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
