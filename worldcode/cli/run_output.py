"""Runs, and the differences between them, laid out for a person."""

import math
import shlex
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..api import metric_tables
from ..api.result import Result
from ..protocol.errors import Problem
from ..protocol.uncounted import Uncounted
from ..text.plurals import counted
from .app import output
from .output import Part, one_line, shown

if TYPE_CHECKING:
    from ..api.branch import Branch

_MOST = 12  # rows of a list that has no natural end


def heading(text: str) -> None:
    output.say()
    output.say((text, "bold"))


def on_branch(name: str) -> str:
    """The end of a command that we suggest."""
    return "" if name == "main" else f" --branch {shlex.quote(name)}"


def change(row: Mapping[str, Any]) -> str:
    return " -> ".join(shown(row[side], 60) if side in row else "(absent)" for side in ("old", "new"))


def changes(rows: list[dict[str, Any]], most: int = 40) -> None:
    output.table(["", ""], [[row["path"], change(row)] for row in rows[:most]], indent=2)
    output.more(len(rows) - most, indent=2)


def divergence(found: dict[str, Any] | None, lead: str, otherwise: str) -> None:
    if found is None:
        output.say(otherwise, indent=2)
    elif found["path"] == "stopped":
        stop = f"stops: {one_line(found['new'], 300)}" if found["new"] else "no longer stops"
        output.say(f"{lead} tick {found['tick']}, where the run {stop}", indent=2)
    else:
        place = f"the outcome of {found['agent']}'s {found['action']}" if "action" in found else found["path"]
        output.say(f"{lead} tick {found['tick']}, {one_line(place)}: {change(found)}", indent=2)


def _metric_row(row: dict[str, Any], note: str = "") -> list[Part]:
    margin = float(f"{row['high'] - row['difference']:.2g}") if row["high"] != row["low"] else 0
    error = f" ± {shown(margin)}" if margin else ""
    difference = "-" if row["difference"] is None else f"{row['difference']:+.5g}" if row["difference"] else "0"
    means = ["-" if row[side] is None else shown(row[side]) for side in ("control", "arm")]
    return [row["metric"], *means, difference + error + (f"  ({note})" if note else "")]


def _agents_change(row: dict[str, Any]) -> str:
    seeds = f" (on {counted(row['seeds'], 'seed')})" if "seeds" in row else ""
    return f"{one_line(row['agent'], 30)} {row['difference']:+.5g}{seeds}"


def not_counted(by_arm: dict[str, dict[str, int]]) -> None:
    """A line for each arm, if any arm lost anything."""
    described = {arm: Uncounted(**counts).describe() for arm, counts in by_arm.items()}
    if any(described.values()):
        for arm, words in described.items():
            output.say((f"did not count, {one_line(arm)}: {words or 'nothing'}", "yellow"), indent=2)


def _winners_and_losers(found: dict[str, Any]) -> None:
    metric, agents = found["metric"], len(found["winners"]) + len(found["losers"]) + found["unchanged"]
    for rows, word in ((found["winners"], "higher"), (found["losers"], "lower")):
        if rows:
            named = [_agents_change(row) for row in rows[:5]]
            listed = ", ".join(named if len(rows) <= 5 else [*named, "..."])
            output.say(f"{metric} ends {word} for {len(rows):,} of {agents:,} agents: {listed}", indent=2)
    if found["unchanged"] == agents:
        output.say(f"{metric} ends the same for every agent who has it in both arms", indent=2)


def comparison(whole: dict[str, Any], arm: dict[str, Any], control: str, name: str) -> None:
    seeds = len(whole["seeds"])
    names, more = metric_tables.shortlist(arm["metrics"], 3 * _MOST)
    if rows := [row for row in arm["metrics"] if row["metric"] in names]:
        pairs = "up to " if any(row["seeds"] < seeds for row in rows) else ""
        difference = f"difference (95% interval, {pairs}{seeds} paired seeds)" if seeds > 1 else "difference"
        headings = ["metric, at the end", control, name, difference]
        output.table(headings, [_metric_row(row, metric_tables.note(row, control, name)) for row in rows], indent=2)
    output.more(more, indent=2)
    for found in arm["agents"]:
        _winners_and_losers(found)
    not_counted(whole["uncounted"])
    for stop in whole["stopped"]:
        where = f"{stop['arm']}, on seed {stop['seed']}, stopped at tick {stop['tick']}"
        output.say((f"{where}: {one_line(stop['problem'], 300)}", "red"), indent=2)
    seed = (arm["divergence"] or {}).get("seed")
    lead = "first difference:" if seed is None else f"first difference, on seed {seed}:"
    divergence(arm["divergence"], lead, "no difference in these ticks")


def money(cost: float) -> str:
    """To four places, or as many more as keep a small sum from looking like none."""
    return f"{cost:,.4f}" if cost >= 0.001 or not cost else f"{cost:.{1 - math.floor(math.log10(cost))}f}"


def spend(calls: int, tokens: int, cost: float) -> str:
    return f"{counted(calls, 'call')}, {tokens:,} tokens" + f", cost {money(cost)}" * bool(cost)


def estimate(found: Result) -> None:
    if not found.agents:
        return output.say("no agent is played by a model, so the run costs nothing")
    output.say((f"{counted(found.ticks, 'tick')} of {counted(found.agents, 'model agent')} would take about:", "bold"))
    costs = list(map(money, found.cost)) if found.cost else ["no price is set"] * 2
    rows = [
        ["calls", *(f"{n:,}" for n in found.calls)],
        ["tokens", *(f"{n:,}" for n in found.tokens)],
        ["cost", *costs],
    ]
    output.table(["", "if every plan lasts", "if none does"], rows, indent=2)
    if found.rulings:
        output.say(
            (f"The second column counts {found.rulings:,} rulings, as if all attempted something each tick.", "dim")
        )
    basis = f"the mean of {found.replies_measured} so far" if found.replies_measured else "assumed"
    output.say(
        (f"A reply counts as {found.reply_tokens} tokens ({basis}). Repairs, patches and embeddings are extra.", "dim")
    )


def summary(run: Result) -> None:
    counts = f"{run.ok:,} ok, {run.refused:,} refused, {counted(run.faults, 'fault')}"
    by_models = Uncounted(invalid=run.invalid, failed_calls=run.failed_calls, cut_prompts=run.cut_prompts)
    if any(by_models):
        counts += f", {by_models.describe()}"
    output.say(
        (run.branch, "bold"),
        f" is at tick {run.tick}, commit ",
        (run.commit[:12], "yellow"),
        f" ({counted(run.ticks, 'tick')} run; actions: {counts})",
    )
    if run.calls or run.reused:
        output.say(
            f"models: {spend(run.calls, run.tokens, run.cost)}", f"; {run.reused:,} replies reused" * bool(run.reused)
        )
    for text in run.degenerate[:_MOST]:
        output.say(("degenerate: ", "yellow"), one_line(text, 300))
    if any(flag["kind"] == "divergence" or not run.degenerate for flag in run.flags):
        output.say((f"flagged: {len(run.flags):,}", "yellow"), f"; see worldcode flags{on_branch(run.branch)}")
    for fault in run.first_faults:
        output.problem(Problem(**fault))
    if run.done:
        output.say("the world says that it is done")
    if run.pending:
        output.say((f"pending: {', '.join(run.pending)}", "yellow"), f"; see worldcode review{on_branch(run.branch)}")


def replays(results: dict[str, Result]) -> None:
    for name, result in results.items():
        if (found := result.divergence) is None:
            commit = result.commit[:12], "yellow"
            output.say(("ok   ", "green"), f"{name} replays to tick {result.tick}, commit ", commit)
        elif found["path"] == "step":
            cause = one_line(found["replayed"].partition("\n")[0], 400)
            output.say(("FAIL ", "bold red"), f"{name} differs at tick {found['tick']}, which now fails: {cause}")
        else:
            values = f"recorded {shown(found['recorded'])}, replayed {shown(found['replayed'], 400)}"
            where = f"at tick {found['tick']}, at {one_line(found['path'])}"
            output.say(("FAIL ", "bold red"), f"{name} differs {where}: {values}")


def position(branch: "Branch", lead: str, **more: Any) -> None:
    where = {"branch": branch.name, "tick": branch.tick, "commit": branch.commit, **more}
    output.answer(
        where,
        lambda: output.say(
            lead, (branch.name, "bold"), f" at tick {branch.tick}, commit ", (branch.commit[:12], "yellow")
        ),
    )
