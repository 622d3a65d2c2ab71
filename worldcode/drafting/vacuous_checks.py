"""Finds invariants and examples that cannot fail, by trying to make each one fail."""

import ast
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle, islice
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
    """The world's syntax tree, with the bodies of these functions replaced."""
    tree = ast.parse(loaded.program["modules"][WORLD])
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name in bodies:
            node.body = ast.parse(bodies[node.name]).body
    return tree


def _load(like: Loaded, tree: ast.Module) -> Loaded:
    return Loaded(like.worker, assemble(ast.unparse(tree) + "\n", base=like.program))


def _real_states(engine: Engine) -> list[Any]:
    """States that the world reaches as its policies play on."""
    states = []
    with suppress(Stopped):
        for ticks in _TICKS:
            for _ in range(ticks):
                engine.step([], minds=[])
            states.append(json.loads(engine.dump()))
    return states


def _is_violated(alone: Loaded, state: Any, standing: Any) -> bool:
    """Whether `state` breaks the one invariant that `alone` has left."""
    engine = Engine(alone, number=alone.worker.new_number())
    try:
        alone.send(OpenSession(engine.number, printing=False, state=encoding.encode(state), standing=standing))
        engine.step(_ONLY_CHECKS)
    except Stopped as stopped:
        return stopped.problems[0].kind == "invariant"
    finally:
        engine.close_session()
    return False


def vacuous_invariants(loaded: Loaded, engine: Engine, standing: Any) -> list[str]:
    """The invariants that held on every state tried. `engine` is just after setup, and is played on."""
    analysis = ProgramAnalysis(loaded)
    agents = engine.agents()
    states = _real_states(engine)
    names = analysis.named("invariant")
    vacuous = []
    for name in names:
        reach = analysis.reach([name])
        pieces = [analysis.pieces[used] for used in sorted(reach.names & analysis.pieces.keys())]
        texts = [text for piece in pieces for text in piece.texts]
        numbers = [number for piece in pieces for number in piece.numbers]
        variations = Variations(loaded.description, [*agents[:3], *texts], numbers)
        alone = _load(loaded, _with_bodies(loaded, {other: "return True" for other in names if other != name}))
        tried = (variations.of(state, reach.reads) for state in islice(cycle(states), _STATES))
        if not reach.reads or not any(_is_violated(alone, state, standing) for state in tried):
            vacuous.append(name)
        alone.close()
    return vacuous


def _increment_constants(tree: ast.Module, spared: list[str]) -> None:
    """Add one to each number, and flip each bool, in fields' defaults and in functions that are not `spared`."""
    fields = [part for node in tree.body if isinstance(node, ast.ClassDef) for part in node.body]
    values: list[ast.AST] = [field.value for field in fields if isinstance(field, ast.AnnAssign) and field.value]
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.name not in spared:
            values += [*node.body, *node.args.defaults]
    for constant in (part for value in values for part in ast.walk(value)):
        if isinstance(constant, ast.Constant) and isinstance(constant.value, int | float):
            constant.value = not constant.value if isinstance(constant.value, bool) else constant.value + 1


def _remove_secrecy(tree: ast.Module) -> None:
    for node in ast.walk(tree):
        match node:
            case ast.AnnAssign(annotation=ast.Subscript(ast.Name("Secret"), inner)):
                node.annotation = inner


def _broken_worlds(loaded: Loaded) -> Iterator[ast.Module]:
    """The world, broken in one way after another, with its examples left as they are."""

    def names(*roles: str) -> list[str]:
        return [definition["name"] for definition in loaded.definitions(*roles)]

    quiet = dict.fromkeys(names("invariant"), "return True")  # or it would fail first, in place of the example
    for roles in (("action", "rule"), ("rule",), ("setup",)):
        yield _with_bodies(loaded, quiet | dict.fromkeys(names(*roles), "pass"))
    refusing = _with_bodies(loaded, quiet | dict.fromkeys(names("action"), "always_refuse(False, 'broken')"))
    refusing.body[:0] = ast.parse("from worldcode.lang import require as always_refuse").body
    yield refusing
    yield _with_bodies(loaded, quiet | dict.fromkeys(names("view"), "return {}"))
    incremented = _with_bodies(loaded, quiet)
    _increment_constants(incremented, names("example", "invariant"))
    yield incremented
    public = _with_bodies(loaded, quiet)
    _remove_secrecy(public)
    yield public


def vacuous_examples(loaded: Loaded) -> list[str]:
    """The examples in which no assertion failed, however the world was broken. A crash does not count."""
    vacuous = [definition["name"] for definition in loaded.definitions("example")]
    for tree in _broken_worlds(loaded):
        if not vacuous:
            break
        with suppress(Stopped):
            broken = _load(loaded, tree)
            problems = broken.send(RunExamples())
            vacuous = [
                name
                for name in vacuous
                if not problems[name] or "the assertion failed" not in problems[name][0].message
            ]
            broken.close()
    return vacuous
