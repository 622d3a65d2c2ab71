"""What a draft needs beyond passing `check`."""

from ..engine.engine import Engine
from ..engine.programs import Loaded, assemble
from ..engine.worker import Worker
from ..runs.init import parameters
from ..scenario.scenario_file import LoadedScenario
from .vacuous_checks import hollow_examples, hollow_invariants

_NEEDED = ("action", "view", "policy", "metric", "invariant", "example")


def shortfalls(worker: Worker, found: LoadedScenario) -> list[str]:
    """Of a world that has passed `check`, in words for the model and the person."""
    loaded = Loaded(worker, assemble(found.source))
    engine = Engine(loaded)
    setup = engine.step([{"kind": "setup", "seed": found.scenario.seed, "params": parameters(loaded, {})}])
    told = ["The world has no agent after setup."] * (not engine.agents())
    told += [f"The world has no @{role}." for role in _NEEDED if not loaded.definitions(role)]
    told += [
        f"The invariant {name} cannot fail: no state was found, within the types and bounds, on which it is false."
        for name in hollow_invariants(loaded, engine, setup.read("standing", None))
    ]
    told += [
        f"The example {name} cannot fail: no assertion failed when setup, actions, rules and views were broken."
        for name in hollow_examples(loaded)
    ]
    engine.close()
    return told
