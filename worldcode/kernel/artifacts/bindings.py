"""What the Workshop part is built with. `worldcode.lang.machining` has their types and says what each does."""

import json
from contextlib import suppress
from hashlib import sha256
from typing import Any

import worldcode_artifacts as artifacts
from worldcode_vm import meter
from worldcode_vm.errors import Misuse
from worldcode_vm.state import journal
from worldcode_vm.state.shapes import kind_of

from ..context import Context, WritingContext
from .kinds import Kind

PART = "worldcode.parts.workshop"
_LANGUAGE = (
    "A program is lines of `name = value`. A value is made of numbers, sensors, earlier names, + - * /, comparisons, "
    "and, or, not, min(a, b), max(a, b), abs(x), clamp(x, low, high) and `a if c else b`. There are no loops, "
    "if statements or other calls. It runs once a tick, and must set an actuator."
)


def _session(ctx: Any, wanted: type[Context] = WritingContext) -> Any:
    if not journal.inside(PART):
        raise Misuse("only the Workshop may use this", "call the Workshop's methods")
    if not isinstance(ctx, wanted):
        raise Misuse("the first argument must be the ctx of setup, an action or a rule")
    return ctx._session


def _no_such_kind(session: Any) -> str:
    return f"there is no such kind of artifact; the kinds are: {', '.join(session.program.kinds) or 'none'}"


def _kind(session: Any, name: str) -> Kind:
    kinds: dict[str, Kind] = session.program.kinds
    if name not in kinds:
        meter.halt("refused", _no_such_kind(session))
    return kinds[name]


def vouch(ctx: Any, workshop: Any, *texts: Any) -> None:
    """A scratch Workshop is outside the state, where nothing is secret: it would give held-out scores away."""
    session = _session(ctx)
    if workshop is not session.part(session.program.workshop):
        raise Misuse("a Workshop's methods work only on the Workshop in World", "call world.workshop's own")
    for text in texts:
        if type(text) is not str:
            raise Misuse(f"a Workshop takes names, programs and claims as str, not {kind_of(text)}")


def examine(ctx: Any, kind: str, source: str, breaches: list[dict[str, float]]) -> dict[str, Any]:
    session = _session(ctx)
    if kind not in session.program.kinds:
        return {"flaw": _no_such_kind(session), "program": ""}
    found = session.program.kinds[kind]
    at_rest = dict.fromkeys([*found.sensors, *found.cells], 0.0)  # for those that a patch has added since a breach
    program, flaw = found.examine(source, [*(at_rest | readings for readings in breaches), *session.cases])
    if program is None:
        return {"flaw": flaw, "program": ""}
    if flaw is None and session.examined is not None:
        session.examined.append([kind, source])
    return {"flaw": flaw, "program": program.id, "source": program.source}


def difference(ctx: Any, kind: str, old: str, new: str) -> str:
    found = _kind(_session(ctx), kind)
    meter.charge(20 * (len(old) + len(new)) + 10 * old.count("\n") * new.count("\n"))
    with suppress(artifacts.Invalid):  # the kind may have changed under the old one
        return artifacts.diff(found.compile(old), found.compile(new))
    return artifacts.diff_lines(old, new)


def measure(ctx: Any, kind: str, source: str, held_out: bool) -> dict[str, float]:
    session = _session(ctx)
    found = _kind(session, kind)
    return found.measure(found.compile(source), session.standing["seed"], held_out)


def terms(ctx: Any, kind: str) -> dict[str, Any]:
    session = _session(ctx)
    found = _kind(session, kind)
    setting = {"world": session.program.revision[:12], "seed": session.standing["seed"]}
    return {"threshold": found.threshold, "needs_test": found.needs_test, **setting}


def _ranges(title: str, ranges: dict[str, Any]) -> str:
    listed = ", ".join(f"{name} ({low:g} to {high:g})" for name, (low, high) in ranges.items())
    return f" {title}: {listed}." * bool(ranges)


def _page(kind: Kind) -> str:
    text = (
        f"{kind.name}: {kind.definition.doc}" + _ranges("Sensors", kind.sensors) + _ranges("Actuators", kind.actuators)
    )
    text += _ranges("Memory cells, which last from tick to tick", kind.cells)
    text += "".join(f" It must keep to this: {found.doc or found.name}" for found in kind.properties)
    text += f" It is verified at a sustained score of {kind.threshold:g}." if kind.threshold is not None else ""
    return text + (" It must be tested before it is built." if kind.needs_test else "")


def manual(ctx: Any) -> str:
    pages = [_page(kind) for kind in _session(ctx, Context).program.kinds.values()]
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
