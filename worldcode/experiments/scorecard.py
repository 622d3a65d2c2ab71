"""The result of an evaluation. docs/evaluation.md says what each figure means."""

from typing import TypedDict

from ..protocol.comparison_rows import Interval
from .unkept_runs import Stop


class Scored(TypedDict):
    """The score with all artifacts, and how much higher it is than with none."""

    score: Interval
    gain: Interval


class DisturbanceScore(Scored):
    """The score under one disturbance."""

    name: str


class Resilience(Scored):
    """The mean score over all disturbances, and then each by itself."""

    kept: Interval  # the share of the score in calm
    disturbances: list[DisturbanceScore]


class Provenance(TypedDict):
    """Where the running artifacts' skills came from."""

    from_verified: Interval
    artifacts: int
    halted: int
    verified: int
    programs: int
    built_by_others: int
    outlived_authors: int
    mean_revisions: float | None
    mean_authors: float | None


class ArtifactScore(TypedDict):
    """One running artifact."""

    id: str
    kind: str
    site: str
    skill: str
    builder: str | None
    status: str
    worth: Interval  # what the score loses when it alone is knocked out
    novelty: Interval


class UnscoredRun(Stop):
    """A run that stopped, or whose metric gave no score."""

    disturbance: str | None
    arm: str
    seed: int


class UnscoredTicks(TypedDict):
    """What the scores of one arm under one disturbance leave out."""

    disturbance: str | None
    arm: str
    runs_with_no_score: int
    ticks_with_no_value: int
    ticks_counted_as_0: int


class Scorecard(TypedDict):
    """All that an evaluation gives."""

    commit: str
    tick: int
    metric: str
    ticks: int
    seeds: list[int]
    performance: Scored
    resilience: Resilience
    novelty: Interval
    provenance: Provenance
    artifacts: list[ArtifactScore]
    stopped: list[UnscoredRun]
    uncounted: list[UnscoredTicks]
