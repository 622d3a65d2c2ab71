"""How a branch's program does, beside the baseline. Only here are test episodes scored."""

from typing import Any

from worldcode_library.store import Store

from ..engine.programs import Loaded
from ..engine.worker import Worker
from ..history import reader, refs
from . import scores
from .evidence import Evidence
from .loop import round_row, rounds_of
from .trajectories import SPLITS, TEST, TRAIN


def report(store: Store, branch: str, worker: Worker, evidence: Evidence) -> dict[str, Any]:
    head = refs.head(store, branch)
    loaded, parts = Loaded(worker, reader.program_at(store, head)), {split: evidence.part(split) for split in SPLITS}
    marks = {split: (scores.one_step(loaded, part), scores.copying(part)) for split, part in parts.items()}
    known = {step.pair for episode in parts[TRAIN] for step in episode.steps}
    model, copied = ([found for found in side if found.truth.pair not in known] for side in marks[TEST])
    marks["test_unseen"] = model, copied
    return {
        "branch": branch,
        "commit": head,
        "episodes": {split: len(part) for split, part in parts.items()},
        "scores": {key: {"model": scores.summary(a), "baseline": scores.summary(b)} for key, (a, b) in marks.items()},
        "rollouts": scores.rollouts(loaded, parts[TEST]),
        "rounds": [round_row(found) for found in rounds_of(store, branch)],
        "notes": evidence.notes,
    }
