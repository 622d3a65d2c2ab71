"""The kernel's functions that the Workshop part calls. `worldcode.lang.machining` says what each does."""

import json
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any, NotRequired, TypedDict

import worldcode_artifacts as artifacts
from worldcode_vm import meter
from worldcode_vm.errors import Misuse
from worldcode_vm.state import journal
from worldcode_vm.state.shapes import kind_of

from ..context import Context
from ..program import Program
from ..session import Session
from ..writing_context import WritingContext
from .kinds import Kind
from .state import PART, artifacts_of

_LANGUAGE = (
    "A program is lines of `name = value`. A value is made of numbers, sensors, earlier names, + - * /, comparisons, "
    "and, or, not, min(a, b), max(a, b), abs(x), clamp(x, low, high) and `a if c else b`. There are no loops, "
    "if statements or other calls. It runs once a tick, and must set an actuator."
)


class Examination(TypedDict):
    """What `examine` tells the Workshop. A program that does not compile has no id and no source."""

    flaw: str | None
    program: str  # its id
    source: NotRequired[str]


class Terms(TypedDict):
    """What a kind asks of its programs, and the world and seed under which they are measured."""

    threshold: float | None
    needs_test: bool
    world: str
    seed: int


def _check_caller(ctx: Any, ctx_type: type[Context]) -> None:
    if not journal.inside(PART):
        raise Misuse("only the Workshop may use this", "call the Workshop's methods")
    if not isinstance(ctx, ctx_type):
        raise Misuse("the first argument must be the ctx of setup, an action or a rule")


def _session(ctx: Any) -> Session:
    """The session behind the ctx of a call that may write. Raises Misuse unless the Workshop is the caller."""
    _check_caller(ctx, WritingContext)
    session: Session = ctx._session
    return session


def _no_such_kind(program: Program) -> str:
    return f"there is no such kind of artifact; the kinds are: {', '.join(artifacts_of(program).kinds) or 'none'}"


def _kind(session: Session, name: str) -> Kind:
    kinds = artifacts_of(session.program).kinds
    if name not in kinds:
        meter.halt("refused", _no_such_kind(session.program))
    return kinds[name]


def _cases(session: Session) -> Sequence[dict[str, float]]:
    """The counterexamples that came with the input in hand, for any program that it holds."""
    step_input = session.current_input
    if step_input is not None and (step_input["kind"] == "act" or step_input["kind"] == "skill"):
        return step_input.get("cases", ())
    return ()


def vouch(ctx: Any, workshop: Any, *texts: Any) -> None:
    """Check that `workshop` is the one in World, and that `texts` are text.

    A scratch Workshop is outside the state, where nothing is secret: it would give held-out scores away.
    """
    session = _session(ctx)
    if workshop is not session.part(artifacts_of(session.program).workshop_field):
        raise Misuse("a Workshop's methods work only on the Workshop in World", "call world.workshop's own")
    for text in texts:
        if type(text) is not str:
            raise Misuse(f"a Workshop takes names, programs and claims as str, not {kind_of(text)}")


def examine(ctx: Any, kind: str, source: str, breaches: list[dict[str, float]]) -> Examination:
    session = _session(ctx)
    state = artifacts_of(session.program)
    if kind not in state.kinds:
        return {"flaw": _no_such_kind(session.program), "program": ""}
    declared = state.kinds[kind]
    at_rest = dict.fromkeys([*declared.sensors, *declared.cells], 0.0)  # for any that a patch has added since a breach
    program, flaw = declared.examine(source, [*(at_rest | readings for readings in breaches), *_cases(session)])
    if program is None:
        return {"flaw": flaw, "program": ""}
    if flaw is None and state.accepted is not None:
        state.accepted.append((kind, source))
    return {"flaw": flaw, "program": program.id, "source": program.source}


def difference(ctx: Any, kind: str, old: str, new: str) -> str:
    declared = _kind(_session(ctx), kind)
    meter.charge(20 * (len(old) + len(new)) + 10 * old.count("\n") * new.count("\n"))
    with suppress(artifacts.Invalid):  # the kind may have changed under the old one
        return artifacts.diff(declared.compile(old), declared.compile(new))
    return artifacts.diff_lines(old, new)


def measure(ctx: Any, kind: str, source: str, held_out: bool) -> dict[str, float]:
    session = _session(ctx)
    declared = _kind(session, kind)
    return declared.measure(declared.compile(source), session.standing["seed"], held_out)


def terms(ctx: Any, kind: str) -> Terms:
    session = _session(ctx)
    declared = _kind(session, kind)
    return Terms(
        threshold=declared.threshold,
        needs_test=declared.needs_test,
        world=session.program.revision[:12],
        seed=session.standing["seed"],
    )


def _manual_page(kind: Kind) -> str:
    text = f"{kind.name}: {kind.definition.doc}"
    cells_title = "Memory cells, which last from tick to tick"
    for title, ranges in (("Sensors", kind.sensors), ("Actuators", kind.actuators), (cells_title, kind.cells)):
        if ranges:
            listed = ", ".join(f"{name} ({low:g} to {high:g})" for name, (low, high) in ranges.items())
            text += f" {title}: {listed}."
    text += "".join(f" It must keep to this: {check.doc or check.name}" for check in kind.properties)
    if kind.threshold is not None:
        text += f" It is verified at a sustained score of {kind.threshold:g}."
    if kind.needs_test:
        text += " It must be tested before it is built."
    return text


def manual(ctx: Any) -> str:
    _check_caller(ctx, Context)
    pages = [_manual_page(kind) for kind in artifacts_of(ctx._session.program).kinds.values()]
    meter.charge(sum(map(len, pages)) // 8)
    return "\n".join([_LANGUAGE, *pages])


def address(*content: Any) -> str:
    if not all(part is None or type(part) is str for part in content):
        raise Misuse("only text can be named")
    text = json.dumps(content)
    meter.charge(4 + len(text) // meter.CHARS)
    return sha256(f"skill\n{text}".encode()).hexdigest()[:12]


NATIVES: dict[str, object] = {
    function.__name__: function for function in (vouch, examine, difference, measure, terms, manual, address)
}
