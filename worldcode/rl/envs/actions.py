"""An agent's action space: Discrete if every call can be listed, and else an action with its arguments."""

import math
from collections.abc import Collection, Sequence
from itertools import product
from typing import Any

import numpy as np
from gymnasium import spaces

from ...lang.handles import Act
from ..planner import MOST_ACTIONS, plain
from .codecs import Misfit, place, under
from .composites import Fields
from .shapes import codec_for


class Actions:
    """`choices` says what each number of the space, or of its "action", stands for. None lets the tick pass."""

    def __init__(self, shapes: dict[str, dict[str, Any]], names: Sequence[str], idle: bool) -> None:
        self._arguments = {
            action: Fields({name: codec_for(shape, names) for name, shape in parameters.items()})
            for action, parameters in shapes.items()
            if parameters
        }
        options: dict[str, dict[str, Sequence[Any]]] = {action: {} for action in shapes}
        options |= {
            action: {name: codec.values or () for name, codec in found.fields.items()}
            for action, found in self._arguments.items()
        }
        counts = [math.prod(map(len, found.values())) for found in options.values()]
        self.is_discrete = all(counts) and sum(counts) <= MOST_ACTIONS
        self.choices: list[Act | None] = [
            Act(action, dict(zip(found, values, strict=False)))
            for action, found in options.items()
            for values in (product(*found.values()) if self.is_discrete else [()])
        ]
        self.choices += [None] * idle

    def space(self) -> spaces.Space[Any]:
        which: spaces.Space[Any] = spaces.Discrete(len(self.choices))
        if self.is_discrete or not self._arguments:
            return which
        arguments = spaces.Dict({action: found.space for action, found in self._arguments.items()})
        return spaces.Dict({"action": which, "args": arguments})

    def mask(self, offered: Collection[str]) -> Any:
        """In the form that the space's `sample` takes."""
        mask = np.array([choice is None or choice.name in offered for choice in self.choices], np.int8)
        return mask if self.is_discrete or not self._arguments else {"action": mask, "args": None}

    def decode(self, sample: Any) -> list[Act]:
        """Beside a sample of the space, it takes `act(...)`, None, or a list of any of these."""
        if sample is None:
            return []
        if isinstance(sample, Act):
            return [Act(str(sample.name), plain(sample.args, f"an argument of {sample.name}"))]
        if isinstance(sample, list):
            return [found for item in sample for found in self.decode(item)]
        if self.is_discrete or not self._arguments:
            return list(filter(None, [self.choices[place(sample, 0, len(self.choices))]]))
        if not isinstance(sample, dict) or "action" not in sample or not isinstance(sample.get("args", {}), dict):
            raise Misfit(sample, "a dict of action and args")
        chosen = self.choices[under("action", lambda number: place(number, 0, len(self.choices)), sample["action"])]
        if chosen is None or chosen.name not in self._arguments:
            return list(filter(None, [chosen]))
        given = sample.get("args", {}).get(chosen.name, {})
        arguments = under(f"args.{chosen.name}", self._arguments[chosen.name].decode, given)
        return [Act(chosen.name, plain(arguments, f"an argument of {chosen.name}"))]
