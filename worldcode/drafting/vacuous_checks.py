"""Finds invariants and examples that cannot fail, by trying to make each one fail."""

import ast
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from worldcode_library import encoding

from ..engine.engine import Engine
from ..engine.programs import Loaded, assemble
from ..engine.worker import Stopped
from ..gate.analysis import ProgramAnalysis
from ..protocol.inputs import WORLD, Reseed
from ..protocol.requests.gate import RunExamples
from ..protocol.requests.sessions import OpenSession
from .nearby_states import Variations

_STATES = 400  # tried on each invariant
_TICKS = (0, 2, 10)  # played between the states that are varied
_ONLY_CHECKS: list[Reseed] = [{"kind": "seed", "seed": 0}]  # a step that leaves the state alone


def _with_bodies(loaded: Loaded, bodies: dict[str, str]) -> ast.Module:
    tree = ast.parse(loaded.program["modules"][WORLD])
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name in bodies:
            node.body = ast.parse(bodies[node.name]).body
    return tree


def _load(like: Loaded, tree: ast.Module) -> Loaded:
    return Loaded(like.worker, assemble(ast.unparse(tree) + "\n", base=like.program))


def _real_states(engine: Engine) -> list[Any]:
    states = []
    with suppress(Stopped):
        for ticks in _TICKS:
            for _ in range(ticks):
                engine.step([], minds=[])
            states.append(json.loads(engine.dump()))
    return states


def _breaks(alone: Loaded, state: Any, standing: Any) -> bool:
    engine = Engine(alone, number=alone.worker.new_number())
    try:
        alone.send(OpenSession(engine.number, printing=False, state=encoding.encode(state), standing=standing))
        engine.step(_ONLY_CHECKS)
    except Stopped as stopped:
        return stopped.problems[0].kind == "invariant"
    finally:
        engine.close_session()
    return False


def hollow_invariants(loaded: Loaded, engine: Engine, standing: Any) -> list[str]:
    """Those that held on every state tried. `engine` is just after setup, and is played on."""
    analysis, agents, states = ProgramAnalysis(loaded), engine.agents(), _real_states(engine)
    names, hollow = analysis.named("invariant"), []
    for name in names:
        reach = analysis.reach([name])
        pieces = [analysis.pieces[found] for found in sorted(reach.names & analysis.pieces.keys())]
        texts, numbers = [t for piece in pieces for t in piece.texts], [n for piece in pieces for n in piece.numbers]
        variations = Variations(loaded.description, [*agents[:3], *texts], numbers)
        alone = _load(loaded, _with_bodies(loaded, {other: "return True" for other in names if other != name}))
        tried = (variations.of(states[at % len(states)], reach.reads) for at in range(_STATES if reach.reads else 0))
        if not any(_breaks(alone, state, standing) for state in tried):
            hollow.append(name)
        alone.close()
    return hollow


def _nudge(tree: ast.Module, spared: list[str]) -> None:
    """Every default and every number in the world's functions grows by one."""
    fields = [part for node in tree.body if isinstance(node, ast.ClassDef) for part in node.body]
    values: list[ast.AST] = [field.value for field in fields if isinstance(field, ast.AnnAssign) and field.value]
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name not in spared:
            values += [*node.body, *node.args.defaults]
    for found in (part for value in values for part in ast.walk(value)):
        if isinstance(found, ast.Constant) and isinstance(found.value, int | float):
            found.value = not found.value if isinstance(found.value, bool) else found.value + 1


def _disclose(tree: ast.Module, spared: list[str]) -> None:
    for node in ast.walk(tree):
        match node:
            case ast.AnnAssign(annotation=ast.Subscript(ast.Name("Secret"), inner)):
                node.annotation = inner


def _broken_worlds(loaded: Loaded) -> Iterator[ast.Module]:
    def names(*roles: str) -> list[str]:
        return [found["name"] for found in loaded.definitions(*roles)]

    quiet = dict.fromkeys(names("invariant"), "return True")  # or it would fail first, in place of the example
    for roles, body in [(("action", "rule"), "pass"), (("rule",), "pass"), (("setup",), "pass")]:
        yield _with_bodies(loaded, quiet | dict.fromkeys(names(*roles), body))
    refusing = _with_bodies(loaded, quiet | dict.fromkeys(names("action"), "always_refuse(False, 'broken')"))
    refusing.body[:0] = ast.parse("from worldcode.lang import require as always_refuse").body
    yield refusing
    yield _with_bodies(loaded, quiet | dict.fromkeys(names("view"), "return {}"))
    edits: list[Callable[[ast.Module, list[str]], None]] = [_nudge, _disclose]
    for edit in edits:
        edit(tree := _with_bodies(loaded, quiet), names("example", "invariant"))
        yield tree


def hollow_examples(loaded: Loaded) -> list[str]:
    """Those in which no assertion failed, however the world was broken. A crash is not the example's doing."""
    hollow = [found["name"] for found in loaded.definitions("example")]
    for tree in _broken_worlds(loaded):
        if not hollow:
            break
        with suppress(Stopped):
            broken = _load(loaded, tree)
            results = broken.send(RunExamples())
            hollow = [
                name for name in hollow if not any("the assertion failed" in p.message for p in results[name][:1])
            ]
            broken.close()
    return hollow
