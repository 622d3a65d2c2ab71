"""Proposals, gate reports and comparisons, laid out for a person."""

import math
from typing import Any

from ..wire.errors import Problem
from ..wire.inputs import GAME_MASTER
from .app import output
from .output import Part, one_line, shown

STATUS_STYLES = {"refused": "red", "rejected": "red", "pending": "yellow", "approved": "green", "committed": "green"}
_MOST = 12  # rows of a list that has no natural end


def status(name: str) -> Part:
    return name, f"bold {STATUS_STYLES.get(name, '')}"


def heading(text: str) -> None:
    output.say()
    output.say((text, "bold"))


def counterexample(found: dict[str, Any], title: str = "counterexample") -> None:
    output.say((f"{title}:", "bold"), indent=4)
    for number, step in enumerate(found["steps"], 1):
        output.say(f"{number}. {one_line(step, 600)}", indent=6)
    output.problem(Problem(**found["problem"]), indent=6)


def stages(report: list[dict[str, Any]]) -> None:
    for number, stage in enumerate(report, 1):
        mark = {True: ("ok  ", "green"), False: ("FAIL", "bold red"), None: ("-   ", "dim")}[stage["ok"]]
        mark = ("note", "yellow") if stage.get("lines") or stage.get("inherited") else mark
        summary = one_line(stage["summary"], 300), "dim" * (stage["ok"] is None)
        output.say(mark, f" {number} {stage['name']:<10}", summary, indent=2)
        if "counterexample" in stage:
            counterexample(stage["counterexample"])
        else:
            for problem in stage.get("problems", [])[:_MOST]:
                output.problem(Problem(**problem), indent=6)
        for found in stage.get("inherited", ()):
            counterexample(found, "the world had this fault before the patch")
        lines = stage.get("lines", [])
        for line in lines[: 3 * _MOST]:
            output.say((f"{line['file']}:{line['line']}: ", "dim"), line["code"], indent=6)
        if len(lines) > 3 * _MOST:
            output.say((f"and {len(lines) - 3 * _MOST:,} more; --json has them all", "dim"), indent=6)


def headline(proposal: dict[str, Any]) -> None:
    author = f"the agent {proposal['author']}" if proposal["author"] else proposal.get("by", "a person")
    author = "the game master" if proposal["author"] == GAME_MASTER else author
    notes = " (an amendment)" * proposal["amend"]
    output.say(
        (f"proposal {proposal['id']}", "bold"), " is ", status(proposal["status"]), f", by {one_line(author)}{notes}"
    )
    output.say(("why: ", "dim"), one_line(proposal["why"], 2000) or "(no reason given)")
    for line in proposal.get("evidence", ()):
        output.say(("evidence: ", "dim"), one_line(line, 400))


def waits(proposal: dict[str, Any]) -> None:
    if proposal["waits"] and proposal["status"] == "pending":
        heading("Worth a person's eye")
        for name, why in proposal["waits"].items():
            output.say((f"{name}: ", "yellow"), why, indent=2)


def patch(proposal: dict[str, Any]) -> None:
    heading("Patch")
    if proposal["diff"]:
        output.diff(proposal["diff"], indent=2)
    elif not proposal["migration"]:
        output.say(proposal["text"].rstrip()[:20_000], indent=2)
    if proposal["migration"]:
        output.say(("and, run once:\n", "dim"), (proposal["migration"].partition("\n")[2].rstrip(), "green"), indent=2)


def touches(proposal: dict[str, Any]) -> None:
    heading("What it touches")
    rows: list[list[Part]] = []
    for row in proposal["definitions"]:
        reads, writes, secrets = (", ".join(row[key]) or "-" for key in ("reads", "writes", "secrets"))
        marked = (secrets, "yellow" if row["secrets"] else "")
        rows.append([row["change"], f"{row['role']} {row['name']}", reads, writes, marked])
    output.table(["", "definition", "reads", "writes", "secrets"], rows, indent=2)
    for power in proposal["powers"]:
        output.say(("new power: ", "yellow"), one_line(power, 400), indent=2)


def impact(found: dict[str, Any], adds_actions: bool) -> None:
    span = f"ticks {found['tick'] + 1} to {found['tick'] + found['ticks']}"
    heading(f"Impact on {span}, with the world's policies playing every agent")
    comparison(found, found, "without", "with")
    if adds_actions:
        output.say(("a new action shows here only if a policy takes it", "dim"), indent=2)
    past = found["past"]
    if past["to"] > past["from"]:
        lead = f"had it been there for the recorded actions of ticks {past['from'] + 1} to {past['to']},"
        divergence(past["divergence"], f"{lead} the first difference:", f"{lead} they would have gone the same")


def review(proposal: dict[str, Any]) -> None:
    headline(proposal)
    if proposal.get("stale"):
        note = "the program has changed since this report; approving rebases the patch and gates it again"
        output.say(("stale: ", "yellow"), note)
    patch(proposal)
    if proposal["definitions"]:
        touches(proposal)
    heading("Gate")
    stages(proposal["stages"])
    waits(proposal)
    if "impact" in proposal:
        kinds = {(row["change"], row["role"]) for row in proposal["definitions"]}
        impact(proposal["impact"], ("added", "action") in kinds)
    heading("Decisions")
    rows = [[row["time"], status(row["status"]), row["by"], row["why"]] for row in proposal["decisions"]]
    output.table([""] * 4, rows, indent=2)


def change(row: dict[str, Any]) -> str:
    return " -> ".join(shown(row[side], 60) if side in row else "(absent)" for side in ("old", "new"))


def changes(rows: list[dict[str, Any]], most: int = 40) -> None:
    output.table(["", ""], [[row["path"], change(row)] for row in rows[:most]], indent=2)
    if len(rows) > most:
        output.say((f"and {len(rows) - most:,} more; --json has them all", "dim"), indent=2)


def divergence(found: dict[str, Any] | None, lead: str, otherwise: str) -> None:
    if found is None:
        output.say(otherwise, indent=2)
    elif found["path"] == "stopped":
        stop = f"stops: {one_line(found['new'], 300)}" if found["new"] else "no longer stops"
        output.say(f"{lead} tick {found['tick']}, where the run {stop}", indent=2)
    else:
        output.say(f"{lead} tick {found['tick']}, {one_line(found['path'])}: {change(found)}", indent=2)


def _metric_row(row: dict[str, Any]) -> list[Part]:
    error = f" ± {row['high'] - row['difference']:.2g}" if row["high"] != row["low"] else ""
    difference = f"{row['difference']:+.5g}" if row["difference"] else "0"
    return [row["metric"], shown(row["control"]), shown(row["arm"]), difference + error]


def _winners_and_losers(found: dict[str, Any]) -> None:
    metric, agents = found["metric"], len(found["winners"]) + len(found["losers"]) + found["unchanged"]
    for rows, word in ((found["winners"], "higher"), (found["losers"], "lower")):
        if rows:
            named = [f"{one_line(row['agent'], 30)} {row['difference']:+.5g}" for row in rows[:5]]
            listed = ", ".join(named if len(rows) <= 5 else [*named, "..."])
            output.say(f"{metric} ends {word} for {len(rows):,} of {agents:,} agents: {listed}", indent=2)
    if found["unchanged"] == agents:
        output.say(f"{metric} ends the same for every agent", indent=2)


def comparison(whole: dict[str, Any], arm: dict[str, Any], control: str, name: str) -> None:
    metrics, seeds = arm["metrics"], len(whole["seeds"])
    if metrics:
        difference = f"difference (95% interval, {seeds} paired seeds)" if seeds > 1 else "difference"
        headings = ["metric, at the end", control, name, difference]
        output.table(headings, [_metric_row(row) for row in metrics[: 3 * _MOST]], indent=2)
    if len(metrics) > 3 * _MOST:
        output.say((f"and {len(metrics) - 3 * _MOST:,} more; --json has them all", "dim"), indent=2)
    for found in arm["agents"]:
        _winners_and_losers(found)
    for stop in whole["stopped"]:
        where = f"{stop['arm']}, on seed {stop['seed']}, stopped at tick {stop['tick']}"
        output.say((f"{where}: {one_line(stop['problem'], 300)}", "red"), indent=2)
    divergence(arm["divergence"], "first difference:", "no difference in these ticks")


def money(cost: float) -> str:
    """To four places, or as many more as keep a small sum from looking like none."""
    return f"{cost:,.4f}" if cost >= 0.001 or not cost else f"{cost:.{1 - math.floor(math.log10(cost))}f}"


def spend(calls: int, tokens: int, cost: float) -> str:
    return f"{calls:,} call{'s' * (calls != 1)}, {tokens:,} tokens" + f", cost {money(cost)}" * bool(cost)


def simulation(found: dict[str, Any]) -> str:
    if "skipped" in found:
        return f"skipped, as {found['skipped']}"
    if "failed" in found:
        return f"the trial by {found['by']} failed: {found['failed']}"
    ending = f"step {found['step']} is refused: {found['refused']}" if "refused" in found else "no step is refused"
    return f"by {found['by']}; {ending}"


def estimate(found: Any) -> None:
    if not found.agents:
        return output.say("no agent is played by a model, so the run costs nothing")
    output.say((f"{found.ticks:,} ticks of {found.agents:,} model agents would take about:", "bold"))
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


def summary(run: Any) -> None:
    counts = (
        f"{run.ok:,} ok, {run.refused:,} refused, {run.faults:,} faults"
        + f", {run.invalid:,} invalid replies" * bool(run.invalid)
    )
    output.say(
        (run.branch, "bold"),
        f" is at tick {run.tick}, commit ",
        (run.commit[:12], "yellow"),
        f" ({run.ticks:,} ticks run; actions: {counts})",
    )
    if run.calls or run.reused:
        output.say(
            f"models: {spend(run.calls, run.tokens, run.cost)}", f"; {run.reused:,} replies reused" * bool(run.reused)
        )
    for text in run.degenerate[:_MOST]:
        output.say(("degenerate: ", "yellow"), one_line(text, 300))
    if any(flag["kind"] == "divergence" or not run.degenerate for flag in run.flags):
        output.say((f"flagged: {len(run.flags):,}", "yellow"), "; see worldcode flags")
    for fault in run.first_faults:
        output.problem(fault)
    if run.done:
        output.say("the world says that it is done")
    if run.pending:
        output.say((f"pending: {', '.join(run.pending)}", "yellow"), "; see worldcode review")


def log_line(row: dict[str, Any]) -> list[Part]:
    first = row.get("first_tick", row["tick"])
    ticks = f"tick {row['tick']}" if first == row["tick"] else f"ticks {first}-{row['tick']}"
    kind = "" if row["kind"] == "tick" else f"{row['kind']}{' ' + row['proposal'] if row['kind'] == 'patch' else ''}: "
    names = f" ({', '.join(row['branches'])})" if row.get("branches") else ""
    program = (f" [program {row['program'][:8]}]" * (row["kind"] in ("setup", "patch") or bool(names)), "dim")
    return [
        (row["commit"][:12], "yellow"),
        f" {ticks}",
        (names, "bold green"),
        " ",
        (kind, "cyan"),
        one_line(row["summary"]),
        program,
    ]


def log(rows: list[dict[str, Any]]) -> None:
    for row in rows:
        output.say(*log_line(row))


def graph(rows: list[dict[str, Any]]) -> None:
    lanes: list[str | None] = []  # the commit that each is waiting for
    for row in rows:
        if row["commit"] not in lanes:
            lanes.append(row["commit"])
        mine = lanes.index(row["commit"])
        while lanes.count(row["commit"]) > 1:
            last = max(at for at, lane in enumerate(lanes) if lane == row["commit"])
            output.say(("| " * mine + "|" + "_|" * (last - mine - 1) + "/" + " /" * (len(lanes) - last - 1), "dim"))
            del lanes[last]
        output.say(("| " * mine, "dim"), "* ", ("| " * (len(lanes) - mine - 1), "dim"), *log_line(row))
        lanes[mine] = row["parent"]
        lanes = [lane for lane in lanes if lane is not None]
