"""Proposals, gate reports and comparisons, laid out for a person."""

from typing import Any

from ..wire.errors import Problem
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
        for line in stage.get("lines", [])[: 3 * _MOST]:
            output.say((f"{line['file']}:{line['line']}: ", "dim"), line["code"], indent=6)


def headline(proposal: dict[str, Any]) -> None:
    author = f"the agent {proposal['author']}" if proposal["author"] else proposal.get("by", "a person")
    notes = " (an amendment)" * proposal["amend"]
    output.say(
        (f"proposal {proposal['id']}", "bold"), " is ", status(proposal["status"]), f", by {one_line(author)}{notes}"
    )
    output.say(("why: ", "dim"), one_line(proposal["why"], 2000) or "(no reason given)")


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


def review(proposal: dict[str, Any]) -> None:
    headline(proposal)
    patch(proposal)
    if proposal["definitions"]:
        heading("What it touches")
        rows = [
            [
                row["change"],
                f"{row['role']} {row['name']}",
                *(", ".join(row[key]) for key in ("reads", "writes")),
                (", ".join(row["secrets"]), "yellow"),
            ]
            for row in proposal["definitions"]
        ]
        output.table(["", "definition", "reads", "writes", "secrets"], rows, indent=2)
        for power in proposal["powers"]:
            output.say(("new power: ", "yellow"), power, indent=2)
    heading("Gate")
    stages(proposal["stages"])
    waits(proposal)
    if impact := proposal.get("impact"):
        heading(f"Impact over the next {impact['ticks']} ticks from tick {impact['tick']}, with scripted policies")
        comparison(impact, impact, "without", "with")
        past = impact["past"]
        if past["to"] > past["from"]:
            span = f"ticks {past['from'] + 1} to {past['to']}"
            divergence(
                past["divergence"],
                f"on the recorded actions of {span}, the first difference:",
                f"{span} would have gone the same",
            )
    heading("Decisions")
    rows = [[row["time"], status(row["status"]), row["by"], row["why"]] for row in proposal["decisions"]]
    output.table([""] * 4, rows, indent=2)


def change(row: dict[str, Any]) -> str:
    return f"{shown(row['old'], 60) if 'old' in row else '(absent)'} -> {shown(row['new'], 60) if 'new' in row else '(absent)'}"


def changes(rows: list[dict[str, Any]], most: int = 40) -> None:
    output.table(["", ""], [[row["path"], change(row)] for row in rows[:most]], indent=2)
    if len(rows) > most:
        output.say((f"and {len(rows) - most:,} more; --json has them all", "dim"), indent=2)


def divergence(found: dict[str, Any] | None, lead: str, otherwise: str) -> None:
    output.say(
        f"{lead} tick {found['tick']}, {one_line(found['path'])}: {change(found)}" if found else otherwise, indent=2
    )


def comparison(whole: dict[str, Any], arm: dict[str, Any], control: str, name: str) -> None:
    rows = [
        [
            row["metric"],
            shown(row["control"]),
            shown(row["arm"]),
            f"{row['difference']:+.5g}" + (f" ± {row['standard_error']:.2g}" if row["standard_error"] else ""),
        ]
        for row in arm["metrics"]
    ]
    if rows:
        seeds = len(whole["seeds"])
        output.table(
            [
                "metric",
                control,
                name,
                f"difference (mean ± s.e. of {seeds} paired seeds)" if seeds > 1 else "difference",
            ],
            rows[: 3 * _MOST],
            indent=2,
        )
    for found in arm["agents"]:
        for side, word in (("winners", "higher"), ("losers", "lower")):
            if count := len(found[side]):
                best = ", ".join(f"{one_line(row['agent'], 30)} {row['difference']:+.5g}" for row in found[side][:5])
                output.say(
                    f"{found['metric']} is {word} for {count:,}: {best}{', ...' * (count > 5)}",
                    indent=2,
                )
    for stop in whole["stopped"]:
        output.say(
            (
                f"{stop['arm']}, on seed {stop['seed']}, stopped at tick {stop['tick']}: {one_line(stop['problem'], 300)}",
                "red",
            ),
            indent=2,
        )
    divergence(arm["divergence"], "first difference:", "no difference in these ticks")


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
