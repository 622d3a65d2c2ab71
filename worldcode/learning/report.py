"""How a branch's program does, beside the baseline. Only here are test episodes scored."""

from typing import TypedDict

from worldcode_library.store import Store

from ..engine.programs import Loaded
from ..engine.worker import Worker
from ..history import reader, refs
from . import scores
from .evidence import Evidence
from .loop import RoundRow, round_row, stored_rounds
from .trajectories import SPLITS, TEST, TRAIN


class LearningReport(TypedDict):
    """The scores of a branch's program, and the candidates that led to it."""

    branch: str
    commit: str
    episodes: dict[str, int]  # by split
    scores: dict[str, scores.BesideBaseline]  # by split, and "test_unseen" for test cases that training lacks
    rollouts: list[scores.RolloutRow]
    rounds: list[RoundRow]
    notes: list[str]


def report(store: Store, branch: str, worker: Worker, evidence: Evidence) -> LearningReport:
    """Score the program at the head of `branch` on every split."""
    head = refs.head(store, branch)
    loaded = Loaded(worker, reader.program_at(store, head))
    episodes = {split: evidence.in_split(split) for split in SPLITS}
    scored = {split: scores.one_step(loaded, episodes[split]) for split in SPLITS}
    trained = {score.truth.pair for score in scored[TRAIN]}
    scored["test_unseen"] = [score for score in scored[TEST] if score.truth.pair not in trained]
    return {
        "branch": branch,
        "commit": head,
        "episodes": {split: len(episodes[split]) for split in SPLITS},
        "scores": {split: scores.beside_baseline(scored[split]) for split in scored},
        "rollouts": scores.rollouts(loaded, episodes[TEST]),
        "rounds": [round_row(verdict) for verdict in stored_rounds(store, branch)],
        "notes": evidence.notes,
    }
