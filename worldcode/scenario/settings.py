"""Keeps each branch's scenario with it, and knows whether this user wrote that.

A repository can come from anyone, and a scenario can name a class to import or a server to send a key to. So each
is signed with a secret of this user's, and one with another signature plays no such mind until the user says so.
Nor does it name a file for the host to read, or give a worker more time or memory than usual.
"""

import hmac
import os
import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from worldcode_library import encoding
from worldcode_library.errors import Damaged
from worldcode_library.store import Store

from ..protocol.errors import UsageError
from ..protocol.inputs import WORLD_FILE
from .scenario_file import Scenario, WorkerSection, validated


class Settings(NamedTuple):
    scenario: Scenario
    world_file: str  # where the world was read from, for messages and for `propose` with no patch
    folder: str  # where a mind's class is looked for
    pool: str  # branches that have the same one reuse each other's model replies
    scenario_file: str = ""  # where the scenario was read from, if it is still just what that said
    trusted: bool = True
    signature: str | None = None  # the user's, on settings that another machine is to save for them

    def own_file(self) -> Path:
        """The file that this user made the world from. Only such a file is kept by its full path."""
        if not os.path.isabs(self.world_file):
            hint = "name a patch; or save worldcode source to a file, edit that, and propose it with --whole"
            raise UsageError("this branch was not made from a file of yours on this machine", hint)
        return Path(self.world_file)


def _secret() -> bytes:
    path = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state", "worldcode", "secret")
    with suppress(OSError):
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            draft = path.with_suffix(f".{secrets.token_hex(4)}")
            draft.write_bytes(secrets.token_bytes(32))
            with suppress(FileExistsError):  # another process got there first
                os.link(draft, path)
            draft.unlink()
        return path.read_bytes()
    return _FOR_THIS_PROCESS


_FOR_THIS_PROCESS = secrets.token_bytes(32)


def new_pool() -> str:
    return secrets.token_hex(8)


def _signature(body: dict[str, Any]) -> str:
    return hmac.new(_secret(), encoding.encode(body), "sha256").hexdigest()


def _reaches_out(scenario: Scenario) -> bool:
    return bool(scenario.models) or any(mind.imports for mind in scenario.castings)


def signed(settings: Settings) -> dict[str, Any]:
    scenario = settings.scenario.model_dump(by_alias=True, exclude_defaults=True)
    body = {"scenario": scenario, "world_file": settings.world_file, "folder": settings.folder, "pool": settings.pool}
    body |= {"scenario_file": settings.scenario_file} if settings.scenario_file else {}
    own = _signature(body) if settings.signature is None and settings.trusted else ""
    return body | {"signature": settings.signature or own}


def handed_over(body: dict[str, Any]) -> Settings:
    """What `signed` gave, straight from the user's own process and not from a store."""
    scenario = validated(body["scenario"], "the scenario")
    places = body["world_file"], body["folder"], body["pool"], body.get("scenario_file", "")
    return Settings(scenario, *places, signature=body["signature"])


def save(store: Store, branch: str, settings: Settings) -> None:
    store.append(branch, "settings", "", signed(settings))


def _modest(scenario: Scenario) -> Scenario:
    asked = scenario.worker.model_dump()
    worker = WorkerSection(**{key: min(asked[key], usual) for key, usual in WorkerSection().model_dump().items()})
    return scenario.model_copy(update={"worker": worker})


def load(store: Store, branch: str, trust: bool = False) -> Settings:
    """With `trust`, a stranger's scenario is taken as it stands."""
    body = store.latest(branch, "settings") or {"scenario": {}}
    if not isinstance(body, dict):
        raise Damaged(f"the scenario of the branch {branch} is malformed")
    signature = encoding.encode(body.pop("signature", ""))
    scenario, folder = validated(body.get("scenario"), f"the scenario of the branch {branch}"), str(body.get("folder"))
    pool = str(body.get("pool", branch))
    if hmac.compare_digest(signature, encoding.encode(_signature(body))):
        return Settings(scenario, body["world_file"], folder, pool, body.get("scenario_file", ""))
    if trust:
        return Settings(scenario, WORLD_FILE, folder, pool)
    return Settings(_modest(scenario), WORLD_FILE, folder, pool, trusted=not _reaches_out(scenario))


def for_run(settings: Settings, model: str | None, base_url: str | None, people: Sequence[str] = ()) -> Scenario:
    """The scenario as this run plays it. Of a stranger's scenario, only what the user names is used."""
    scenario = settings.scenario
    if not settings.trusted and model is not None:
        plain = {"embeddings": None, "retriever": None}
        scenario = scenario.with_each_mind(lambda mind: {"memory": mind.memory.model_copy(update=plain)})
        scenario = scenario.model_copy(update={"models": {}, "pairs": {}})
    elif not settings.trusted and any(
        mind.model or mind.imports or mind.memory.embeddings for mind in scenario.castings
    ):
        wants = [f"import {name} from {settings.folder}" for mind in scenario.castings for name in mind.imports]
        wants += [
            f"send ${m.api_key_env} to {m.base_url or 'your default model server'}" for m in scenario.models.values()
        ]
        hint = "if you want that, add --trust; or choose the model yourself, with --model and --base-url"
        raise UsageError(f"this scenario was not made by you here, and it would {'; and '.join(wants)}", hint)
    return scenario.played_by(model, base_url, people)


def for_idle_run(settings: Settings, model: str | None, base_url: str | None) -> Scenario | None:
    """With no minds but the game master, if there is one: a scripted attempt needs its ruling too."""
    if settings.scenario.game_master is None:
        return None
    alone = settings._replace(scenario=settings.scenario.model_copy(update={"minds": []}))
    return for_run(alone, model, base_url).model_copy(update={"minds": []})
