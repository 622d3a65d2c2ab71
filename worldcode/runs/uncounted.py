"""Counts the replies, actions and calls that were lost in a stretch of history.

A difference between two arms of an experiment may come from nothing else.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from worldcode_library import commits
from worldcode_library.commits import Commit
from worldcode_library.store import Store

from ..history import reader, records, tick_records
from ..minds.memory.storage import MindStore
from ..minds.models.answers import PROMPT_CUT
from ..protocol.side_records import Exchange
from ..protocol.uncounted import Uncounted


def total(parts: Iterable[Uncounted]) -> Uncounted:
    """The sum of each count."""
    return Uncounted(*map(sum, zip(*parts, strict=True)))


def count(store: Store, branch: str, head: str, after_tick: int) -> Uncounted:
    """Count over the ticks after `after_tick`, up to the commit `head` of `branch`."""
    return total(
        part
        for commit in _ticks(store, head, after_tick)
        for part in (_by_world(store, commit), _by_models(store, branch, commit))
    )


def count_for_models(store: Store, branch: str, head: str, after_tick: int) -> Uncounted:
    """As `count`, without the faults and refusals, for a caller that has counted those as it ran."""
    return total(_by_models(store, branch, commit) for commit in _ticks(store, head, after_tick))


def count_in_flight(store: Store, branch: str, head: str) -> Uncounted:
    """Count in the tick after `head`, at which the run has stopped, as it does when the server cuts a prompt."""
    prefix = f"{commits.link(store, head).tick + 1}/"
    stored = records.EXCHANGE.checked(store.records_with_prefix(branch, records.EXCHANGE.name, prefix))
    return _by_servers([record.body for record in stored if record.body["commit"] == head])


def _ticks(store: Store, head: str, after_tick: int) -> Iterator[Commit]:
    """Each tick's own commit, without those between ticks."""
    return (next(same) for _, same in groupby(reader.walk(store, head, after_tick + 1), lambda commit: commit.tick))


def _by_world(store: Store, commit: Commit) -> Uncounted:
    """The acts of one tick that faulted or were refused."""
    statuses = Counter(outcome[0] for outcome in reader.outcomes(store, commit) if outcome != "ok")
    return Uncounted(faults=statuses["fault"], refused=statuses["refused"])


def _by_models(store: Store, branch: str, commit: Commit) -> Uncounted:
    """The invalid replies, failed calls and cut prompts of one tick."""
    if commit.minds is None:
        return Uncounted()
    exchanges = [
        record.body for record in tick_records.leading_to(store, branch, commit.id, records.EXCHANGE, f"{commit.tick}/")
    ]
    mind_store = MindStore(store).open(commit.minds)
    traces = [mind_store.state(agent).trace for agent in {exchange["agent"] for exchange in exchanges}]
    turns = [trace for trace in traces if trace.get("tick") == commit.tick]
    in_turns = Uncounted(
        invalid=sum(len(turn.get("invalid", ())) for turn in turns),
        cut_prompts=sum(bool(call.get("cut")) for turn in turns for call in turn.get("calls", ())),
    )
    return total([in_turns, _by_servers(exchanges)])


def _by_servers(exchanges: list[Exchange]) -> Uncounted:
    """The calls that failed or were cut. A probe only tests the server, so no agent loses anything by it."""
    flaws = [exchange["flaw"] for exchange in exchanges if exchange["flaw"] and exchange["purpose"] != "probe"]
    cut = sum(flaw.startswith(PROMPT_CUT) for flaw in flaws)
    return Uncounted(failed_calls=len(flaws) - cut, cut_prompts=cut)
