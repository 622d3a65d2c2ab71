"""How a feature takes part in loading a program and in its steps, so that the tick need not import it.

A feature subclasses `Feature` in its own folder, overrides the hooks that it needs, and is listed in `worker.FEATURES`.
One that only answers requests needs no hooks.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol, Self

from worldcode_vm.probes import Probing

from ..protocol import inputs
from ..protocol.descriptions import Description
from ..protocol.errors import Problem
from ..protocol.inputs import Act, Input
from ..protocol.steps import Outcome
from .failures import Stopped
from .program import Natives, Program
from .session import Session

Task = Callable[[Session], None]  # a feature's work in a tick, which takes a place among the rules


class TickActions(Protocol):
    """What a feature's action may use of `actions.Turns`, which applies the acts of one tick."""

    session: Session
    tick: int
    faults: list[Problem]

    def take(self, act: Act) -> Outcome: ...
    def copy_for(self, agent: str) -> "TickActions": ...


class ActionResult(NamedTuple):
    """How an action that a feature provides has ended."""

    outcome: Outcome
    uses_turn: bool  # whether it counts as the agent's main action in this tick


ActionHandler = Callable[[TickActions, Act], ActionResult]


class Feature:
    """A feature's hooks and state for one loaded program. Each hook does nothing unless it is overridden."""

    def __init__(self, program: Program) -> None:
        self.program = program  # it has yet to be loaded

    @classmethod
    def of(cls, program: Program) -> Self:
        """The instance that belongs to `program`."""
        return program.attached(cls)

    def natives(self) -> Natives:
        """The names that the feature adds to the submodules of `worldcode.lang`, for its standard part to import."""
        return {}

    def on_load(self) -> None:
        """Read the program, which has just loaded. Raise Stopped to refuse it."""

    def describe(self, description: Description) -> None:
        """Add to what the host is told of the program."""

    def actions(self, other_inputs: Sequence[Input]) -> Mapping[str, ActionHandler]:
        """The feature's own actions by name, for a tick that has `other_inputs` beside its acts.

        It is asked at most once in a tick, and only when an act names an action that the world does not define.
        """
        return {}

    def offers_an_action(self) -> bool:
        """Whether agents can act through this feature when none of the world's own actions is on offer."""
        return False

    def before_rules(self) -> Sequence[Task]:
        """What runs in each tick before the world's rules."""
        return ()

    def after_rules(self) -> Sequence[Task]:
        """What runs in each tick after the world's rules."""
        return ()

    def apply_input(self, session: Session, step_input: Input) -> bool:
        """Apply an input between ticks if it is of one of the feature's kinds, and say whether it was."""
        return False

    def on_carry_over(self, old: Session, new: Session) -> None:
        """Note that `new` has taken over the state of `old`, for a patch. Raise Stopped to refuse the patch."""

    def after_patch(self, session: Session) -> None:
        """Finish a patch's step, once its migration has run."""

    def after_intervention(self, session: Session) -> None:
        """Finish an intervention's step, once the person's statements have run."""

    def adjudicator(self) -> str | None:
        """Who decided the running call, if the feature is making it on someone's word. Only tracers ask."""
        return None


class _Registry:
    """The features that a program was loaded with."""

    def __init__(self, program: Program) -> None:
        self.features: list[Feature] = []


def features_of(program: Program) -> list[Feature]:
    """A program's features, in the order in which their hooks run."""
    return program.attached(_Registry).features


def load_program(
    spec: inputs.Program,
    feature_types: Sequence[type[Feature]],
    on_print: Callable[[str], None],
    probing: Probing | None = None,
    revision: str = "",
) -> Program:
    """Load a program with these features. Raises Stopped if it is refused."""
    program = Program(spec, revision)
    features = features_of(program)
    features.extend(feature_type.of(program) for feature_type in feature_types)
    try:
        program.load([feature.natives() for feature in features], on_print, probing)
        for feature in features:
            feature.on_load()
    except Stopped:
        program.close()
        raise
    return program
