"""Who is in the world at a commit. No commit records it, so the world's program is asked."""

from collections.abc import Iterable

from worldcode_library import commits
from worldcode_library.store import Store

from ..engine.engine import Engine
from ..engine.programs import Loaded
from ..engine.worker import Worker
from . import reader
from .writer import position


def rosters(store: Store, worker: Worker, names: Iterable[str]) -> dict[str, set[str]]:
    """The agents at each of the commits `names`. Each program is loaded once."""
    loaded: dict[str, Loaded] = {}
    agents = {}
    for name in dict.fromkeys(names):
        program = commits.read(store, name).program
        if program not in loaded:
            loaded[program] = Loaded(worker, reader.program_at(store, name))
        engine = Engine(loaded[program], position(store, name))
        agents[name] = set(engine.agents())
        engine.close_session()
    return agents
