"""Flags a run whose last model agent has left the world, since what follows says nothing about the model."""

from collections.abc import Iterable

from worldcode_library.commits import Commit
from worldcode_library.store import Store

from ..history import tick_records
from ..protocol.side_records import Flag, NewFlag
from ..scenario.scenario_file import Scenario

KIND = "deserted"


class DesertionWatch:
    """Is shown each tick of a branch, and raises a flag each time that its last model agent leaves."""

    def __init__(self, store: Store, branch: str, scenario: Scenario) -> None:
        self._store = store
        self._branch = branch
        self._model_minds = {index for index, mind in enumerate(scenario.minds) if mind.model}
        self._is_settled = False  # no model agent has been seen since the history was last looked into

    def raise_flags(self, commit: Commit, minds_present: Iterable[int]) -> list[Flag]:
        """Raise the flag if it is due. `minds_present` has the index in [[minds]] of each agent's mind."""
        if not self._model_minds.isdisjoint(minds_present):
            self._is_settled = False
            return []
        if self._is_settled or not self._model_minds or not self._has_a_model_planned_since_last_flag(commit):
            self._is_settled = True
            return []
        flag = NewFlag(kind=KIND, agent=None, text="the last agent that a model plays has left the world")
        return [tick_records.raise_flag(self._store, self._branch, commit, flag)]

    def _has_a_model_planned_since_last_flag(self, commit: Commit) -> bool:
        """The history is asked, because the agent may have left between two runs."""
        flags = tick_records.flags(self._store, self._branch, commit.id)
        flagged_at = max((flag["tick"] for flag in flags if flag["kind"] == KIND), default=0)
        exchanges = tick_records.exchanges(self._store, self._branch, commit.id)
        return any(exchange["purpose"] == "plan" and exchange["tick"] > flagged_at for exchange in exchanges)
