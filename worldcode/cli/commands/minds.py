"""Commands that look into agents' minds."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from ...protocol.errors import Paused, UsageError
from ...protocol.traces import RecordedCall, TracedSimulation, TurnRow, UnrecordedCall
from ...text.arguments import check_output, questionnaire
from ...text.files import decode, read_text
from .. import run_output
from ..app import BaseUrl, Model, Ref, Since, Trust, command, output, session
from ..output import one_line
from ..progress import printing_aside


def _is_paid(call: RecordedCall | UnrecordedCall) -> bool:
    return call["request"] is not None and not call["reused"] and call["seconds"] is not None  # a person's has none


def _call(call: RecordedCall | UnrecordedCall, in_full: bool) -> None:
    if call["request"] is None:
        return output.say((f"{call['purpose']}: this repository does not hold the exchange", "dim"), indent=2)
    tokens = f"{call['tokens']['prompt']:,} + {call['tokens']['completion']:,} tokens"
    notes = [call["request"]["model"], tokens + " (estimated)" * ("estimated" in call["tokens"])]
    notes += ["reused"] if call["reused"] else [f"cost {run_output.money(call['cost'])}"] if call["cost"] else []
    if call["retries"]:
        notes.append(f"{call['retries']} retries")
    if call["flaw"]:
        notes.append(call["flaw"])
    notes += [f"cut to fit: {', '.join(call['cut'])}"] if call.get("cut") else []
    output.say((f"{call['purpose']}: ", "cyan"), (", ".join(notes), "dim"), indent=2)
    if call["purpose"] != "embed":
        messages = [*call["request"]["messages"]] if in_full else []
        messages.append({"role": "reply", "content": call["reply"]})
        for message in messages:  # the bar marks every line that is not ours
            output.say((message["role"], "dim"), indent=4)
            output.say("| " + message["content"].replace("\n", "\n| "), indent=4)


def _simulation(trial: TracedSimulation) -> str:
    if "skipped" in trial:
        return f"skipped, as {trial['skipped']}"
    if "failed" in trial:
        return f"the trial by {trial['by']} failed: {trial['failed']}"
    ending = f"step {trial['step']} is refused: {trial['refused']}" if "refused" in trial else "no step is refused"
    return f"by {trial['by']}; {ending}"


def _turn(turn: TurnRow, in_full: bool) -> None:
    run_output.heading(f"Tick {turn['tick']}" + (f": it planned ({turn['planned']})" if turn["planned"] else ""))
    for found in (found for retrieval in turn["retrievals"] for found in retrieval):
        score = f" ({found['score']:.2f})" if "score" in found else ""
        output.say(("retrieved ", "cyan"), f"{found['id']}{score}: {one_line(found['text'], 200)}", indent=2)
    for call in turn["calls"]:
        _call(call, in_full)
    facts: dict[str, Sequence[str | None]] = {
        "picked": [f"{pick['choice'] or 'none'} of {pick['of']}: {pick['why']}" for pick in turn["picks"]],
        "simulated": list(map(_simulation, turn["simulations"])),
        "invalid": turn["invalid"],
        "did": [turn["step"]],
        "proposed": [f"{found['id']}, which was {found['status']}" for found in turn["proposals"]],
        "observed": [turn["observed"]],
        "diverged": turn["divergences"],
        "belief": turn["belief"],
        "conclusion": [turn["conclusion"]],
        "reflection": [turn["reflection"]],
    }
    for label, lines in facts.items():
        for line in filter(None, lines):
            output.say((f"{label}: ", "cyan"), one_line(line, 600), indent=2)


@command()
def trace(
    agent: str,
    ref: Ref = "main",
    since: Since = 0,
    brief: Annotated[bool, typer.Option("--brief", help="Leave out the prompts.")] = False,
) -> None:
    """Show an agent's prompts, replies, retrievals and cost."""
    turns = session.repo.trace(agent, ref, since=since)

    def tell() -> None:
        for turn in turns:
            _turn(turn, not brief)
        calls = sum(_is_paid(call) for turn in turns for call in turn["calls"])
        total = run_output.spend(calls, sum(turn["tokens"] for turn in turns), sum(turn["cost"] for turn in turns))
        run_output.heading(f"{len(turns):,} ticks: {total}")

    output.answer(turns, tell)


@command()
def memories(agent: str, ref: Ref = "main") -> None:
    """List an agent's private memories."""
    rows = session.repo.memories(agent, ref)
    cells = [
        [row["id"], str(row["tick"]), row["kind"], str(row["importance"]), " ".join(row["evidence"]), row["text"]]
        for row in rows
    ]
    output.answer(rows, lambda: output.table(["id", "tick", "kind", "importance", "cites", "text"], cells))


@command()
def flags(ref: Ref = "main") -> None:
    """List repeated divergences, and stretches where the run degenerated."""
    rows = session.repo.flags(ref)
    cells = [[str(row["tick"]), row["kind"], row["text"]] for row in rows]
    output.answer(rows, lambda: output.table(["tick", "kind", ""], cells) if rows else output.say("nothing is flagged"))


def _typed_questions() -> Iterator[str]:
    if sys.stdin.isatty():
        print("Type a question, or an empty line to end.", file=sys.stderr)
    is_piped = not sys.stdin.isatty() and hasattr(sys.stdin, "buffer")  # a stream of text alone is already decoded
    lines = decode(sys.stdin.buffer.read(), "stdin").split("\n") if is_piped else sys.stdin
    for line in lines:
        if line.strip():
            yield line.strip()
        elif sys.stdin.isatty():
            return


def _tell_answers(rows: list[dict[str, Any]]) -> None:
    for question in dict.fromkeys(row["question"] for row in rows):
        run_output.heading(one_line(question, 1_000))
        for row in (row for row in rows if row["question"] == question):
            answer = (
                (f"no usable answer: {row['invalid']}", "yellow") if row["invalid"] else one_line(row["answer"], 5_000)
            )
            output.say((f"{one_line(row['agent'])}: ", "cyan"), answer, indent=2)


@command()
def interview(
    agent: Annotated[str, typer.Argument(help="An agent, or a pattern: '*' asks everyone.")],
    ref: Ref = "main",
    question: Annotated[list[str] | None, typer.Option("--question", "-q", help="May end in [yes | no].")] = None,
    questions: Annotated[Path | None, typer.Option(help="A questionnaire: one question a line.")] = None,
    model: Model = None,
    base_url: BaseUrl = None,
    trust: Trust = False,
    out: Annotated[Path | None, typer.Option("--out", "-o", help="Write the answers as .csv or .jsonl.")] = None,
) -> None:
    """Ask agents questions at any tick, and change nothing."""
    given = [*(question or ()), *(questionnaire(read_text(questions, 1_000_000)) if questions else ())]
    given = [text.strip() for text in given if text.strip()]
    if (question or questions) and not given:
        raise UsageError("there is no question to ask", "write one question a line")
    session.repo.resolve(ref)
    if out is not None:
        check_output(out, session.repo.file)
        if questions and out.exists() and out.samefile(questions):
            raise UsageError(f"the answers would replace {out}, which the interview reads", "name another file")
    rows: list[dict[str, Any]] = []
    try:
        for batch in [given] if given else ([text] for text in _typed_questions()):
            with printing_aside():
                answers = session.repo.interview(agent, batch, ref, model=model, base_url=base_url, trust=trust)
            rows += answers
            if not output.as_json:
                _tell_answers(answers)
    except Paused as paused:
        if not output.as_json:
            _tell_answers(paused.details.get("answers", []))
        paused.details["answers"] = rows = rows + paused.details.get("answers", [])
        raise
    finally:
        if out is not None and rows:
            session.repo.save_answers(rows, out)
    output.answer(rows, lambda: None)
