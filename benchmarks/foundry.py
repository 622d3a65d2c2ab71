"""Do scripted inventors who share skills leave better machines than isolated ones? The figures are deterministic."""

import sys
from collections.abc import Iterator
from typing import Any

from worldcode.experiments.comparison import pair
from worldcode.experiments.intervals import interval

from .timing import Row, start

_SEEDS = range(101, 111)
_TICKS = 60


def _scores(seed: int, sharing: bool) -> dict[str, float]:
    branch = start("foundry", seed, sharing=sharing)
    faults = branch.run(_TICKS).faults
    card, skills = branch.evaluate(ticks=24, seeds=2, knockouts=False), branch.skills()
    branch.repository.close()
    if faults or card["stopped"]:
        raise AssertionError(f"seed {seed}: {faults} faults, and these runs stopped: {card['stopped']}")
    storms = card["resilience"]
    return {
        "harvest under the held-out disturbances": storms["score"]["mean"],
        **{f"harvest under {row['name']}": row["score"]["mean"] for row in storms["disturbances"]},
        "harvest in calm": card["performance"]["score"]["mean"],
        "gain over no machines, under the disturbances": storms["gain"]["mean"],
        "programs tested": sum(skill["score"] is not None for skill in skills),
        "machines": card["provenance"]["artifacts"],
        "machines that run a verified skill": card["provenance"]["verified"],
    }


def _row(name: str, shared: list[Any], alone: list[Any]) -> Row:
    gain = pair(alone, shared).difference
    means = f"{interval(shared)['mean']:.3f} sharing, {interval(alone)['mean']:.3f} isolated"
    ahead = f"higher on {sum(difference > 0 for difference in gain['by_seed'])} of {gain['seeds']} seeds"
    return Row(f"foundry: {name}", f"{means}; {gain['mean']:+.3f} ({gain['low']:+.3f} to {gain['high']:+.3f}), {ahead}")


def sharing() -> Iterator[Row]:
    pairs = []
    for seed in _SEEDS:
        pairs.append((_scores(seed, True), _scores(seed, False)))
        print(f"seed {seed}, sharing and isolated: {pairs[-1]}", file=sys.stderr)
    for name in pairs[0][0]:
        yield _row(name, [shared[name] for shared, _ in pairs], [alone[name] for _, alone in pairs])
