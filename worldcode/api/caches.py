"""What an Explorer and its Moments have read, so that they need not read it again."""

from typing import Any

from worldcode_library.skills import Skills
from worldcode_library.store import Store

from ..gamemaster.recent_rulings import RecentRulings
from ..history.activity import ActivityCache
from ..history.cache import LruCache
from ..history.metric_samples import MetricSampler
from ..history.state_cache import StateCache
from ..minds.memory.snapshots import SnapshotCache
from ..runs.agent_views import AgentViews


class Caches:
    """Commits never change, so nothing here goes stale. Threads may share it."""

    def __init__(self, store: Store) -> None:
        self.states = StateCache(store)
        self.activity = ActivityCache(store)
        self.metrics = MetricSampler(store)
        self.rulings = RecentRulings(store)
        self.minds = SnapshotCache(store)
        self.views = AgentViews(store, self.states, self.activity)
        self.skills: LruCache[Skills] = LruCache(3)  # by commit
        self.modules: LruCache[set[str]] = LruCache(64)  # the names of a program's modules
        self.results: LruCache[Any] = LruCache(24)  # of slow work, keyed by all that it depends on
