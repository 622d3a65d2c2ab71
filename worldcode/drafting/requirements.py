"""What a draft needs beyond passing `check`."""

from ..engine.engine import Engine
from ..engine.programs import Loaded, assemble
from ..engine.worker import Worker
from ..runs.init import parameters
from ..scenario.scenario_file import LoadedScenario
from .vacuous_checks import vacuous_examples, vacuous_invariants

_NEEDED = ("action", "view", "policy", "metric", "invariant", "example")


def shortfalls(worker: Worker, draft: LoadedScenario) -> list[str]:
    """What a world that has passed `check` still lacks, in words for the model and the person."""
    loaded = Loaded(worker, assemble(draft.source))
    engine = Engine(loaded)
    setup = engine.step([{"kind": "setup", "seed": draft.scenario.seed, "params": parameters(loaded, {})}])
    lacks = [] if engine.agents() else ["The world has no agent after setup."]
    lacks += [f"The world has no @{role}." for role in _NEEDED if not loaded.definitions(role)]
    lacks += [
        f"The invariant {name} cannot fail: no state was found, within the types and bounds, on which it is false."
        for name in vacuous_invariants(loaded, engine, setup.read("standing", None))
    ]
    lacks += [
        f"The example {name} cannot fail: no assertion failed when setup, actions, rules and views were broken."
        for name in vacuous_examples(loaded)
    ]
    engine.close()
    return lacks
