"""Keeps each run of a sweep to its arm's minds, so that runs made with different minds are never pooled."""

from worldcode_library.store import Store

from ...history import records
from ...minds.user_modules import UserModules
from ...protocol.errors import Paused, UsageError
from ...scenario.scenario_file import Scenario
from ...scenario.settings import Settings

Digests = dict[str, str]  # of the user's modules, by name


def _digests(settings: Settings) -> Digests:
    return UserModules(settings.folder, settings.scenario.classes).digests()


def _edited(settings: Settings, expected: Digests) -> list[str]:
    """The modules whose code is not the expected one.

    A module that is installed here, and so not taken for the user's, is not compared.
    """
    return [name for name, digest in _digests(settings).items() if expected.get(name, digest) != digest]


def modules_of(settings: Settings) -> Digests:
    """The code of an arm's classes: minds, retrievers, and the user's modules that they import."""
    digests = _digests(settings)
    for name in settings.scenario.classes:
        if name.partition(":")[0] not in digests:
            hint = "put its .py file beside the scenario, or install it here as well as on the workers"
            raise UsageError(f"there is no module for the class {name}", hint)
    return digests


def begin(store: Store, branch: str, settings: Settings, expected: Digests) -> None:
    """Check that this worker has the code that the sweep began with, and mark the branch as a sweep's run.

    The caller holds the branch.
    """
    if edited := _edited(settings, expected):
        hint = "edit no class while a sweep runs, and give every worker the same files; then run the sweep again"
        raise Paused(f"a worker's copy of {', '.join(edited)} is not the one that the sweep began with", hint)
    if records.MIND_MODULES.latest(store, branch) != {"modules": expected}:
        records.MIND_MODULES.append(store, branch, "", {"modules": expected})


def require_own_minds(store: Store, branch: str, settings: Settings, minds: Scenario | None) -> None:
    """Refuse to let `minds` play a sweep's run by hand, unless they are its arm's. None is actions given in advance."""
    if (recorded := records.MIND_MODULES.latest(store, branch)) is None:
        return
    arm = settings.scenario
    hint = f"fork it, with worldcode fork NAME --branch {branch}, and run the fork"
    if minds is None or minds.game_master != arm.game_master or any(mind not in arm.minds for mind in minds.minds):
        raise UsageError(f"{branch} is a run of a sweep, so only its arm's minds may play it", hint)
    if edited := _edited(settings, recorded["modules"]):
        raise UsageError(f"{branch} is a run of a sweep, and {', '.join(edited)} has been edited since", hint)
