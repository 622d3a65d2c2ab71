"""An agent's action space: Discrete if every call can be listed, and else an action with its arguments."""

import math
from collections.abc import Collection, Sequence
from itertools import product
from typing import Any

import numpy as np
from gymnasium import spaces

from ...lang.handles import Act
from ...protocol.descriptions import SpaceShape
from ..checks import MOST_ACTIONS, plain_data
from .codecs import OutOfSpace, convert_part, index_of
from .composites import Fields
from .shapes import codec_for


class ActionCodec:
    """Makes the action space of a world, and turns its samples into acts.

    `choices` says what each number of the space, or of its "action", stands for. None lets the tick pass.
    """

    def __init__(self, shapes: dict[str, dict[str, SpaceShape]], agents: Sequence[str], may_idle: bool) -> None:
        codecs = {
            action: {name: codec_for(shape, agents) for name, shape in parameters.items()}
            for action, parameters in shapes.items()
        }
        options = {action: [codec.values or () for codec in codecs[action].values()] for action in shapes}
        counts = [math.prod(map(len, values)) for values in options.values()]
        self._arguments: dict[str, Fields] = {}  # stays empty if a number stands for a whole call
        self.choices: list[Act | None] = []
        if all(counts) and sum(counts) <= MOST_ACTIONS:
            for action, parameters in shapes.items():
                calls = product(*options[action])
                self.choices += [Act(action, dict(zip(parameters, values, strict=True))) for values in calls]
        else:
            self.choices += [Act(action, {}) for action in shapes]
            self._arguments = {action: Fields(fields) for action, fields in codecs.items() if fields}
        if may_idle:
            self.choices.append(None)

    def space(self) -> spaces.Space[Any]:
        which: spaces.Space[Any] = spaces.Discrete(len(self.choices))
        if not self._arguments:
            return which
        arguments = spaces.Dict({action: codec.space for action, codec in self._arguments.items()})
        return spaces.Dict({"action": which, "args": arguments})

    def mask(self, offered: Collection[str]) -> Any:
        """Which choices are on offer, in the form that the space's `sample` takes."""
        mask = np.array([choice is None or choice.name in offered for choice in self.choices], np.int8)
        return {"action": mask, "args": None} if self._arguments else mask

    def _choice(self, number: Any) -> Act | None:
        return self.choices[index_of(number, 0, len(self.choices))]

    def decode(self, sample: Any) -> list[Act]:
        """The acts that a sample stands for. It also takes `act(...)`, None, or a list of any of these."""
        if sample is None:
            return []
        if isinstance(sample, Act):
            return [Act(str(sample.name), plain_data(sample.args, f"an argument of {sample.name}"))]
        if isinstance(sample, list):
            return [act for part in sample for act in self.decode(part)]
        if not self._arguments:
            chosen = self._choice(sample)
        elif isinstance(sample, dict) and "action" in sample and isinstance(sample.get("args", {}), dict):
            chosen = convert_part("action", self._choice, sample["action"])
        else:
            raise OutOfSpace(sample, "a dict of action and args")
        if chosen is None:
            return []
        if chosen.name not in self._arguments:
            return [chosen]
        encoded = sample.get("args", {}).get(chosen.name, {})
        arguments = convert_part(f"args.{chosen.name}", self._arguments[chosen.name].decode, encoded)
        return [Act(chosen.name, plain_data(arguments, f"an argument of {chosen.name}"))]
