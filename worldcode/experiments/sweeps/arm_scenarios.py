"""What an arm's own scenario file means in a sweep. Each key takes effect, or is refused."""

import os
from pathlib import Path
from typing import Any

from ...protocol.errors import UsageError
from ...runs import fork_scenario
from ...scenario import scenario_file
from ...scenario.data.files import read_all
from ...scenario.scenario_file import LoadedScenario
from ...scenario.settings import Settings
from ...text.files import read_text
from .design import Arm, Design


def _has_another_world(source: LoadedScenario, own: Settings) -> bool:
    file = Path(own.folder, own.scenario.world)
    if not os.path.isfile(file) and own.scenario.world == source.scenario.world:
        return False  # a copy of an example's scenario
    return read_text(file) != source.source


def of_arm(source: LoadedScenario, shared: Settings, own: Settings) -> LoadedScenario:
    """What the arm's runs are set up from.

    A file with another world stands alone. Otherwise each table that it has replaces the source's.
    """
    keys = fork_scenario.stated_keys(shared, own)
    if "world" in keys and _has_another_world(source, own):
        return scenario_file.find(own.scenario_file)
    tables: dict[str, Any] = {key: getattr(own.scenario, key) for key in ("params", "data", "limits") if key in keys}
    data = read_all(Path(own.folder), own.scenario.data, source.source) if "data" in keys else source.data
    return source._replace(scenario=source.scenario.model_copy(update=tables), data=data)


def _overridden(own: dict[str, Any], shared: dict[str, Any], by_sweep: dict[str, Any]) -> list[str]:
    """The entries in which an arm's file departs from the source, and which the sweep's file would put back."""
    return [name for name in own if name in by_sweep and own[name] not in (shared.get(name), by_sweep[name])]


def require_honoured(design: Design, arm: Arm, shared: Settings, own: Settings) -> None:
    """Refuse a value that is the arm's own, where all arms must have the same or the sweep's file would replace it."""
    common, wanted = shared.scenario, own.scenario
    for_all_arms = {"budget": design.budget, "calls_per_minute": design.calls_per_minute}
    for key, by_sweep in for_all_arms.items():
        if key in wanted.model_fields_set and getattr(wanted, key) not in (getattr(common, key), by_sweep):
            hint = f"take it out of {arm.scenario}, and set it in the sweep's file"
            raise UsageError(f"its scenario has its own {key}, but all arms share one", hint)
    if "seed" in wanted.model_fields_set and wanted.seed != common.seed:
        hint = f"take it out of {arm.scenario}; the sweep's file has the seeds"
        raise UsageError("its scenario has its own seed, but all arms run on the same seeds", hint)
    params = {name: value for name, value in wanted.params.items() if name not in arm.params}
    clashes = [f"params.{name}" for name in _overridden(params, common.params, design.params)]
    clashes += [f"models.{name}" for name in _overridden(wanted.models, common.models, design.models)]
    if clashes:
        hint = "set it in one place; an arm's own params override both, and a model can have another name"
        raise UsageError(f"its scenario and the sweep's file both set {', '.join(clashes)}", hint)
