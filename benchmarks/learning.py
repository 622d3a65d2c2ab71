"""How fast a learned program is scored, and what a real, small model learns."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from random import Random
from statistics import median

import worldcode
from worldcode.engine.programs import Loaded, assemble
from worldcode.engine.worker import Worker
from worldcode.learning import scores, trajectories

from .local_model import local_model
from .timing import ROUNDS, Row, seconds

_TAXI = Path(__file__).parents[1] / "examples" / "taxi" / "world.py"
_CALLS = 3
_CLIFF = "A grid of 4 rows and 12 columns. An observation is 12 * row + column. Actions: 0 up, 1 right, 2 down, 3 left."


def _record(name: str, episodes: int, length: int) -> Path:
    """Random play in Gymnasium's own environment."""
    import gymnasium

    env, random, path = gymnasium.make(name), Random(0), Path(f"{name}.jsonl")
    with path.open("w") as file:
        for seed in range(episodes):
            seen, steps, done = int(env.reset(seed=seed)[0]), [], False
            while len(steps) < length and not done:
                action = random.randrange(env.action_space.n)
                following, reward, done, _, _ = env.step(action)
                steps.append(trajectories.Transition(seen, action, int(following), reward, done)._asdict())
                seen = int(following)
            print(json.dumps({"transitions": steps}), file=file)
    return path


def scoring() -> Iterator[Row]:
    """From episodes on the host to their figures: loading the program, the contained worker, and every comparison."""
    path = _record("Taxi-v4", 250, 200)
    episodes, program = trajectories.read(path), assemble(_TAXI.read_text())
    count = sum(len(episode.steps) for episode in episodes)

    def score(given: list[trajectories.Episode]) -> None:
        with Worker() as worker:
            if scores.summary(scores.one_step(Loaded(worker, program), given))["all_right"] != 1:
                raise AssertionError("the example must predict every transition")

    for work, run in (("", lambda: score(episodes)), (", from the file", lambda: score(trajectories.read(path)))):
        rate = count / median(seconds(run) for _ in range(ROUNDS))
        yield Row(
            f"scoring {count:,} Taxi transitions{work}", f"{rate:,.0f} transitions/s", ">= 20,000", rate >= 20_000
        )


def local_learning() -> Iterator[Row]:
    """One run, as it comes out. A reply that reaches the cap on its length is not asked for again."""
    size, path = os.environ.get("WORLDCODE_LOCAL_MODEL", "360M"), _record("CliffWalking-v1", 60, 100)
    with local_model(size) as url:
        options = {"about": _CLIFF, "rounds": _CALLS, "max_calls": _CALLS, "reply_tokens": 800}
        try:
            worldcode.learn(path, "learned.worldcode", model="local", base_url=url, **options)
        except worldcode.Paused as paused:
            yield Row(f"SmolLM2-{size} on CliffWalking: paused", paused.message)
    report, lead = worldcode.learn(path, "learned.worldcode", rounds=0), f"SmolLM2-{size} on CliffWalking"
    for number, found in enumerate(report["rounds"], 1):
        verdict = "kept" if found["kept"] else f"refused at {found['stage']}"
        yield Row(f"{lead}: candidate {number}", f"{verdict}: {' '.join(found['summary'].replace('|', '/').split())}")
    model, baseline = report["scores"]["test"].values()
    for key in ("exact", "token_f1", "reward", "done"):
        yield Row(f"{lead}: {key} on test episodes", f"{model[key]:.3f} (copying the last: {baseline[key]:.3f})")
