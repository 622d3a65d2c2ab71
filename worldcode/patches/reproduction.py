"""A counterexample as files that `init` and `run` take."""

import json
import shlex
from pathlib import Path
from typing import Any

from worldcode_library.store import Store

from ..history import reading
from ..wire.errors import UsageError
from .proposals import Proposal


def save(store: Store, proposal: Proposal, counterexample: dict[str, Any], minds: list[Any], folder: Path) -> list[str]:
    script, first_tick = counterexample["script"], counterexample["tick"] + 1
    rows = [{"tick": tick, **act} for tick, acts in enumerate(script["ticks"], first_tick) for act in acts]
    lines = [json.dumps({key: value for key, value in row.items() if key != "kind"}) + "\n" for row in rows]
    limits = reading.program_at(store, proposal["gated_at"])["limits"]
    scenario = [
        f"seed = {counterexample['setup_seed']}",
        "[limits]",
        *(f"{key} = {value}" for key, value in limits.items()),
    ]
    for pattern, policy in minds:
        scenario += ["[[minds]]", f"agents = {json.dumps(pattern)}", *[f"policy = {json.dumps(policy)}"] * bool(policy)]
    files = {
        "world.py": proposal["source"],
        "actions.jsonl": "".join(lines),
        "scenario.toml": "\n".join(scenario) + "\n",
    }
    if counterexample["start"] == "live":
        hint = (
            f"its steps are in worldcode review {proposal['id']}, and the gate plays them again on each later proposal"
        )
        raise UsageError(
            "this counterexample starts from the live state, where a refused patch cannot be applied", hint
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name in (name for name in files if (folder / name).exists()):
            raise UsageError(f"{folder / name} already exists", "name a new folder")
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8", newline="\n")
    except OSError as error:
        raise UsageError(f"cannot write to {folder}: {error.strerror}") from None

    sets = [
        f"--set={name}={value if isinstance(value, str) else json.dumps(value)}"
        for name, value in counterexample["params"].items()
    ]
    commands = [["init", str(folder / "scenario.toml"), *sets]]
    branch = ["--branch", "reseeded"] * (script["seed"] != counterexample["setup_seed"])
    commands += [["fork", "reseeded", "--seed", str(script["seed"])]] * bool(branch)
    others = ["--others", "minds"] * script["crowd"]
    commands += [
        ["run", "--ticks", str(len(script["ticks"])), "--actions", str(folder / "actions.jsonl"), *others, *branch]
    ]
    problem = counterexample["problem"]
    if problem.get("call", "").startswith(("view", "brief", "policy")):
        is_view = problem["call"].startswith("view")
        commands += [["view", problem["actor"], *branch[1:]] if is_view else ["run", "--ticks", "1", *branch]]
    return [shlex.join(["worldcode", *command, "--repo", str(folder)]) for command in commands]
